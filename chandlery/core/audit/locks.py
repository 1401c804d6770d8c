"""The keys of PostgreSQL's advisory locks. Pods of two releases share them, so none may change."""

WRITE_LOCK_KEY = 0x6368616E0001
