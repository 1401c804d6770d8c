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
