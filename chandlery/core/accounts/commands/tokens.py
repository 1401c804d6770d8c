"""Creates and revokes API tokens. A new token's secret is returned once, and never stored."""

from collections.abc import Collection, Iterable
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass
from datetime import timedelta

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from chandlery.adapters.kube.errors import KubeError
from chandlery.contract.meta import Json
from chandlery.contract.names import MAX_DISPLAY_NAME_LENGTH
from chandlery.contract.reasons import Reason
from chandlery.core.accounts.actor import Actor
from chandlery.core.accounts.commands.guard import (
    AccountReason,
    ActorOrOrigin,
    form_refusal,
    get_direct_writer,
    lock_and_authorize,
    record_removal,
)
from chandlery.core.accounts.models import Project, Role, Token, TokenScope, User
from chandlery.core.accounts.policy import Action, forbid_token, scopes_for_roles
from chandlery.core.accounts.queries import get_user_roles
from chandlery.core.accounts.tokens import PREFIX_LENGTH, hash_secret, new_secret
from chandlery.core.audit.record import AuditEntry, AuditOrigin, audit_action
from chandlery.core.db.locks import named_lock

DEFAULT_TOKEN_DAYS, MAX_TOKEN_DAYS = 90, 365
MAX_TOKENS = 50


@dataclass(frozen=True)
class TokenOptions:
    name: str
    # Every token can read, whether or not this says so.
    scopes: Collection[str] = ()
    days: int = DEFAULT_TOKEN_DAYS


def create_personal_token(by: ActorOrOrigin, user: User, options: TokenOptions) -> str:
    if isinstance(by, Actor):
        forbid_token(by)
        assert by.user == user
    origin = by.origin if isinstance(by, Actor) else by
    token, secret = _build_token(by, options, user=user)
    with named_lock(), _audit_token(origin, "token.create", token) as entry:
        entry.record_change({}, _audit_detail(token))
        user.refresh_from_db()
        if not user.is_active:
            raise form_refusal(AccountReason.DEACTIVATED, f"{user.email} is deactivated.")
        _validate_options(options, user.tokens.all(), get_user_roles(user))
        token.save()
    return secret


def create_project_token(
    by: ActorOrOrigin, project: Project, role: Role, options: TokenOptions
) -> str:
    account = User(is_token=True, is_active=False)
    token, secret = _build_token(by, options, user=account, project=project, role=role)
    # No mail reaches this domain, and the audit record names actors by their address.
    account.email = f"{account.identity}@token.invalid"
    account.name = f"{options.name[: MAX_DISPLAY_NAME_LENGTH - len(' (token)')]} (token)"
    account.set_unusable_password()
    with (
        lock_and_authorize(by, Action.KEEP_TOKENS, namespace=project.namespace) as origin,
        _audit_token(origin, "token.create", token) as entry,
    ):
        entry.record_change({}, _audit_detail(token))
        _validate_options(options, project.tokens.all(), [role])
        entry.record_write(get_direct_writer().ensure_identity(account.identity))
        entry.record_write(get_direct_writer().grant(account.identity, role, project.namespace))
        with transaction.atomic():
            account.save()
            token.save()
    return secret


def revoke_token(actor: Actor, token: Token) -> None:
    stored = Token.objects.filter(pk=token.pk)
    if token.project:
        namespace = token.project.namespace
        with lock_and_authorize(actor, Action.KEEP_TOKENS, namespace=namespace) as origin:
            delete_tokens(origin, stored)
    else:
        forbid_token(actor)
        with named_lock():
            delete_tokens(actor.origin, stored.filter(user=actor.user))


def delete_tokens(origin: AuditOrigin, tokens: QuerySet[Token], reason: str = "") -> None:
    """Deletes and audits the tokens. Callers must authorize, and hold the accounts lock."""
    for token in tokens.select_related("user", "project"):
        with _audit_token(origin, "token.revoke", token) as entry:
            entry.record_change(_audit_detail(token), {})
            entry.detail |= {"message": reason} if reason else {}
            token.delete()
            # Nobody has credentials for its ServiceAccount, so an outage need not block this.
            with suppress(KubeError):
                if token.project:
                    writer, identity = get_direct_writer(), token.user.identity
                    namespace = token.project.namespace
                    record_removal(entry, writer.revoke(identity, token.role, namespace))
                    record_removal(entry, writer.delete_identity(identity))


def _build_token(by: ActorOrOrigin, options: TokenOptions, **holder: object) -> tuple[Token, str]:
    secret, days = new_secret(), max(0, min(options.days, MAX_TOKEN_DAYS))
    token = Token(
        name=options.name,
        prefix=secret[:PREFIX_LENGTH],
        secret_hash=hash_secret(secret),
        scopes=[
            scope
            for scope in TokenScope.values
            if scope == TokenScope.READ or scope in options.scopes
        ],
        created_by=by.user if isinstance(by, Actor) else None,
        expires_at=timezone.now() + timedelta(days=days),
        **holder,
    )
    return token, secret


def _validate_options(options: TokenOptions, others: QuerySet[Token], roles: Iterable[str]) -> None:
    if not 1 <= options.days <= MAX_TOKEN_DAYS:
        message = f"A token lasts 1 to {MAX_TOKEN_DAYS} days."
        raise form_refusal(Reason.INVALID_INPUT, message, "days")
    allowed = scopes_for_roles(roles)
    if denied := [scope for scope in options.scopes if scope not in allowed]:
        message = f"The role does not allow {', '.join(denied)}. It allows {', '.join(allowed)}."
        raise form_refusal(Reason.INVALID_INPUT, message, "scopes")
    if others.filter(name=options.name).exists():
        message = f"There is already a token “{options.name}”. Revoke it, or choose another name."
        raise form_refusal(Reason.NAME_TAKEN, message, "name")
    if others.count() >= MAX_TOKENS:
        message = f"The limit is {MAX_TOKENS} tokens. Revoke one first."
        raise form_refusal(Reason.INVALID_INPUT, message)


def _audit_token(
    origin: AuditOrigin, action: str, token: Token
) -> AbstractContextManager[AuditEntry]:
    namespace = token.project.namespace if token.project else ""
    return audit_action(origin, action, namespace, str(token))


def _audit_detail(token: Token) -> Json:
    role = {"role": token.role} if token.role else {}
    expires = token.expires_at.isoformat(timespec="seconds")
    return {"actsAs": token.user.email, **role, "scopes": token.scopes, "expires": expires}
