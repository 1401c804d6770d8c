"""Forgejo, a Git forge. Only the Kubernetes plane runs it."""
