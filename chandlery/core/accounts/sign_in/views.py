"""Overrides the allauth views that need auditing, more context or another redirect."""

from collections.abc import Callable
from typing import Any

from allauth.account import views as account
from allauth.mfa.recovery_codes import views as codes
from allauth.mfa.totp import views as totp
from allauth.socialaccount.providers.openid_connect import views as openid_connect
from django.conf import settings
from django.contrib.auth import update_session_auth_hash
from django.contrib.auth.decorators import login_not_required
from django.forms import BaseForm
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse_lazy
from django.views.decorators.http import require_safe
from django.views.generic import FormView

from chandlery.contract.meta import Json
from chandlery.core.accounts.actor import get_actor
from chandlery.core.accounts.commands.revocation import end_sessions
from chandlery.core.accounts.queries import needs_second_factor
from chandlery.core.accounts.sign_in import oidc
from chandlery.core.audit.record import audit_action


def sign_in_options() -> Json:
    return {"sso": settings.OIDC_ISSUER and settings.OIDC_NAME, "sign_up": settings.OPEN_SIGN_UP}


class SignInView(account.LoginView):  # type: ignore[misc]
    def get_context_data(self, **kwargs: Any) -> Json:
        return {**super().get_context_data(**kwargs), **sign_in_options()}


class ChangePasswordView(account.PasswordChangeView):  # type: ignore[misc]
    def dispatch(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        if not get_actor(request).user.has_usable_password():
            return redirect("people:account")
        return super().dispatch(request, *args, **kwargs)


class ResetPasswordView(account.PasswordResetFromKeyView):  # type: ignore[misc]
    success_url = reverse_lazy("account_login")


class _AuditedFormView(FormView):  # type: ignore[type-arg]
    AUDIT_ACTION: str

    def form_valid(self, form: BaseForm) -> HttpResponse:
        actor = get_actor(self.request)
        with audit_action(actor.origin, self.AUDIT_ACTION, name=actor.user.email):
            return super().form_valid(form)

    def get_context_data(self, **kwargs: Any) -> Json:
        required = needs_second_factor(get_actor(self.request).user)
        return super().get_context_data(**kwargs) | {"required": required}


class AddSecondFactorView(_AuditedFormView, totp.ActivateTOTPView):  # type: ignore[misc]
    AUDIT_ACTION = "user.add-second-factor"

    def form_valid(self, form: BaseForm) -> HttpResponse:
        response, user = super().form_valid(form), get_actor(self.request).user
        # Their other sessions were opened with a password alone.
        end_sessions(user)
        update_session_auth_hash(self.request, user)
        return response


class RemoveSecondFactorView(_AuditedFormView, totp.DeactivateTOTPView):  # type: ignore[misc]
    AUDIT_ACTION = "user.remove-second-factor"


class RenewRecoveryCodesView(_AuditedFormView, codes.GenerateRecoveryCodesView):  # type: ignore[misc]
    AUDIT_ACTION = "user.renew-recovery-codes"


@require_safe
def reauthenticate_by_sso(request: HttpRequest) -> HttpResponse:
    """Asks a user who has no password or second factor to sign in again through SSO."""
    return render(request, "people/confirm_by_sso.html", sign_in_options())


def _handle_provider_errors(view: Callable[..., HttpResponse]) -> Callable[..., HttpResponse]:
    """Catches the errors that allauth raises if it cannot read the provider's configuration."""

    @login_not_required
    @require_safe
    def guarded(request: HttpRequest, provider_id: str) -> HttpResponse:
        try:
            return view(request, provider_id)
        except (OSError, KeyError) as error:
            return oidc.sso_failure_response(request, error)

    return guarded


oidc_login = _handle_provider_errors(openid_connect.login)
oidc_callback = _handle_provider_errors(openid_connect.callback)
