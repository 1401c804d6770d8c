"""Shared code for the commands and forms that write Kubernetes objects on behalf of a person."""
