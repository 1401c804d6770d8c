import logging
import secrets
from base64 import b32encode
from collections.abc import Callable
from typing import Any

from allauth.mfa.adapter import DefaultMFAAdapter
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.deprecation import MiddlewareMixin

from accounts.models import User
from accounts.queries import has_second_factor, needs_second_factor
from accounts.sealing import is_sealed, sealed, unsealed

_ON_THE_WAY = {"mfa_activate_totp", "account_reauthenticate", "people:confirm", "account_logout"}

log = logging.getLogger(__name__)


class Adapter(DefaultMFAAdapter):  # type: ignore[misc]
    error_messages = DefaultMFAAdapter.error_messages | {
        "incorrect_code": "That code is not right, or has been used. Try the next one.",
        "cannot_delete_authenticator": "Staff must keep a second factor."
        " To move it to another device, ask a provider to reset it.",
    }

    def encrypt(self, text: str) -> str:
        return sealed(text)

    def decrypt(self, encrypted_text: str) -> str:
        if is_sealed(text := unsealed(encrypted_text)):
            log.error("A second factor is under another secret key. See `manage seal_secrets`.")
            # One that nobody knows: the stored text itself must not yield codes.
            return b32encode(secrets.token_bytes(20)).decode()
        return text

    def can_delete_authenticator(self, authenticator: Any) -> bool:
        return not needs_second_factor(authenticator.user)


class RequiredOfStaff(MiddlewareMixin):
    """Until they have a second factor, staff reach only the page that sets one up."""

    def process_view(
        self, request: HttpRequest, view: Callable[..., object], *_: object
    ) -> HttpResponse | None:
        user, match = request.user, request.resolver_match
        if not getattr(view, "login_required", True) or (match and match.view_name in _ON_THE_WAY):
            return None
        if isinstance(user, User) and needs_second_factor(user) and not has_second_factor(user):
            return redirect("mfa_activate_totp")
        return None
