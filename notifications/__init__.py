"""Mail, read off the audit record."""
