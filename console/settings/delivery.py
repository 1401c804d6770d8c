"""Settings for mail, webhooks, and the Celery worker that sends them."""

from os import getenv

import environ
from django.core.exceptions import ImproperlyConfigured

from chandlery.adapters import addresses
from chandlery.contract.errors import ChandleryError

DEFAULT_FROM_EMAIL = getenv("CHANDLERY_EMAIL_FROM", "Chandlery <chandlery@localhost>")
EMAIL_TIMEOUT = 20
if _email_url := getenv("CHANDLERY_EMAIL_URL", "").strip():
    try:
        vars().update(environ.Env.email_url_config(_email_url))
    except (ImproperlyConfigured, ValueError):
        raise ChandleryError(
            "CHANDLERY_EMAIL_URL must be a URL such as smtp+tls://user:password@host:587."
        ) from None

# SSRF allow-lists: the private networks that anyone's URLs may reach, and only providers' URLs.
ALLOWED_NETWORKS = addresses.networks_from_environment(addresses.ALLOWED_NETWORKS_VARIABLE)
PROVIDER_NETWORKS = addresses.networks_from_environment(addresses.PROVIDER_NETWORKS_VARIABLE)
WEBHOOK_TIMEOUT_SECONDS = 15

CELERY_BROKER_CONNECTION_MAX_RETRIES = None
CELERY_TASK_IGNORE_RESULT = True
# More than the webhooks that may be called at once, so that mail always finds a thread.
CELERY_WORKER_CONCURRENCY = 12
CELERY_BEAT_SCHEDULE = {
    name: {
        "task": f"console.notifications.tasks.{name}",
        "schedule": seconds,
        "options": {"expires": 30},
    }
    for name, seconds in {
        "dispatch": 2,
        "record_expiry_warnings": 60,
        "delete_old_notifications": 3600,
    }.items()
}
