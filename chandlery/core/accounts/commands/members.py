"""Changes the roles of an organization's members, and removes members."""

from collections.abc import Mapping

from chandlery.core.accounts.actor import Actor
from chandlery.core.accounts.commands.guard import (
    AccountReason,
    ActorOrOrigin,
    form_refusal,
    lock_and_authorize,
)
from chandlery.core.accounts.commands.roles import (
    apply_admin_role,
    apply_project_role,
    check_admin_removable,
    check_not_last_admin,
)
from chandlery.core.accounts.models import Organization, Project, Role, User
from chandlery.core.accounts.policy import Action, forbid_token
from chandlery.core.accounts.queries import organization_users
from chandlery.core.audit.record import AuditOrigin, audit_action
from chandlery.core.db.locks import named_lock


def set_roles(
    by: ActorOrOrigin,
    organization: Organization,
    user: User,
    roles: Mapping[Project, Role | None],
    *,
    admin: bool | None = None,
) -> None:
    """Sets the given project roles and admin status. Other roles are left unchanged."""
    slug = organization.slug
    with lock_and_authorize(by, Action.GOVERN, organization) as origin:
        if isinstance(by, Actor) and not organization_users(organization).contains(user):
            with audit_action(origin, "member.set-role", name=user.email, organization=slug):
                message = f"{user} has left {organization}. Invite them."
                raise form_refusal(AccountReason.NOT_INVITED, message)
        # An open invitation, accepted later, would override the roles set now.
        invitations = organization.invitations.filter(email=user.email)
        projects = organization.projects.filter(pk__in=[project.pk for project in roles])

        def set_project_roles(*, gained: bool) -> None:
            for project in projects:
                if bool(roles[project]) == gained:
                    apply_project_role(origin, user, project, roles[project])
                    invitations.filter(project=project).delete()

        if admin is False:
            check_admin_removable(origin, user, organization)
        # Gains come first: someone who is left without a role for a moment loses their tokens.
        set_project_roles(gained=True)
        if admin is not None:
            apply_admin_role(origin, user, organization, admin=admin)
            invitations.filter(project=None).delete()
        set_project_roles(gained=False)


def remove_member(actor: Actor, organization: Organization, user: User) -> None:
    with lock_and_authorize(actor, Action.GOVERN, organization) as origin:
        _remove_from_organization(origin, organization, user)


def leave(actor: Actor, organization: Organization) -> None:
    forbid_token(actor)
    with named_lock():
        _remove_from_organization(actor.origin, organization, actor.user)


def _remove_from_organization(origin: AuditOrigin, organization: Organization, user: User) -> None:
    action, slug = "organization.remove-member", organization.slug
    with audit_action(origin, action, name=user.email, organization=slug) as entry:
        memberships = list(user.memberships.filter(project__organization=organization))
        admin = organization.admins.contains(user)
        roles = {membership.project.namespace: membership.role for membership in memberships}
        entry.record_change({"admin": admin, "roles": roles}, {"admin": False, "roles": {}})
        check_not_last_admin(user, organization)
        for membership in memberships:
            apply_project_role(origin, user, membership.project, None)
        if admin:
            apply_admin_role(origin, user, organization, admin=False)
        organization.invitations.filter(email=user.email).delete()
