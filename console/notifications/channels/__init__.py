"""Holds the delivery channels. Each has a `send` that tries once and returns the outcome."""
