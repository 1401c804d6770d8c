"""The `chandlery` command."""
