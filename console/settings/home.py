"""Settings for one machine. What the environment does not set is stored in the home folder."""

from os import getenv
from pathlib import Path

from chandlery.adapters import https
from chandlery.adapters.home import Home
from chandlery.adapters.kube.kubeconfig import embedded_public_api
from chandlery.adapters.ports import LOOPBACK, persistent_port
from chandlery.contract.names import digest
from console.settings.base import HTTPS, MIDDLEWARE

HOME = Home.from_environment()
_stack_kubeconfig = HOME.kubeconfig("console")
_kubeconfig = getenv("CHANDLERY_KUBECONFIG", "") or (
    _stack_kubeconfig.exists() and _stack_kubeconfig
)
# None leaves the choice to $KUBECONFIG and ~/.kube/config.
KUBECONFIG = Path(_kubeconfig) if _kubeconfig else None
PUBLIC_API = embedded_public_api(HOME) if _stack_kubeconfig == KUBECONFIG else None
API_AUDIT_FOLDER = Path(getenv("CHANDLERY_API_AUDIT", "") or HOME.api_audit_folder)

SECRET_KEY = getenv("CHANDLERY_SECRET_KEY", "") or HOME.secret("django")
# Cookies ignore ports, and two homes on one machine must not sign each other out.
SESSION_COOKIE_NAME = f"chandlery_{digest(str(HOME.root))}"
if HTTPS.url:
    HTTPS_PROXY_SECRET = HOME.secret(https.SECRET_NAME)
    MIDDLEWARE.insert(0, "console.https.https_port_middleware")

DATABASES = {
    "default": {
        "ENGINE": "django.db.backends.sqlite3",
        "NAME": HOME.private_folder("console") / "console.sqlite3",
        "CONN_MAX_AGE": 600,
        # Web, mirror and worker all write: each waits for the lock rather than failing.
        "OPTIONS": {
            "transaction_mode": "IMMEDIATE",
            "timeout": 20,
            # With temporary files in memory, a write needs only the room that is kept for it.
            "init_command": "PRAGMA journal_mode=WAL; PRAGMA temp_store=MEMORY",
        },
    }
}

CELERY_BROKER_URL = (
    getenv("CHANDLERY_BROKER_URL", "")
    or f"redis://:{HOME.secret('valkey')}@{LOOPBACK}:{persistent_port(HOME, 'valkey')}/0"
)
if not getenv("CHANDLERY_EMAIL_URL", "").strip():
    EMAIL_BACKEND = "chandlery.core.accounts.mail_folder.EmailBackend"
    EMAIL_FILE_PATH = HOME.private_folder("mail")

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"plain": {"format": "%(asctime)s %(levelname)s %(name)s %(message)s"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "plain"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
}
