"""Common settings: URL, apps, middleware and templates. Storage is in `home` or `deployed`."""

from os import getenv
from urllib.parse import urlsplit

from chandlery.adapters.environment import get_bool, is_first_backup_enabled
from chandlery.adapters.home import Home
from chandlery.adapters.https import HttpsSettings
from chandlery.adapters.package_data import STATIC_DIR, TEMPLATES_DIR
from chandlery.adapters.ports import LOOPBACK
from chandlery.contract.errors import ChandleryError

DEPLOYED = get_bool("CHANDLERY_DEPLOYED", "off")
HTTPS = HttpsSettings() if DEPLOYED else HttpsSettings.load(Home.from_environment())
_given_url = getenv("CHANDLERY_URL", "").rstrip("/")
CONSOLE_URL = _given_url or HTTPS.url or f"http://{LOOPBACK}:8000"

DEBUG = get_bool("CHANDLERY_DEBUG", "off")
SECRET_KEY_FALLBACKS = [
    key.strip() for key in getenv("CHANDLERY_SECRET_KEY_FALLBACKS", "").split(",") if key.strip()
]
ALLOWED_HOSTS = ["localhost", LOOPBACK, "[::1]"] + [
    f"[{host}]" if ":" in host else host
    for url in (CONSOLE_URL, HTTPS.url, getenv("CHANDLERY_PLAIN_URL"))
    if url and (host := urlsplit(url).hostname)
]
CSRF_TRUSTED_ORIGINS = [CONSOLE_URL]
# On the stack's own HTTPS port, `console.https` makes cookies secure.
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = _given_url.startswith("https:")
# A browser may send three bytes for each of a template's 256 KiB.
DATA_UPLOAD_MAX_MEMORY_SIZE = 2**20
FIRST_BACKUP = is_first_backup_enabled()
_rate = getenv("CHANDLERY_API_RATE", "").strip() or "600"
if not (_rate.isdecimal() and int(_rate)):
    raise ChandleryError(f"CHANDLERY_API_RATE must be requests a minute, not “{_rate}”.")
API_REQUESTS_PER_MINUTE = int(_rate)
CONTENT_SECURITY_POLICY = {
    "DIRECTIVES": {
        "default-src": ["'self'"],
        "img-src": ["'self'", "data:"],
        "base-uri": ["'none'"],
        "form-action": ["'self'"],
        "frame-ancestors": ["'none'"],
    }
}

INSTALLED_APPS = [
    "console",
    "console.support",
    "console.notifications",
    "approvals",
    "console.brokers",
    "console.registries",
    "services",
    "catalog",
    "chandlery.core.accounts",
    "chandlery.core.rest",
    "chandlery.core.ui",
    "chandlery.core.mirror",
    "chandlery.core.audit",
    "allauth",
    "allauth.account",
    "django_htmx",
    "template_partials",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "csp.middleware.CSPMiddleware",
    "chandlery.core.ui.middleware.never_cache_middleware",
    "console.access_log.access_log_middleware",
    "chandlery.core.ui.middleware.request_id_middleware",
    "chandlery.core.rest.middleware.problem_details_middleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
    "chandlery.core.ui.middleware.htmx_redirect_middleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.auth.middleware.LoginRequiredMiddleware",
    "console.page_layout.page_layout_middleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "allauth.account.middleware.AccountMiddleware",
]
ROOT_URLCONF = "console.urls"
WSGI_APPLICATION = "console.wsgi.application"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [TEMPLATES_DIR],
        "APP_DIRS": True,
        "OPTIONS": {
            "builtins": [
                "chandlery.core.ui.templatetags.ui",
                "template_partials.templatetags.partials",
            ],
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
                "console.page_layout.page_layout_context",
            ],
        },
    }
]

DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
TIME_ZONE = "UTC"
USE_I18N = False

STATIC_URL = "/static/"
STATICFILES_DIRS = [STATIC_DIR]
# Served from where they are installed, so there is no collectstatic step to forget.
WHITENOISE_USE_FINDERS = True
WHITENOISE_IMMUTABLE_FILE_TEST = r"^/static/vendor/[a-z]+-[0-9.]+/"
