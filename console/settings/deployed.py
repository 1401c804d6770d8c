"""As pods of a cluster: no home, and nothing that holds on one machine only."""

import ssl
from os import getenv
from pathlib import Path
from urllib.parse import urlsplit

from chandlery.adapters import json_logs
from chandlery.adapters.environment import require, secret
from chandlery.adapters.kube.kubeconfig import SYSTEM_CA, PublicApi
from chandlery.adapters.telemetry import deployed_token
from chandlery.contract.errors import ChandleryError
from console.postgresql import database_at
from console.settings.base import MIDDLEWARE
from console.settings.sign_in import OIDC_ISSUER


def _url(variable: str, *schemes: str) -> str:
    """The value is never quoted: it may hold a password."""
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


def _public_ca() -> str:
    ca = getenv("CHANDLERY_KUBERNETES_CA", "").strip()
    if ca not in ("", SYSTEM_CA) and not ca.startswith("-----BEGIN CERTIFICATE-----"):
        raise ChandleryError(
            f"CHANDLERY_KUBERNETES_CA must be a certificate in PEM, or {SYSTEM_CA}."
        )
    return ca


def _path(variable: str) -> Path | None:
    return Path(value) if (value := getenv(variable, "")) else None


require(
    "CHANDLERY_URL",
    "CHANDLERY_KUBERNETES_URL",
    "CHANDLERY_SECRET_KEY",
    "CHANDLERY_TELEMETRY_TOKEN",
    "CHANDLERY_DATABASE_URL",
    "CHANDLERY_BROKER_URL",
    "CHANDLERY_EMAIL_URL",
    *(["CHANDLERY_OIDC_CLIENT_SECRET"] if OIDC_ISSUER else []),
)
_url("CHANDLERY_URL", "https")
_url("CHANDLERY_EMAIL_URL", "smtp+tls", "smtp+ssl", "smtp")

KUBECONFIG = _path("CHANDLERY_KUBECONFIG")
PUBLIC_API: PublicApi | None = PublicApi(_url("CHANDLERY_KUBERNETES_URL", "https"), _public_ca())
API_AUDIT_FOLDER = _path("CHANDLERY_API_AUDIT")
TELEMETRY_TOKEN = deployed_token()

SECRET_KEY = secret("CHANDLERY_SECRET_KEY", 50)
SESSION_COOKIE_NAME = "__Host-chandlery"
# TLS ends at the ingress.
SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
SECURE_SSL_REDIRECT = True
SECURE_REDIRECT_EXEMPT = [r"^healthz$"]
SECURE_HSTS_SECONDS = 365 * 24 * 3600
SECURE_HSTS_INCLUDE_SUBDOMAINS = True
# Whether a domain joins the browsers' preload list is for its owner to say.
SILENCED_SYSTEM_CHECKS = ["security.W021"]

DATABASES = {"default": database_at(_url("CHANDLERY_DATABASE_URL", "postgresql", "postgres"))}

CELERY_BROKER_URL = _url("CHANDLERY_BROKER_URL", "redis", "rediss")
if CELERY_BROKER_URL.startswith("rediss:") and "ssl_" not in urlsplit(CELERY_BROKER_URL).query:
    # Left to itself, Celery would accept any certificate.
    CELERY_BROKER_USE_SSL = {"ssl_cert_reqs": ssl.CERT_REQUIRED}

LOGGING = json_logs.configuration()
MIDDLEWARE.insert(
    MIDDLEWARE.index("chandlery.core.ui.middleware.identified"), "console.access_log.logged"
)
