"""The queue of operations that wait for a provider, and its decisions."""
