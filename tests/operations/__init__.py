"""Each operation on real PostgreSQL, judged by SQL."""
