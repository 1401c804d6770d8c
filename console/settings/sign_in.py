"""Settings for authentication: passwords, second factors and OIDC."""

from os import getenv
from urllib.parse import urlsplit

from chandlery.adapters.environment import get_bool
from chandlery.contract.errors import ChandleryError
from chandlery.core.accounts.sign_in.groups import parse_group_map
from console.settings.base import CONSOLE_URL, INSTALLED_APPS, MIDDLEWARE
from console.settings.delivery import CELERY_BEAT_SCHEDULE

OPEN_SIGN_UP = get_bool("CHANDLERY_OPEN_SIGN_UP", "off")
STAFF_SECOND_FACTOR = get_bool("CHANDLERY_STAFF_SECOND_FACTOR", "on")

INSTALLED_APPS.extend(
    ["allauth.mfa", "allauth.socialaccount", "allauth.socialaccount.providers.openid_connect"]
)
MIDDLEWARE.append("chandlery.core.accounts.sign_in.second_factor.StaffSecondFactorMiddleware")
MIDDLEWARE.append("chandlery.core.accounts.sign_in.second_factor.DecryptionErrorMiddleware")
SESSION_ENGINE = "chandlery.core.accounts.sign_in.sessions"
CELERY_BEAT_SCHEDULE["send_queued_emails"] = {
    "task": "chandlery.core.accounts.tasks.send_queued_emails",
    "schedule": 3.0,
    "options": {"expires": 30},
}

AUTH_USER_MODEL = "accounts.User"
AUTHENTICATION_BACKENDS = ["allauth.account.auth_backends.AuthenticationBackend"]
AUTH_PASSWORD_VALIDATORS = [
    {
        "NAME": "django.contrib.auth.password_validation.MinimumLengthValidator",
        "OPTIONS": {"min_length": 10},
    },
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]
LOGIN_URL = "account_login"
LOGIN_REDIRECT_URL = "home"
PASSWORD_RESET_TIMEOUT = 2 * 3600
ACCOUNT_ADAPTER = "chandlery.core.accounts.sign_in.adapter.AccountAdapter"
ACCOUNT_FORMS = {
    "login": "chandlery.core.accounts.sign_in.forms.SignInForm",
    "change_password": "chandlery.core.accounts.sign_in.forms.ChangePasswordForm",
    "reauthenticate": "chandlery.core.accounts.sign_in.forms.PasswordReauthenticationForm",
    "reset_password": "chandlery.core.accounts.sign_in.forms.ForgotPasswordForm",
    "reset_password_from_key": "chandlery.core.accounts.sign_in.forms.ResetPasswordForm",
}
ACCOUNT_DEFAULT_HTTP_PROTOCOL = urlsplit(CONSOLE_URL).scheme
ACCOUNT_LOGIN_METHODS = {"email"}
ACCOUNT_SIGNUP_FIELDS = ["email*", "password1*"]
ACCOUNT_USER_MODEL_USERNAME_FIELD = None
# A mailed link, the identity provider or the operator has already verified every address.
ACCOUNT_EMAIL_VERIFICATION = "none"
ACCOUNT_EMAIL_UNKNOWN_ACCOUNTS = False
ACCOUNT_LOGOUT_REDIRECT_URL = "account_login"
ACCOUNT_SESSION_REMEMBER = True
ACCOUNT_REAUTHENTICATION_METHODS = ["password", "mfa"]
ACCOUNT_REAUTHENTICATION_TIMEOUT = 15 * 60

# Only failures count, since a whole office may sign in from one address.
ACCOUNT_RATE_LIMITS = {
    "login": None,
    "login_failed": "30/m/ip,5/5m/key",
    "signup": "20/m/ip,3/h/key",
}
# On loopback, only a proxy can have sent X-Forwarded-For. Without it, the peer's IP is used.
_proxies = getenv("CHANDLERY_PROXIES", "").strip() or "1"
if not _proxies.isdecimal():
    raise ChandleryError(f"CHANDLERY_PROXIES must be a number of proxies, not “{_proxies}”.")
ALLAUTH_TRUSTED_PROXY_COUNT = int(_proxies)
# In the database, so that sign-in attempts and used codes are shared and survive restarts.
CACHES = {
    "default": {
        "BACKEND": "django.core.cache.backends.db.DatabaseCache",
        "LOCATION": "cache",
        "OPTIONS": {"MAX_ENTRIES": 50_000},
    }
}

MFA_ADAPTER = "chandlery.core.accounts.sign_in.second_factor.SecondFactorAdapter"
MFA_FORMS = {
    "authenticate": "chandlery.core.accounts.sign_in.forms.SecondFactorCodeForm",
    "reauthenticate": "chandlery.core.accounts.sign_in.forms.CodeReauthenticationForm",
    "activate_totp": "chandlery.core.accounts.sign_in.forms.ActivateSecondFactorForm",
}
MFA_SUPPORTED_TYPES = ["totp", "recovery_codes"]
MFA_TOTP_ISSUER = "Chandlery"
MFA_TOTP_TOLERANCE = 1

OIDC_ISSUER = getenv("CHANDLERY_OIDC_ISSUER", "").strip().rstrip("/")
OIDC_NAME = getenv("CHANDLERY_OIDC_NAME", "single sign-on")
OIDC_GROUPS_CLAIM = getenv("CHANDLERY_OIDC_GROUPS_CLAIM", "groups")
OIDC_GROUPS = parse_group_map(getenv("CHANDLERY_OIDC_GROUPS", "{}"))
_oidc_app = {
    "provider_id": "sso",
    "name": OIDC_NAME,
    "client_id": getenv("CHANDLERY_OIDC_CLIENT_ID", ""),
    "secret": getenv("CHANDLERY_OIDC_CLIENT_SECRET", "").strip(),
    "settings": {
        "server_url": OIDC_ISSUER,
        "scope": getenv("CHANDLERY_OIDC_SCOPES", "openid profile email").split(),
        "oauth_pkce_enabled": True,
        "verified_email": get_bool("CHANDLERY_OIDC_TRUST_EMAIL", "off"),
    },
}
if OIDC_ISSUER and not _oidc_app["client_id"]:
    raise ChandleryError("CHANDLERY_OIDC_ISSUER needs CHANDLERY_OIDC_CLIENT_ID beside it.")
SOCIALACCOUNT_PROVIDERS = {"openid_connect": {"APPS": [_oidc_app] if OIDC_ISSUER else []}}
SOCIALACCOUNT_ADAPTER = "chandlery.core.accounts.sign_in.oidc.OidcAdapter"
# Use a link, as `form-action 'self'` would block a form's redirect to the identity provider.
SOCIALACCOUNT_LOGIN_ON_GET = True
