"""Signs users in through OpenID Connect, and links them to their accounts."""

import logging
from typing import Any

from allauth.core.exceptions import ImmediateHttpResponse
from allauth.socialaccount.adapter import DefaultSocialAccountAdapter
from allauth.socialaccount.models import SocialAccount, SocialLogin
from allauth.socialaccount.providers.base import AuthProcess
from django.conf import settings
from django.http import HttpRequest, HttpResponse

from chandlery.contract.errors import ChandleryError
from chandlery.contract.names import MAX_DISPLAY_NAME_LENGTH, digest
from chandlery.core.accounts.actor import anonymous_origin
from chandlery.core.accounts.commands.guard import AccountReason, form_refusal
from chandlery.core.accounts.commands.single_sign_on import create_sso_user, sync_group_roles
from chandlery.core.accounts.models import User
from chandlery.core.accounts.queries import find_user_by_email
from chandlery.core.accounts.sign_in.adapter import record_sign_in, redirect_with_error
from chandlery.core.accounts.sign_in.groups import roles_for_groups
from chandlery.core.db.fields import replace_nul
from chandlery.core.db.locks import named_lock

_log = logging.getLogger(__name__)


def _issuer_prefix() -> str:
    return f"{digest(settings.OIDC_ISSUER)}:"


def has_sso_account(user: User) -> bool:
    linked = SocialAccount.objects.filter(user=user, uid__startswith=_issuer_prefix())
    return bool(linked.exists())


def sso_failure_response(request: HttpRequest, cause: object) -> HttpResponse:
    _log.warning("Signing in with %s failed: %r", settings.OIDC_ISSUER, cause)
    return redirect_with_error(
        request, f"Signing in with {settings.OIDC_NAME} did not work. Try again in a moment."
    )


class OidcAdapter(DefaultSocialAccountAdapter):  # type: ignore[misc]
    def populate_user(self, request: HttpRequest, sociallogin: SocialLogin, data: Any) -> Any:
        # A subject is unique only for its issuer, and an installation may move to another.
        sociallogin.account.uid = _issuer_prefix() + replace_nul(sociallogin.account.uid)
        sociallogin.account.extra_data = replace_nul(sociallogin.account.extra_data)
        return super().populate_user(request, sociallogin, data)

    def pre_social_login(self, request: HttpRequest, sociallogin: SocialLogin) -> None:
        # allauth's other processes would attach any identity to whoever is signed in.
        sociallogin.state["process"] = AuthProcess.LOGIN
        extra = sociallogin.account.extra_data
        claims = extra.get("id_token", {}) | extra.get("userinfo", {})
        groups = claims.get(settings.OIDC_GROUPS_CLAIM) or []
        groups = groups if isinstance(groups, list) else [groups]
        roles = roles_for_groups(map(str, groups), settings.OIDC_GROUPS)
        try:
            if not sociallogin.is_existing:
                self._link_account(request, sociallogin, str(claims.get("name") or ""), roles)
            if (user := sociallogin.user).is_active:
                sync_group_roles(anonymous_origin(request, "identity provider"), user, roles)
        except ChandleryError as error:
            record_sign_in(request, sociallogin.user.email or "unknown", str(error))
            response = redirect_with_error(request, f"You are not signed in. {error}")
            raise ImmediateHttpResponse(response) from error

    def on_authentication_error(
        self, request: HttpRequest, provider: object, **details: Any
    ) -> None:
        if request.GET.get("error") == "access_denied":
            raise ImmediateHttpResponse(redirect_with_error(request, "Signing in was cancelled."))
        cause = details.get("exception") or request.GET.get("error") or "an unknown state"
        raise ImmediateHttpResponse(sso_failure_response(request, cause))

    def _link_account(
        self, request: HttpRequest, sociallogin: SocialLogin, name: str, roles: dict[str, str]
    ) -> None:
        email = sociallogin.user.email.lower()
        if not any(
            address.verified and address.email.lower() == email
            for address in sociallogin.email_addresses
        ):
            message = "The identity provider has not verified your email."
            raise form_refusal(AccountReason.NOT_INVITED, message)
        name = " ".join(name.split())[:MAX_DISPLAY_NAME_LENGTH]
        with named_lock():
            user = find_user_by_email(email) or create_sso_user(
                anonymous_origin(request, email), name, roles
            )
            if has_sso_account(user):
                message = f"{email} belongs to someone else at the identity provider."
                raise form_refusal(AccountReason.NOT_INVITED, message)
            sociallogin.user = sociallogin.account.user = user
            sociallogin.account.save()
