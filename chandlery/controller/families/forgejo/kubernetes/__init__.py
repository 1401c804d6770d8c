"""Forgejo on the Kubernetes data plane."""
