"""Finds how far the audit log can be read by ID without missing an event."""

import time

from django.db import connection
from django.db.models import Max

from chandlery.core.audit.models import AuditEvent

_TIMEOUT_SECONDS = 1.5
_POLL_INTERVAL_SECONDS = 0.02
# An INSERT takes this lock before it allocates an ID, and holds it until its transaction ends.
_OPEN_WRITERS = """
SELECT virtualtransaction FROM pg_locks
WHERE relation = 'audit_event'::regclass AND mode = 'RowExclusiveLock' AND pid <> pg_backend_pid()
AND database = (SELECT oid FROM pg_database WHERE datname = current_database())
"""


def get_last_committed_id() -> int | None:
    """Returns an ID below which no further event can appear, or None if a writer takes too long.

    On PostgreSQL a lower ID may commit after a higher one. Its transaction is already open by then,
    so this waits for the writers that are open now, without blocking them.
    """
    last_id: int = AuditEvent.objects.aggregate(last=Max("id", default=0))["last"]
    deadline, writers = time.monotonic() + _TIMEOUT_SECONDS, _list_open_writers()
    while writers:
        if time.monotonic() > deadline:
            return None
        time.sleep(_POLL_INTERVAL_SECONDS)
        writers &= _list_open_writers()
    return last_id


def _list_open_writers() -> set[str]:
    if connection.vendor == "sqlite":  # One writer at a time, so IDs commit in order.
        return set()
    with connection.cursor() as cursor:
        cursor.execute(_OPEN_WRITERS)
        return {transaction for (transaction,) in cursor.fetchall()}
