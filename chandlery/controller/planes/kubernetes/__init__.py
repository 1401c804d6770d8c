"""Engines as objects in a cluster, run by their own operators."""
