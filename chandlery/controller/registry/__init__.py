"""Rows of a table become Tenants, and each Tenant its objects."""
