"""Sends and accepts invitations. A link can create an account, but never signs in to one."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from datetime import timedelta

from django.conf import settings
from django.db import transaction
from django.utils import timezone

from chandlery.contract.reasons import Reason
from chandlery.core.accounts.actor import Actor
from chandlery.core.accounts.commands import roles
from chandlery.core.accounts.commands.guard import AccountReason, form_refusal, lock_and_authorize
from chandlery.core.accounts.commands.users import create_user
from chandlery.core.accounts.emails import queue_invitation, queue_password_link
from chandlery.core.accounts.models import INVITATION_LIFETIME, Invitation, Role, StaffRole, User
from chandlery.core.accounts.policy import Action, required_invite_action
from chandlery.core.accounts.queries import find_user_by_email
from chandlery.core.audit.record import AuditEntry, AuditOrigin, audit_action
from chandlery.core.db.locks import named_lock

INVITATION_GONE_MESSAGE = "This invitation has been accepted or withdrawn."
# A resend within this time is treated as a double click.
_MIN_RESEND_INTERVAL = timedelta(minutes=1)


def invite(actor: Actor, invitation: Invitation) -> bool:
    """Sends an invitation, and returns whether an email was queued.

    It replaces an earlier one for the same person in the same organization or project.
    """
    with _authorize_and_audit(actor, invitation, "invitation.send") as entry, transaction.atomic():
        entry.record_change({}, {"role": invitation.role_description})
        organization = invitation.organization
        if actor.user.staff_role and invitation.project:
            raise form_refusal(Reason.INVALID_INPUT, "Providers can invite only the first admin.")
        check_invitable(invitation)
        earlier = Invitation.objects.filter(organization=organization, project=invitation.project)
        identical = earlier.filter(
            email=invitation.email, role=invitation.role, staff_role=invitation.staff_role
        )
        if duplicate := identical.first():
            return _renew_and_queue(duplicate, entry)
        for_first_admin = organization and actor.user.staff_role
        (earlier if for_first_admin else earlier.filter(email=invitation.email)).delete()
        invitation.invited_by = actor.user
        return _renew_and_queue(invitation, entry)


def resend(actor: Actor, invitation: Invitation) -> bool:
    """Renews an invitation, and returns whether an email was queued."""
    with (
        _authorize_and_audit(actor, invitation, "invitation.resend") as entry,
        transaction.atomic(),
    ):
        return _renew_and_queue(_reload(invitation), entry)


def withdraw(actor: Actor, invitation: Invitation) -> None:
    with _authorize_and_audit(actor, invitation, "invitation.withdraw") as entry:
        entry.record_change({"role": invitation.role_description}, {})
        _reload(invitation).delete()


def sign_up(origin: AuditOrigin) -> None:
    """Emails a sign-up link, or a password link if the account exists.

    The page looks the same either way, which prevents user enumeration.
    """
    email = origin.actor_name
    with (
        named_lock(),
        audit_action(origin, "user.sign-up", name=email) as entry,
        transaction.atomic(),
    ):
        if not settings.OPEN_SIGN_UP:
            raise form_refusal(AccountReason.NOT_INVITED, "Accounts are by invitation only.")
        if user := find_user_by_email(email):
            queue_password_link(user)
            return
        earlier = Invitation.objects.filter(email=email, invited_by=None).first()
        _renew_and_queue(earlier or Invitation(email=email), entry)


def accept(origin: AuditOrigin, invitation: Invitation, user: User) -> None:
    with named_lock(), _audit_invitation(origin, invitation, "invitation.accept") as entry:
        entry.record_change({}, {"role": invitation.role_description})
        invitation = _reload_unexpired(invitation)
        if user.email != invitation.email:
            message = f"This invitation is for {invitation.email}."
            raise form_refusal(AccountReason.NOT_INVITED, message)
        if invitation.project:
            roles.apply_project_role(origin, user, invitation.project, Role(invitation.role))
        elif invitation.organization:
            roles.apply_admin_role(origin, user, invitation.organization, admin=True)
        elif invitation.staff_role:
            roles.apply_staff_role(origin, user, StaffRole(invitation.staff_role))
        invitation.delete()


def accept_as_new_user(
    origin: AuditOrigin, invitation: Invitation, password: str, name: str
) -> User:
    with named_lock():
        user = create_user(origin, _reload_unexpired(invitation).email, password, name)
        accept(origin, invitation, user)
    return user


def is_gone(invitation: Invitation) -> bool:
    """Returns whether the invitation has been accepted or withdrawn.

    It waits for an acceptance in progress, which creates the account first.
    """
    with named_lock():
        return not Invitation.objects.filter(nonce=invitation.nonce).exists()


def check_invitable(invitation: Invitation) -> None:
    user, organization = find_user_by_email(invitation.email), invitation.organization
    if user is None:
        return
    if not user.is_active:
        message = f"{user.email} is deactivated. A provider can reactivate the account."
        raise form_refusal(AccountReason.DEACTIVATED, message, "email")
    if organization is None:
        roles.check_may_be_staff(user)
        has_role = bool(user.staff_role)
    else:
        roles.check_may_be_tenant(user)
        has_role = (
            user.memberships.filter(project=invitation.project)
            if invitation.project
            else user.administered_organizations.filter(slug=organization.slug)
        ).exists()
    if has_role:
        message = f"{user.email} already has a role there. Change it on their page."
        raise form_refusal(Reason.INVALID_INPUT, message, "email")


@contextmanager
def _authorize_and_audit(actor: Actor, invitation: Invitation, action: str) -> Iterator[AuditEntry]:
    organization = invitation.organization
    with named_lock():
        required = required_invite_action(organization) if organization else Action.ADMINISTER
        with (
            lock_and_authorize(actor, required, organization) as origin,
            _audit_invitation(origin, invitation, action) as entry,
        ):
            yield entry


def _audit_invitation(
    origin: AuditOrigin, invitation: Invitation, action: str
) -> AbstractContextManager[AuditEntry]:
    slug = invitation.organization.slug if invitation.organization else ""
    return audit_action(origin, action, name=invitation.email, organization=slug)


def _reload(invitation: Invitation) -> Invitation:
    if stored := Invitation.objects.filter(nonce=invitation.nonce).first():
        return stored
    raise form_refusal(AccountReason.NOT_INVITED, INVITATION_GONE_MESSAGE)


def _reload_unexpired(invitation: Invitation) -> Invitation:
    stored = _reload(invitation)
    if stored.expired:
        message = "This invitation has expired. Ask for a new one."
        raise form_refusal(AccountReason.NOT_INVITED, message)
    return stored


def _renew_and_queue(invitation: Invitation, entry: AuditEntry) -> bool:
    expires_at = timezone.now() + INVITATION_LIFETIME
    if (
        invitation.pk
        and expires_at - invitation.expires_at < _MIN_RESEND_INTERVAL
        and not invitation.queued_email.last_error
    ):
        message = "No mail was sent: the last one was asked for less than a minute ago."
        entry.detail |= {"repeated": True, "message": message}
        return False
    invitation.expires_at = expires_at
    invitation.save()
    queue_invitation(invitation)
    return True
