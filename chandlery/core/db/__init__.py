"""Model fields and locks that behave alike on SQLite and PostgreSQL."""
