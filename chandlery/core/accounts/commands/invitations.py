"""Invitations. A link makes a new account, but never opens one that exists."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from datetime import timedelta

from django.conf import settings
from django.db import transaction
from django.utils import timezone

from chandlery.contract.reasons import Reason
from chandlery.core.accounts.actor import Actor
from chandlery.core.accounts.commands import roles
from chandlery.core.accounts.commands.guard import Rule, authorized, refused
from chandlery.core.accounts.commands.lock import one_at_a_time
from chandlery.core.accounts.commands.users import create_user
from chandlery.core.accounts.letters import queue_invitation, queue_password_link
from chandlery.core.accounts.models import INVITATION_LIFE, Invitation, Role, StaffRole, User
from chandlery.core.accounts.policy import Action, to_invite
from chandlery.core.accounts.queries import user_with
from chandlery.core.audit.record import Entry, Origin, audited

GONE = "This invitation has been accepted or withdrawn."
# Within this time, sending again is a double click.
_JUST_NOW = timedelta(minutes=1)


def invite(actor: Actor, invitation: Invitation) -> bool:
    """Replaces an earlier one to the same person and place. Returns whether a mail is queued."""
    with _managing(actor, invitation, "invitation.send") as entry, transaction.atomic():
        entry.record_change({}, {"role": invitation.role_description})
        organization = invitation.organization
        if actor.user.staff_role and invitation.project:
            raise refused(Reason.INVALID_INPUT, "Providers can invite only the first admin.")
        check_invitable(invitation)
        earlier = Invitation.objects.filter(organization=organization, project=invitation.project)
        same = earlier.filter(
            email=invitation.email, role=invitation.role, staff_role=invitation.staff_role
        )
        if repeated := same.first():
            return _renew(repeated, entry)
        for_first_admin = organization and actor.user.staff_role
        (earlier if for_first_admin else earlier.filter(email=invitation.email)).delete()
        invitation.invited_by = actor.user
        return _renew(invitation, entry)


def resend(actor: Actor, invitation: Invitation) -> bool:
    """Returns whether a mail is queued."""
    with _managing(actor, invitation, "invitation.resend") as entry, transaction.atomic():
        return _renew(_still_there(invitation), entry)


def withdraw(actor: Actor, invitation: Invitation) -> None:
    with _managing(actor, invitation, "invitation.withdraw") as entry:
        entry.record_change({"role": invitation.role_description}, {})
        _still_there(invitation).delete()


def sign_up(origin: Origin) -> None:
    """Mails a link either way, so that the page tells nobody who has an account."""
    email = origin.actor_name
    with audited(origin, "user.sign-up", name=email) as entry, transaction.atomic():
        if not settings.OPEN_SIGN_UP:
            raise refused(Rule.NOT_INVITED, "Accounts are by invitation only.")
        if user := user_with(email):
            queue_password_link(user)
            return
        earlier = Invitation.objects.filter(email=email, invited_by=None).first()
        _renew(earlier or Invitation(email=email), entry)


def accept(origin: Origin, invitation: Invitation, user: User) -> None:
    with one_at_a_time(), _recorded(origin, invitation, "invitation.accept") as entry:
        entry.record_change({}, {"role": invitation.role_description})
        invitation = _still_open(invitation)
        if user.email != invitation.email:
            raise refused(Rule.NOT_INVITED, f"This invitation is for {invitation.email}.")
        if invitation.project:
            roles.put_project_role(origin, user, invitation.project, Role(invitation.role))
        elif invitation.organization:
            roles.put_admin(origin, user, invitation.organization, admin=True)
        elif invitation.staff_role:
            roles.put_staff_role(origin, user, StaffRole(invitation.staff_role))
        invitation.delete()


def accept_as_newcomer(origin: Origin, invitation: Invitation, password: str, name: str) -> User:
    with one_at_a_time():
        user = create_user(origin, _still_open(invitation).email, password, name)
        accept(origin, invitation, user)
    return user


def is_gone(invitation: Invitation) -> bool:
    """Waits for an acceptance under way, which makes the account first."""
    with one_at_a_time():
        return not Invitation.objects.filter(nonce=invitation.nonce).exists()


def check_invitable(invitation: Invitation) -> None:
    user, organization = user_with(invitation.email), invitation.organization
    if user is None:
        return
    if not user.is_active:
        message = f"{user.email} is deactivated. A provider can reactivate the account."
        raise refused(Rule.DEACTIVATED, message, "email")
    if organization is None:
        roles.check_may_be_staff(user)
        there = bool(user.staff_role)
    else:
        roles.check_may_be_tenant(user)
        there = (
            user.memberships.filter(project=invitation.project)
            if invitation.project
            else user.administered.filter(slug=organization.slug)
        ).exists()
    if there:
        message = f"{user.email} already has a role there. Change it on their page."
        raise refused(Reason.INVALID_INPUT, message, "email")


@contextmanager
def _managing(actor: Actor, invitation: Invitation, action: str) -> Iterator[Entry]:
    organization = invitation.organization
    with one_at_a_time():
        needed = to_invite(organization) if organization else Action.ADMINISTER
        with (
            authorized(actor, needed, organization) as origin,
            _recorded(origin, invitation, action) as entry,
        ):
            yield entry


def _recorded(origin: Origin, invitation: Invitation, action: str) -> AbstractContextManager[Entry]:
    slug = invitation.organization.slug if invitation.organization else ""
    return audited(origin, action, name=invitation.email, organization=slug)


def _still_there(invitation: Invitation) -> Invitation:
    if stored := Invitation.objects.filter(nonce=invitation.nonce).first():
        return stored
    raise refused(Rule.NOT_INVITED, GONE)


def _still_open(invitation: Invitation) -> Invitation:
    stored = _still_there(invitation)
    if stored.expired:
        raise refused(Rule.NOT_INVITED, "This invitation has expired. Ask for a new one.")
    return stored


def _renew(invitation: Invitation, entry: Entry) -> bool:
    until = timezone.now() + INVITATION_LIFE
    if (
        invitation.pk
        and until - invitation.expires_at < _JUST_NOW
        and not invitation.letter.problem
    ):
        message = "No mail was sent: the last one was asked for less than a minute ago."
        entry.detail |= {"repeated": True, "message": message}
        return False
    invitation.expires_at = until
    invitation.save()
    queue_invitation(invitation)
    return True
