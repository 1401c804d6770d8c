"""Valkey on the local data plane."""
