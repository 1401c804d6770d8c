"""Manages users, organizations, projects and roles, and holds the access policy."""
