"""Settings for pods in a cluster, which have no home folder or other local state."""

import ssl
from os import getenv
from pathlib import Path
from urllib.parse import urlsplit

from chandlery.adapters import json_logs
from chandlery.adapters.environment import get_secret, require_variables
from chandlery.adapters.kube.kubeconfig import SYSTEM_CA, PublicApi
from chandlery.adapters.telemetry import get_telemetry_token
from chandlery.contract.errors import ChandleryError
from console.settings.postgresql import database_settings
from console.settings.sign_in import OIDC_ISSUER


def _require_url(variable: str, *schemes: str) -> str:
    """Reads and validates a URL variable. Errors never quote it, since it may hold a password."""
    value = getenv(variable, "").strip()
    try:
        parts = urlsplit(value)
        usable = parts.scheme in schemes and parts.hostname and parts.port != 0
    except ValueError:
        usable = False
    if not usable:
        raise ChandleryError(
            f"{variable} must be a URL such as {schemes[0]}://host, with any password in it"
            " percent-encoded."
        )
    return value


def _read_public_ca() -> str:
    ca = getenv("CHANDLERY_KUBERNETES_CA", "").strip()
    if ca not in ("", SYSTEM_CA) and not ca.startswith("-----BEGIN CERTIFICATE-----"):
        raise ChandleryError(
            f"CHANDLERY_KUBERNETES_CA must be a certificate in PEM, or {SYSTEM_CA}."
        )
    return ca


def _optional_path(variable: str) -> Path | None:
    return Path(value) if (value := getenv(variable, "")) else None


require_variables(
    "CHANDLERY_URL",
    "CHANDLERY_KUBERNETES_URL",
    "CHANDLERY_SECRET_KEY",
    "CHANDLERY_TELEMETRY_TOKEN",
    "CHANDLERY_DATABASE_URL",
    "CHANDLERY_BROKER_URL",
    "CHANDLERY_EMAIL_URL",
    *(["CHANDLERY_OIDC_CLIENT_SECRET"] if OIDC_ISSUER else []),
)
_require_url("CHANDLERY_URL", "https")
_require_url("CHANDLERY_EMAIL_URL", "smtp+tls", "smtp+ssl", "smtp")

KUBECONFIG = _optional_path("CHANDLERY_KUBECONFIG")
PUBLIC_API: PublicApi | None = PublicApi(
    _require_url("CHANDLERY_KUBERNETES_URL", "https"), _read_public_ca()
)
API_AUDIT_FOLDER = _optional_path("CHANDLERY_API_AUDIT")
TELEMETRY_TOKEN = get_telemetry_token()

SECRET_KEY = get_secret("CHANDLERY_SECRET_KEY", 50)
SESSION_COOKIE_NAME = "__Host-chandlery"
# TLS ends at the ingress.
SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
SECURE_SSL_REDIRECT = True
SECURE_REDIRECT_EXEMPT = [r"^healthz$"]
SECURE_HSTS_SECONDS = 365 * 24 * 3600
SECURE_HSTS_INCLUDE_SUBDOMAINS = True
# Whether a domain joins the browsers' preload list is for its owner to say.
SILENCED_SYSTEM_CHECKS = ["security.W021"]

DATABASES = {
    "default": database_settings(_require_url("CHANDLERY_DATABASE_URL", "postgresql", "postgres"))
}

CELERY_BROKER_URL = _require_url("CHANDLERY_BROKER_URL", "redis", "rediss")
if CELERY_BROKER_URL.startswith("rediss:") and "ssl_" not in urlsplit(CELERY_BROKER_URL).query:
    # By default, Celery would accept any certificate.
    CELERY_BROKER_USE_SSL = {"ssl_cert_reqs": ssl.CERT_REQUIRED}

LOGGING = json_logs.logging_config()
