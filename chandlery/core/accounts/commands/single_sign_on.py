"""Whom the identity provider's word lets in, and with which roles."""

from collections.abc import Mapping
from contextlib import suppress

from django.conf import settings
from django.utils import timezone

from chandlery.contract.errors import Refused
from chandlery.core.accounts.commands import roles
from chandlery.core.accounts.commands.guard import Rule, refused
from chandlery.core.accounts.commands.lock import one_at_a_time
from chandlery.core.accounts.commands.users import create_user
from chandlery.core.accounts.models import (
    STAFF_PLACE,
    Invitation,
    Organization,
    Role,
    StaffRole,
    User,
)
from chandlery.core.accounts.queries import project_placed
from chandlery.core.audit.record import Origin


def admit_newcomer(origin: Origin, name: str, group_roles: Mapping[str, str]) -> User:
    email = origin.actor_name
    invited = Invitation.objects.filter(email=email, expires_at__gt=timezone.now()).exists()
    if not (group_roles or invited or settings.OPEN_SIGN_UP):
        raise refused(
            Rule.NOT_INVITED,
            f"{email} has no account here, and none of its groups has a role."
            " Ask your organization's admin for an invitation.",
        )
    return create_user(origin, email, None, name)


def follow_groups(origin: Origin, user: User, wanted: Mapping[str, str]) -> None:
    """Roles that a person gave stay as they are. Needs the cluster only if something changes."""
    with one_at_a_time():
        user.refresh_from_db()
        lost = dict.fromkeys(place for place in user.group_roles if place not in wanted)
        # Gains come first, so that moving between groups ends no token. But staff hold no role
        # in an organization, so a move to or from the staff starts with its losses.
        changes: dict[str, str | None] = (
            {**lost, **wanted} if user.staff_role or STAFF_PLACE in wanted else {**wanted, **lost}
        )
        for place, role in changes.items():
            held = _held(user, place)
            if held == role or (held and place not in user.group_roles):
                continue
            # The last provider or admin stays, and the audit record says why.
            with suppress(Refused):
                if _put(origin, user, place, role) and role:
                    user.group_roles[place] = role
                    user.save(update_fields=["group_roles"])
        if gone := [place for place in user.group_roles if not _held(user, place)]:
            user.group_roles = {k: v for k, v in user.group_roles.items() if k not in gone}
            user.save(update_fields=["group_roles"])


def _held(user: User, place: str) -> str | None:
    if place == STAFF_PLACE:
        return user.staff_role or None
    if "/" not in place:
        return Role.ADMIN if user.administered.filter(slug=place).exists() else None
    held = user.memberships.filter(project=project_placed(place))
    return held.values_list("role", flat=True).first()


def _put(origin: Origin, user: User, place: str, role: str | None) -> bool:
    """False where the organization or project does not exist, or not yet."""
    if place == STAFF_PLACE:
        roles.put_staff_role(origin, user, StaffRole(role) if role else None)
    elif organization := Organization.objects.filter(slug=place).first():
        roles.put_admin(origin, user, organization, admin=bool(role))
    elif project := project_placed(place):
        roles.put_project_role(origin, user, project, Role(role) if role else None)
    else:
        return False
    return True
