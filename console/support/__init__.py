"""Support tools: search, a service's support tab, the audit record and the stack's health."""
