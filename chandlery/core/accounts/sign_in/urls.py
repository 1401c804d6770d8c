"""Routes a subset of allauth's views. Changing one's email is left out: it identifies the user."""

from allauth.account import views as account
from allauth.mfa.base import views as mfa
from allauth.mfa.recovery_codes import views as codes
from django.contrib.auth.decorators import login_not_required
from django.urls import path, re_path
from django.views.generic import RedirectView

from chandlery.core.accounts.mail_server import get_mail_folder
from chandlery.core.accounts.sign_in import views
from chandlery.core.accounts.views import onboarding

# Templates call it, so each request reads the setting.
_MAIL_CONTEXT = {"mail_goes_to_folder": get_mail_folder}

urlpatterns = [
    path("login/", views.SignInView.as_view(), name="account_login"),
    # Also for someone who has passed the password step, and is being asked for a code.
    path("logout/", login_not_required(account.LogoutView.as_view()), name="account_logout"),
    path("signup/", onboarding.sign_up, name="account_signup"),
    path("reauthenticate/", account.reauthenticate, name="account_reauthenticate"),
    path("password/change/", views.ChangePasswordView.as_view(), name="account_change_password"),
    path(
        "password/reset/",
        account.PasswordResetView.as_view(extra_context=_MAIL_CONTEXT),
        name="account_reset_password",
    ),
    path(
        "password/reset/done/",
        account.PasswordResetDoneView.as_view(extra_context=_MAIL_CONTEXT),
        name="account_reset_password_done",
    ),
    re_path(
        r"^password/reset/key/(?P<uidb36>[0-9A-Za-z]+)-(?P<key>.+)/$",
        views.ResetPasswordView.as_view(),
        name="account_reset_password_from_key",
    ),
    path("2fa/", RedirectView.as_view(pattern_name="people:account"), name="mfa_index"),
    path("2fa/authenticate/", mfa.authenticate, name="mfa_authenticate"),
    path("2fa/reauthenticate/", mfa.reauthenticate, name="mfa_reauthenticate"),
    path("2fa/add/", views.AddSecondFactorView.as_view(), name="mfa_activate_totp"),
    path("2fa/remove/", views.RemoveSecondFactorView.as_view(), name="mfa_deactivate_totp"),
    path("2fa/codes/", codes.view_recovery_codes, name="mfa_view_recovery_codes"),
    path("2fa/codes/download/", codes.download_recovery_codes, name="mfa_download_recovery_codes"),
    path(
        "2fa/codes/renew/",
        views.RenewRecoveryCodesView.as_view(),
        name="mfa_generate_recovery_codes",
    ),
    path("oidc/<slug:provider_id>/login/", views.oidc_login, name="openid_connect_login"),
    path(
        "oidc/<slug:provider_id>/login/callback/",
        views.oidc_callback,
        name="openid_connect_callback",
    ),
]
