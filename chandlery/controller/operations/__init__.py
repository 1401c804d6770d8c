"""Runs ServiceOperations, with one runner for each type."""
