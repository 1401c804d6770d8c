"""The benchmark. `scripts/bench` runs it; no test does."""
