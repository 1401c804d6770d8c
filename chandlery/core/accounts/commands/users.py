"""Accounts, as providers and the operator manage them."""

from contextlib import suppress

from allauth.account.models import EmailAddress
from allauth.mfa.models import Authenticator
from django.db import transaction

from chandlery.adapters.kube.errors import KubeError
from chandlery.contract.reasons import Reason
from chandlery.core.accounts.actor import Actor
from chandlery.core.accounts.commands.guard import By, Rule, authorized, note, refused, writer
from chandlery.core.accounts.commands.lock import one_at_a_time
from chandlery.core.accounts.commands.revocation import end_sessions
from chandlery.core.accounts.commands.roles import bind, check_not_last_provider, put_staff_role
from chandlery.core.accounts.commands.tokens import end_tokens
from chandlery.core.accounts.models import StaffRole, User
from chandlery.core.accounts.policy import Action
from chandlery.core.accounts.queries import has_second_factor, user_with
from chandlery.core.audit.record import Entry, Origin, audited

KUBECONFIGS_LIVE_ON = "The cluster did not answer, so their kubeconfigs still work. Do this again."


def create_user(
    origin: Origin,
    email: str,
    password: str | None,
    name: str = "",
    staff_role: StaffRole | None = None,
) -> User:
    """Without a password, they sign in through the identity provider alone."""
    email = email.strip().lower()
    with one_at_a_time(), audited(origin, "user.create", name=email) as entry:
        entry.record_change({}, {"name": name, "role": staff_role})
        if user_with(email):
            raise refused(Reason.NAME_TAKEN, f"{email} already has an account.", "email")
        user = User(email=email, name=name, staff_role=staff_role or "")
        user.set_password(password)
        entry.record_write(writer().ensure_identity(user.identity))
        if staff_role:
            entry.record_write(writer().grant(user.identity, staff_role))
        with transaction.atomic():
            user.save()
            EmailAddress.objects.create(user=user, email=email, primary=True, verified=True)
    return user


def set_staff_role(by: By, user: User, role: StaffRole | None) -> None:
    with authorized(by, Action.ADMINISTER) as origin:
        put_staff_role(origin, user, role)


def deactivate(actor: Actor, user: User) -> None:
    """Their roles are remembered, and count for nothing until they are reactivated."""
    with (
        authorized(actor, Action.ADMINISTER) as origin,
        audited(origin, "user.deactivate", name=user.email) as entry,
    ):
        user.refresh_from_db()
        entry.record_change({"active": user.is_active}, {"active": False})
        check_not_last_provider(user)
        _check_not_own(actor, user, "deactivate your account")
        theirs = user.tokens.all() | user.tokens_made.all()
        end_tokens(origin, theirs, f"{user.email} was deactivated.")
        _bind_all(entry, user, active=False)
        note(entry, writer().delete_identity(user.identity))
        with transaction.atomic():
            User.objects.filter(pk=user.pk).update(is_active=False)
            user.invitations.all().delete()
            end_sessions(user)


def reactivate(by: By, user: User) -> None:
    with (
        authorized(by, Action.ADMINISTER) as origin,
        audited(origin, "user.reactivate", name=user.email) as entry,
    ):
        user.refresh_from_db()
        entry.record_change({"active": user.is_active}, {"active": True})
        entry.record_write(writer().ensure_identity(user.identity))
        _bind_all(entry, user, active=True)
        user.is_active = True
        user.save(update_fields=["is_active"])


def reset_second_factor(by: By, user: User) -> bool:
    """A lost device may hold a kubeconfig too. False if the cluster was not there to end those."""
    with (
        authorized(by, Action.ADMINISTER) as origin,
        audited(origin, "user.reset-second-factor", name=user.email) as entry,
    ):
        entry.record_change({"secondFactor": has_second_factor(user)}, {"secondFactor": False})
        _check_not_own(by, user, "reset your second factor")
        with transaction.atomic():
            Authenticator.objects.filter(user=user).delete()
            end_sessions(user)
        end_tokens(origin, user.tokens.all(), "Its holder's second factor was reset.")
        with suppress(KubeError):
            note(entry, writer().delete_identity(user.identity))
            return True
        entry.detail["message"] = KUBECONFIGS_LIVE_ON
        return False


def recover_provider(origin: Origin, user: User, password: str) -> bool:
    """Needs the cluster only for an account that was deactivated. Answers as the reset does."""
    with one_at_a_time(), audited(origin, "user.recover", name=user.email):
        if user.staff_role != StaffRole.PROVIDER:
            raise refused(
                Reason.INVALID_INPUT,
                f"{user.email} is not a provider. To make one, use add_user with --staff provider.",
            )
        if not user.is_active:
            reactivate(origin, user)
        revoked = reset_second_factor(origin, user)
        user.set_password(password)
        # The identity provider may be what locked them out.
        user.group_roles = {}
        user.save(update_fields=["password", "group_roles"])
    return revoked


def _bind_all(entry: Entry, user: User, *, active: bool) -> None:
    bind(entry, user, user.staff_role if active else None)
    for each in user.memberships.select_related("project"):
        bind(entry, user, each.role if active else None, each.project.namespace)


def _check_not_own(by: By, user: User, deed: str) -> None:
    if isinstance(by, Actor) and by.user == user:
        raise refused(Rule.OWN_ACCOUNT, f"Only another provider can {deed}.")
