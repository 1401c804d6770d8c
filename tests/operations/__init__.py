"""Runs each operation on real PostgreSQL, and checks the result with SQL."""
