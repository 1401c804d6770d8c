"""The bell, mail and webhooks, read off the audit record."""
