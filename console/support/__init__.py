"""Looking into things: search, a service's support view, the audit record, the stack's health."""
