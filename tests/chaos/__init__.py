"""`scripts/chaos`: faults in `scenarios/`, and after each the promises in `checks.py`."""
