"""Creates, deactivates and recovers accounts, for providers and the command line."""

from contextlib import suppress

from allauth.account.models import EmailAddress
from allauth.mfa.models import Authenticator
from django.db import transaction

from chandlery.adapters.kube.errors import KubeError
from chandlery.contract.reasons import Reason
from chandlery.core.accounts.actor import Actor
from chandlery.core.accounts.commands import roles
from chandlery.core.accounts.commands.guard import (
    AccountReason,
    ActorOrOrigin,
    form_refusal,
    get_direct_writer,
    lock_and_authorize,
    record_removal,
)
from chandlery.core.accounts.commands.revocation import end_sessions
from chandlery.core.accounts.commands.tokens import delete_tokens
from chandlery.core.accounts.models import StaffRole, User
from chandlery.core.accounts.policy import Action
from chandlery.core.accounts.queries import find_user_by_email, has_second_factor
from chandlery.core.audit.record import AuditEntry, AuditOrigin, audit_action
from chandlery.core.db.locks import named_lock

KUBECONFIGS_NOT_REVOKED_MESSAGE = (
    "The cluster did not answer, so their kubeconfigs still work. Do this again."
)


def create_user(
    origin: AuditOrigin,
    email: str,
    password: str | None,
    name: str = "",
    staff_role: StaffRole | None = None,
) -> User:
    """Creates a user and their ServiceAccount. With no password, they can only use SSO."""
    email = email.strip().lower()
    with named_lock(), audit_action(origin, "user.create", name=email) as entry:
        entry.record_change({}, {"name": name, "role": staff_role})
        if find_user_by_email(email):
            raise form_refusal(Reason.NAME_TAKEN, f"{email} already has an account.", "email")
        user = User(email=email, name=name, staff_role=staff_role or "")
        user.set_password(password)
        entry.record_write(get_direct_writer().ensure_identity(user.identity))
        if staff_role:
            entry.record_write(get_direct_writer().grant(user.identity, staff_role))
        with transaction.atomic():
            user.save()
            EmailAddress.objects.create(user=user, email=email, primary=True, verified=True)
    return user


def set_staff_role(by: ActorOrOrigin, user: User, role: StaffRole | None) -> None:
    with lock_and_authorize(by, Action.ADMINISTER) as origin:
        roles.apply_staff_role(origin, user, role)


def deactivate(actor: Actor, user: User) -> None:
    """Ends all the user's access. Their roles stay in SQL, and return on reactivation."""
    with (
        lock_and_authorize(actor, Action.ADMINISTER) as origin,
        audit_action(origin, "user.deactivate", name=user.email) as entry,
    ):
        user.refresh_from_db()
        entry.record_change({"active": user.is_active}, {"active": False})
        roles.check_not_last_provider(user)
        _check_not_own_account(actor, user, "deactivate your account")
        tokens = user.tokens.all() | user.created_tokens.all()
        delete_tokens(origin, tokens, f"{user.email} was deactivated.")
        _sync_all_role_bindings(entry, user, active=False)
        record_removal(entry, get_direct_writer().delete_identity(user.identity))
        with transaction.atomic():
            User.objects.filter(pk=user.pk).update(is_active=False)
            user.invitations.all().delete()
            end_sessions(user)


def reactivate(by: ActorOrOrigin, user: User) -> None:
    with (
        lock_and_authorize(by, Action.ADMINISTER) as origin,
        audit_action(origin, "user.reactivate", name=user.email) as entry,
    ):
        user.refresh_from_db()
        entry.record_change({"active": user.is_active}, {"active": True})
        entry.record_write(get_direct_writer().ensure_identity(user.identity))
        _sync_all_role_bindings(entry, user, active=True)
        user.is_active = True
        user.save(update_fields=["is_active"])


def reset_second_factor(by: ActorOrOrigin, user: User) -> bool:
    """Removes the second factor, and revokes sessions, tokens and kubeconfigs.

    A lost device may hold those too. Returns False if the cluster was down, so that the kubeconfigs
    still work.
    """
    with (
        lock_and_authorize(by, Action.ADMINISTER) as origin,
        audit_action(origin, "user.reset-second-factor", name=user.email) as entry,
    ):
        entry.record_change({"secondFactor": has_second_factor(user)}, {"secondFactor": False})
        _check_not_own_account(by, user, "reset your second factor")
        with transaction.atomic():
            Authenticator.objects.filter(user=user).delete()
            end_sessions(user)
        delete_tokens(origin, user.tokens.all(), "The token holder's second factor was reset.")
        with suppress(KubeError):
            record_removal(entry, get_direct_writer().delete_identity(user.identity))
            return True
        entry.detail["message"] = KUBECONFIGS_NOT_REVOKED_MESSAGE
        return False


def recover_provider(origin: AuditOrigin, user: User, password: str) -> bool:
    """Restores a locked-out provider's access, and returns whether kubeconfigs were revoked.

    It fails without the cluster only if the account was deactivated.
    """
    with named_lock(), audit_action(origin, "user.recover", name=user.email):
        if user.staff_role != StaffRole.PROVIDER:
            raise form_refusal(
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


def _sync_all_role_bindings(entry: AuditEntry, user: User, *, active: bool) -> None:
    roles.sync_role_bindings(entry, user, user.staff_role if active else None)
    for row in user.memberships.select_related("project"):
        roles.sync_role_bindings(entry, user, row.role if active else None, row.project.namespace)


def _check_not_own_account(by: ActorOrOrigin, user: User, action: str) -> None:
    if isinstance(by, Actor) and by.user == user:
        raise form_refusal(AccountReason.OWN_ACCOUNT, f"Only another provider can {action}.")
