"""The home, the cluster, the database and the pages."""

from pathlib import Path
from urllib.parse import urlsplit

import environ

from adapters.home import INSTALL_ROOT, Home
from adapters.ports import LOOPBACK
from contract.names import digest

env = environ.Env()

HOME = Home.from_environment()
_stack_kubeconfig = HOME.kubeconfig("console")
_kubeconfig = env.str("CHANDLERY_KUBECONFIG", "") or (
    _stack_kubeconfig.exists() and _stack_kubeconfig
)
# None leaves the choice to $KUBECONFIG and ~/.kube/config.
KUBECONFIG = Path(_kubeconfig) if _kubeconfig else None
API_AUDIT_FOLDER = Path(env.str("CHANDLERY_API_AUDIT", "") or HOME.api_audit)
CONSOLE_URL = env.str("CHANDLERY_URL", f"http://{LOOPBACK}:8000").rstrip("/")

DEBUG = env.bool("CHANDLERY_DEBUG", False)
SECRET_KEY = env.str("CHANDLERY_SECRET_KEY", "") or HOME.secret("django")
ALLOWED_HOSTS = ["localhost", LOOPBACK, "[::1]", urlsplit(CONSOLE_URL).hostname]
CSRF_TRUSTED_ORIGINS = [CONSOLE_URL]
# Cookies ignore ports, and two homes on one machine must not sign each other out.
SESSION_COOKIE_NAME = f"chandlery_{digest(str(HOME.root))}"
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = CONSOLE_URL.startswith("https:")
DATA_UPLOAD_MAX_MEMORY_SIZE = 256 * 1024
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
    "desk",
    "notifications",
    "approvals",
    "services",
    "catalog",
    "accounts",
    "ui",
    "mirror",
    "audit",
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
    "ui.middleware.never_stored",
    "ui.middleware.identified",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
    "ui.middleware.htmx_redirects",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.auth.middleware.LoginRequiredMiddleware",
    "console.frame.framed",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "allauth.account.middleware.AccountMiddleware",
]
ROOT_URLCONF = "console.urls"
WSGI_APPLICATION = "console.wsgi.application"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [INSTALL_ROOT / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "builtins": ["ui.templatetags.ui", "template_partials.templatetags.partials"],
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
                "console.frame.frame",
            ],
        },
    }
]

DATABASES = {
    "default": {
        "ENGINE": "django.db.backends.sqlite3",
        "NAME": HOME.private("console") / "console.sqlite3",
        "CONN_MAX_AGE": 600,
        # Web, mirror and worker all write: each waits its turn rather than fail.
        "OPTIONS": {
            "transaction_mode": "IMMEDIATE",
            "timeout": 20,
            "init_command": "PRAGMA journal_mode=WAL",
        },
    }
}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
TIME_ZONE = "UTC"
USE_I18N = False

STATIC_URL = "/static/"
STATICFILES_DIRS = [INSTALL_ROOT / "static"]
# Served from where they are installed, so there is no collectstatic step to forget.
WHITENOISE_USE_FINDERS = True
WHITENOISE_IMMUTABLE_FILE_TEST = r"^/static/vendor/[a-z]+-[0-9.]+/"

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"plain": {"format": "%(asctime)s %(levelname)s %(name)s %(message)s"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "plain"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
}
