"""Encrypts second-factor (TOTP) secrets, and requires staff to have a second factor."""

from collections.abc import Callable
from typing import Any

from allauth.mfa.adapter import DefaultMFAAdapter
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.deprecation import MiddlewareMixin

from chandlery.core.accounts.encryption import DecryptionError, decrypt, encrypt
from chandlery.core.accounts.models import User
from chandlery.core.accounts.queries import has_second_factor, needs_second_factor

_EXEMPT_VIEWS = {"mfa_activate_totp", "account_reauthenticate", "people:confirm", "account_logout"}


class SecondFactorAdapter(DefaultMFAAdapter):  # type: ignore[misc]
    error_messages = DefaultMFAAdapter.error_messages | {
        "incorrect_code": "That code is not right, or has been used. Try the next one.",
        "cannot_delete_authenticator": "Staff must keep a second factor."
        " To move it to another device, ask a provider to reset it.",
    }

    def encrypt(self, text: str) -> str:
        return encrypt(text)

    def decrypt(self, encrypted_text: str) -> str:
        return decrypt(encrypted_text, "Your second factor")

    def can_delete_authenticator(self, authenticator: Any) -> bool:
        return not needs_second_factor(authenticator.user)


class DecryptionErrorMiddleware(MiddlewareMixin):
    """Shows a decryption error as a message on the account page, when a view does not handle it."""

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        if not isinstance(error, DecryptionError):
            return None
        messages.error(request, str(error))
        return redirect("people:account")


class StaffSecondFactorMiddleware(MiddlewareMixin):
    """Redirects staff who have no second factor to the page that sets one up."""

    def process_view(
        self, request: HttpRequest, view: Callable[..., object], *_: object
    ) -> HttpResponse | None:
        user, match = request.user, request.resolver_match
        is_public = not getattr(view, "login_required", True)
        if is_public or (match and match.view_name in _EXEMPT_VIEWS):
            return None
        if isinstance(user, User) and needs_second_factor(user) and not has_second_factor(user):
            return redirect("mfa_activate_totp")
        return None
