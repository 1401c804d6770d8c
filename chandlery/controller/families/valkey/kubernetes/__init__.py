"""Valkey on the Kubernetes data plane."""
