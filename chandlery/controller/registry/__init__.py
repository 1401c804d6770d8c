"""Syncs a table's rows to Tenants, and applies each Tenant's objects."""
