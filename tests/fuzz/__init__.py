"""Fuzz tests: on any input, each of our parsers returns a value or raises its own clear error."""
