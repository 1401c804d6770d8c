"""The settings that a tenant may change. Patterns prevent injection; PostgreSQL checks the rest."""

from chandlery.controller.families.shared.schemas import settings_schema

_MEMORY_FORMAT = (
    r"[0-9]{1,12} ?(B|kB|MB|GB|TB)?",
    "Write an amount such as 64MB. Units are kB, MB and GB.",
)
_DURATION_FORMAT = (
    r"(-1|[0-9]{1,12} ?(us|ms|s|min|h|d)?)",
    "Write a time such as 30s. Units are ms, s, min and h.",
)
_COUNT_FORMAT = (r"(0|[1-9][0-9]{0,5})", "Write a whole number.")
_TIME_ZONE_FORMAT = (
    r"(UTC|[A-Z][A-Za-z_-]{1,20}(/[A-Za-z0-9_+-]{1,30}){1,2})",
    "Write UTC, or a zone such as Europe/Paris.",
)
_ON_OFF_TRY_FORMAT = ("(on|off|try)", "Write on, off or try.")

# Each setting's minimum, default and maximum. Patroni manages these, since all members must agree.
# The minimums are what Patroni, replicas and backups need; the maximums bound shared memory.
CLUSTER_WIDE_SETTINGS = {
    "max_connections": (25, 100, 2000),
    "max_worker_processes": (2, 8, 128),
    "max_wal_senders": (10, 20, 100),
    "max_replication_slots": (10, 20, 100),
    "max_prepared_transactions": (0, 0, 2000),
    "max_locks_per_transaction": (32, 64, 1024),
}
RESTART_SETTINGS = {*CLUSTER_WIDE_SETTINGS, "shared_buffers", "huge_pages"}
_SETTINGS = {
    "work_mem": (_MEMORY_FORMAT, "Memory for each sort or hash. Default 4MB."),
    "maintenance_work_mem": (_MEMORY_FORMAT, "For vacuums and indexes. Default: a 16th of memory."),
    "effective_cache_size": (_MEMORY_FORMAT, "A hint to the planner. Default: 3/4 of memory."),
    "statement_timeout": (_DURATION_FORMAT, "Cancels longer statements. Default 0: never."),
    "idle_in_transaction_session_timeout": (
        _DURATION_FORMAT,
        "Ends sessions that idle in a transaction. Default 0: never.",
    ),
    "log_min_duration_statement": (_DURATION_FORMAT, "Logs slower statements. Default -1: none."),
    "timezone": (_TIME_ZONE_FORMAT, "Default UTC."),
    "archive_timeout": (
        _DURATION_FORMAT,
        "The longest wait until a commit is archived. Default 30s, or 60s on Kubernetes.",
    ),
    "shared_buffers": (_MEMORY_FORMAT, "Default: a quarter of memory; at most half."),
    "huge_pages": (_ON_OFF_TRY_FORMAT, "Default try."),
    **{
        key: (_COUNT_FORMAT, f"{low} to {high}. Default {default}.")
        for key, (low, default, high) in CLUSTER_WIDE_SETTINGS.items()
    },
}

# Without a unit, shared_buffers counts blocks.
_BUFFER_UNITS = {"": 8192, "b": 1, "kb": 2**10, "mb": 2**20, "gb": 2**30, "tb": 2**40}

SETTINGS_SCHEMA = settings_schema(
    _SETTINGS, RESTART_SETTINGS, {"shared_buffers": {"percent": 50, "units": _BUFFER_UNITS}}
)
