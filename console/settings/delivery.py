"""Mail, and the worker that sends it."""

from adapters.ports import LOOPBACK, kept_port
from console.settings.base import HOME, env

DEFAULT_FROM_EMAIL = env.str("CHANDLERY_EMAIL_FROM", "Chandlery <chandlery@localhost>")
EMAIL_TIMEOUT = 20
if "CHANDLERY_EMAIL_URL" in env:
    vars().update(env.email_url("CHANDLERY_EMAIL_URL"))
else:
    EMAIL_BACKEND = "django.core.mail.backends.filebased.EmailBackend"
    EMAIL_FILE_PATH = HOME.private("mail")

CELERY_BROKER_URL = (
    env.str("CHANDLERY_BROKER_URL", "")
    or f"redis://:{HOME.secret('valkey')}@{LOOPBACK}:{kept_port(HOME, 'valkey')}/0"
)
CELERY_BROKER_CONNECTION_MAX_RETRIES = None
CELERY_TASK_IGNORE_RESULT = True
CELERY_BEAT_SCHEDULE = {
    "mail": {"task": "notifications.tasks.dispatch", "schedule": 3.0, "options": {"expires": 30}}
}
