"""Making and ending API tokens. Each making returns the secret, which is stored nowhere."""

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
from chandlery.core.accounts.commands.guard import By, Rule, authorized, note, refused, writer
from chandlery.core.accounts.commands.lock import one_at_a_time
from chandlery.core.accounts.models import Project, Role, Scope, Token, User
from chandlery.core.accounts.policy import Action, in_person, scopes_open_to
from chandlery.core.accounts.queries import roles_of
from chandlery.core.accounts.tokens import PREFIX_LENGTH, hash_of, new_secret
from chandlery.core.audit.record import Entry, Origin, audited

USUAL_DAYS, MOST_DAYS = 90, 365
MOST_TOKENS = 50


@dataclass(frozen=True)
class Terms:
    name: str
    # Every token can read, whether or not this says so.
    scopes: Collection[str] = ()
    days: int = USUAL_DAYS


def make_personal_token(by: By, user: User, terms: Terms) -> str:
    if isinstance(by, Actor):
        in_person(by)
        assert by.user == user
    origin = by.origin if isinstance(by, Actor) else by
    token, secret = _drafted(by, terms, user=user)
    with one_at_a_time(), _audited(origin, "token.create", token) as entry:
        entry.record_change({}, _facts(token))
        user.refresh_from_db()
        if not user.is_active:
            raise refused(Rule.DEACTIVATED, f"{user.email} is deactivated.")
        _check(terms, user.tokens.all(), roles_of(user))
        token.save()
    return secret


def make_project_token(by: By, project: Project, role: Role, terms: Terms) -> str:
    account = User(is_token=True, is_active=False)
    token, secret = _drafted(by, terms, user=account, project=project, role=role)
    # No mail reaches this domain, and the audit record names actors by their address.
    account.email = f"{account.identity}@token.invalid"
    account.name = f"{terms.name[: MAX_DISPLAY_NAME_LENGTH - len(' (token)')]} (token)"
    account.set_unusable_password()
    with (
        authorized(by, Action.KEEP_TOKENS, namespace=project.namespace) as origin,
        _audited(origin, "token.create", token) as entry,
    ):
        entry.record_change({}, _facts(token))
        _check(terms, project.tokens.all(), [role])
        entry.record_write(writer().ensure_identity(account.identity))
        entry.record_write(writer().grant(account.identity, role, project.namespace))
        with transaction.atomic():
            account.save()
            token.save()
    return secret


def revoke_token(actor: Actor, token: Token) -> None:
    still_there = Token.objects.filter(pk=token.pk)
    if token.project:
        with authorized(actor, Action.KEEP_TOKENS, namespace=token.project.namespace) as origin:
            end_tokens(origin, still_there)
    else:
        in_person(actor)
        with one_at_a_time():
            end_tokens(actor.origin, still_there.filter(user=actor.user))


def end_tokens(origin: Origin, tokens: QuerySet[Token], because: str = "") -> None:
    """Callers authorise, and hold the lock."""
    for token in tokens.select_related("user", "project"):
        with _audited(origin, "token.revoke", token) as entry:
            entry.record_change(_facts(token), {})
            entry.detail |= {"message": because} if because else {}
            token.delete()
            # Nobody holds a key to its ServiceAccount, so an outage need not keep a token alive.
            with suppress(KubeError):
                if token.project:
                    identity, namespace = token.user.identity, token.project.namespace
                    note(entry, writer().revoke(identity, token.role, namespace))
                    note(entry, writer().delete_identity(identity))


def _drafted(by: By, terms: Terms, **holder: object) -> tuple[Token, str]:
    secret, days = new_secret(), max(0, min(terms.days, MOST_DAYS))
    token = Token(
        name=terms.name,
        prefix=secret[:PREFIX_LENGTH],
        secret_hash=hash_of(secret),
        scopes=[each for each in Scope.values if each == Scope.READ or each in terms.scopes],
        made_by=by.user if isinstance(by, Actor) else None,
        expires_at=timezone.now() + timedelta(days=days),
        **holder,
    )
    return token, secret


def _check(terms: Terms, others: QuerySet[Token], roles: Iterable[str]) -> None:
    if not 1 <= terms.days <= MOST_DAYS:
        raise refused(Reason.INVALID_INPUT, f"A token lasts 1 to {MOST_DAYS} days.", "days")
    possible = scopes_open_to(roles)
    if idle := [each for each in terms.scopes if each not in possible]:
        message = f"The role does not allow {', '.join(idle)}. It allows {', '.join(possible)}."
        raise refused(Reason.INVALID_INPUT, message, "scopes")
    if others.filter(name=terms.name).exists():
        message = f"There is already a token “{terms.name}”. Revoke it, or choose another name."
        raise refused(Reason.NAME_TAKEN, message, "name")
    if others.count() >= MOST_TOKENS:
        raise refused(Reason.INVALID_INPUT, f"{MOST_TOKENS} tokens is the most. Revoke one first.")


def _audited(origin: Origin, action: str, token: Token) -> AbstractContextManager[Entry]:
    return audited(origin, action, token.project.namespace if token.project else "", str(token))


def _facts(token: Token) -> Json:
    role = {"role": token.role} if token.role else {}
    expires = token.expires_at.isoformat(timespec="seconds")
    return {"actsAs": token.user.email, **role, "scopes": token.scopes, "expires": expires}
