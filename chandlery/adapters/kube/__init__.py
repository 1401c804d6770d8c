"""The only user of the `kubernetes` client."""
