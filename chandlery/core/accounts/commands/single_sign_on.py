"""Creates accounts for single sign-on, and syncs their roles with the user's groups."""

from collections.abc import Mapping
from contextlib import suppress

from django.conf import settings
from django.utils import timezone

from chandlery.contract.errors import RefusedError
from chandlery.core.accounts.commands import roles
from chandlery.core.accounts.commands.guard import AccountReason, form_refusal
from chandlery.core.accounts.commands.users import create_user
from chandlery.core.accounts.models import (
    STAFF_ROLE_PATH,
    Invitation,
    Organization,
    Role,
    StaffRole,
    User,
)
from chandlery.core.accounts.queries import find_project_by_path
from chandlery.core.audit.record import AuditOrigin
from chandlery.core.db.locks import named_lock


def create_sso_user(origin: AuditOrigin, name: str, group_roles: Mapping[str, str]) -> User:
    email = origin.actor_name
    invited = Invitation.objects.filter(email=email, expires_at__gt=timezone.now()).exists()
    if not (group_roles or invited or settings.OPEN_SIGN_UP):
        raise form_refusal(
            AccountReason.NOT_INVITED,
            f"{email} has no account here, and none of its groups has a role."
            " Ask your organization's admin for an invitation.",
        )
    return create_user(origin, email, None, name)


def sync_group_roles(origin: AuditOrigin, user: User, desired: Mapping[str, str]) -> None:
    """Grants and removes roles to match the user's groups.

    Roles that a person granted are left alone. The cluster is needed only if something changes.
    """
    with named_lock():
        user.refresh_from_db()
        lost = dict.fromkeys(path for path in user.group_roles if path not in desired)
        # Gains come first, so that moving between groups ends no token. But staff hold no role
        # in an organization, so a move to or from the staff starts with its losses.
        losses_first = user.staff_role or STAFF_ROLE_PATH in desired
        changes = {**lost, **desired} if losses_first else {**desired, **lost}
        for path, role in changes.items():
            current = _current_role(user, path)
            if current == role or (current and path not in user.group_roles):
                continue
            # The last provider or admin stays, and the audit record says why.
            with suppress(RefusedError):
                if _apply_role(origin, user, path, role) and role:
                    user.group_roles[path] = role
                    user.save(update_fields=["group_roles"])
        if stale := [path for path in user.group_roles if not _current_role(user, path)]:
            user.group_roles = {k: v for k, v in user.group_roles.items() if k not in stale}
            user.save(update_fields=["group_roles"])


def _current_role(user: User, path: str) -> str | None:
    if path == STAFF_ROLE_PATH:
        return user.staff_role or None
    if "/" not in path:
        return Role.ADMIN if user.administered_organizations.filter(slug=path).exists() else None
    memberships = user.memberships.filter(project=find_project_by_path(path))
    return memberships.values_list("role", flat=True).first()


def _apply_role(origin: AuditOrigin, user: User, path: str, role: str | None) -> bool:
    """Applies the role, or returns False if the organization or project does not exist."""
    if path == STAFF_ROLE_PATH:
        roles.apply_staff_role(origin, user, StaffRole(role) if role else None)
    elif organization := Organization.objects.filter(slug=path).first():
        roles.apply_admin_role(origin, user, organization, admin=bool(role))
    elif project := find_project_by_path(path):
        roles.apply_project_role(origin, user, project, Role(role) if role else None)
    else:
        return False
    return True
