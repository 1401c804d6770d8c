"""Reads a table on a server that a tenant named, in a process of its own, within limits."""
