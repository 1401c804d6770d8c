"""Adapters for the outside world: Kubernetes, downloaded tools, supervisord, keys and files."""
