"""Metrics and logs: all that the controller serves other than through objects."""
