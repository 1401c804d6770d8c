"""The `chandlery` command, and the embedded stack that it starts."""
