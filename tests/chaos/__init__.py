"""Implements `scripts/chaos`: injects the faults in `scenarios/`, then runs `checks.py`."""
