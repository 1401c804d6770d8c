"""The keys of PostgreSQL's advisory locks. Pods of two releases share them, so none may change."""

WRITING = 0x6368616E0001
PEOPLE = 0x6368616E0002
