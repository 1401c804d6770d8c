"""Serves services' metrics and logs over HTTP. All else goes through Kubernetes objects."""
