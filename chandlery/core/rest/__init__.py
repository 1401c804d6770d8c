"""Shared code of the REST endpoints: parsing, paging, errors, ETags and idempotency."""
