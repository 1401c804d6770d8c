"""Tenant registries, their templates and their tenants, for the people of a project."""
