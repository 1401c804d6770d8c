"""Places where engines run."""
