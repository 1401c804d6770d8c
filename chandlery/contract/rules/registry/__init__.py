"""The rules by which rows of a table become Tenants, and Tenants become objects."""
