"""Defines the controller's own Prometheus metrics. Services' metrics are in `telemetry/`."""

from prometheus_client import Counter, Gauge, Histogram

ACTIVE = Gauge("chandlery_controller_active", "1 on the controller that reconciles.")
QUEUE_AGE = Gauge(
    "chandlery_work_queue_age_seconds", "How long the oldest work that is due has waited."
)
RECONCILE_ERRORS = Counter(
    "chandlery_reconcile_errors", "Reconciler runs that failed and are retried.", ["step"]
)
RECONCILE_DURATION = Histogram(
    "chandlery_reconcile_duration_seconds", "How long a reconcile took.", ["kind"]
)
BACKUP_STORE_CONFIGURED = Gauge(
    "chandlery_backup_store_configured", "1 if the local data plane has a backup store."
)
BACKUP_STORE_FAILING = Gauge(
    "chandlery_backup_store_failing", "1 while that store is down, slow, full or refuses."
)
BACKUP_STORE_STATE_FAILING = Gauge(
    "chandlery_backup_store_state_failing", "1 while the installation's state is not reaching it."
)
BACKUP_STORE_PENDING_BACKUPS = Gauge(
    "chandlery_backup_store_pending_backups", "Completed backups that are not in that store yet."
)
BACKUP_STORE_ARCHIVE_LAG = Gauge(
    "chandlery_backup_store_archive_lag_seconds",
    "How long the oldest archived file that is not in that store has waited.",
)
