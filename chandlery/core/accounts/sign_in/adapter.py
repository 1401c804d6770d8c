"""Customizes allauth's password sign-in, and audits each attempt."""

import time
from contextlib import suppress
from datetime import timedelta
from typing import Any

from allauth.account.adapter import DefaultAccountAdapter, get_adapter
from django.conf import settings
from django.contrib import messages
from django.core.exceptions import ImproperlyConfigured, PermissionDenied, ValidationError
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse

from chandlery.core.accounts.actor import anonymous_origin
from chandlery.core.accounts.commands.own_account import set_password
from chandlery.core.accounts.emails import queue_password_link
from chandlery.core.accounts.models import User
from chandlery.core.accounts.queries import find_user_by_email
from chandlery.core.audit.models import AuditEvent

_SIGNED_IN_AT_KEY = "signed_in_at"
# Groups are read only at sign-in, so users with roles from groups must sign in each working day.
_GROUP_SESSION_LIFETIME = timedelta(hours=12)
DEACTIVATED_MESSAGE = "This account is deactivated. A provider can reactivate it."


def record_sign_in(request: HttpRequest, email: str, refusal: str = "") -> None:
    event = anonymous_origin(request, email).build_event("user.sign-in", "", email)
    if refusal:
        event.outcome, event.detail = AuditEvent.Outcome.REFUSED, {"message": refusal}
    with suppress(ImproperlyConfigured, PermissionDenied):  # A proxy sent no usable address.
        event.detail["address"] = get_adapter().get_client_ip(request)
    event.save()


def redirect_with_error(request: HttpRequest, message: str) -> HttpResponse:
    messages.error(request, message)
    return redirect("home" if request.user.is_authenticated else "account_login")


class AccountAdapter(DefaultAccountAdapter):  # type: ignore[misc]
    error_messages = DefaultAccountAdapter.error_messages | {
        "email_password_mismatch": "The email or the password is not right.",
        "enter_current_password": "That is not your current password.",
        "too_many_login_attempts": "Too many failed attempts. Try again in five minutes.",
    }

    def is_open_for_signup(self, request: HttpRequest) -> bool:
        """Disables allauth's sign-up, which would not create the account's ServiceAccount."""
        return False

    def authenticate(self, request: HttpRequest, **credentials: Any) -> User | None:
        user: User | None = super().authenticate(request, **credentials)
        if user and user.group_roles and settings.OIDC_ISSUER and request.user.is_anonymous:
            message = f"Your roles come from your groups. Continue with {settings.OIDC_NAME}."
            record_sign_in(request, user.email, message)
            raise ValidationError(message)
        return user

    def authentication_failed(self, request: HttpRequest, **credentials: Any) -> None:
        # Only for a known account: anything else typed into the email field may be a password.
        if user := find_user_by_email(credentials.get("email", "")):
            record_sign_in(request, user.email, "The password was wrong.")

    def _get_login_attempts_cache_key(self, request: HttpRequest, **credentials: Any) -> str:
        """Returns the rate limit key, without the Host header that allauth would include.

        The session epoch is part of it, so that recovering an account lifts its lockout.
        """
        email = credentials.get("email", "").lower()
        user = find_user_by_email(email)
        return f"{email}:{user.session_epoch if user else 0}"

    def respond_user_inactive(self, request: HttpRequest, user: User) -> HttpResponse:
        record_sign_in(request, user.email, DEACTIVATED_MESSAGE)
        return redirect_with_error(request, DEACTIVATED_MESSAGE)

    def login(self, request: HttpRequest, user: User) -> None:
        super().login(request, user)
        request.session[_SIGNED_IN_AT_KEY] = time.time()
        if user.group_roles and settings.OIDC_ISSUER:
            request.session.set_expiry(_GROUP_SESSION_LIFETIME)
        record_sign_in(request, user.email)

    def is_reauthentication_required(self, *, app: str, **kwargs: Any) -> bool:
        """Requires reauthentication unless the user has just signed in."""
        age = time.time() - self.request.session.get(_SIGNED_IN_AT_KEY, 0)
        return bool(age > settings.ACCOUNT_REAUTHENTICATION_TIMEOUT)

    def get_reauthentication_methods(self, user: User) -> list[dict[str, str]]:
        fallback = {
            "id": "afresh",
            "description": "Sign in again",
            "url": reverse("people:confirm"),
        }
        return super().get_reauthentication_methods(user) or [fallback]

    def set_password(self, user: User, password: str) -> None:
        set_password(anonymous_origin(self.request, user.email), user, password)

    def send_password_reset_mail(self, user: User, email: str, context: object) -> None:
        queue_password_link(user)

    def get_password_change_redirect_url(self, request: HttpRequest) -> str:
        return reverse("people:account")
