"""An organization's people."""

from collections.abc import Mapping

from chandlery.core.accounts.actor import Actor
from chandlery.core.accounts.commands.guard import By, Rule, authorized, refused
from chandlery.core.accounts.commands.lock import one_at_a_time
from chandlery.core.accounts.commands.roles import (
    check_admin_may_go,
    check_not_last_admin,
    put_admin,
    put_project_role,
)
from chandlery.core.accounts.models import Organization, Project, Role, User
from chandlery.core.accounts.policy import Action, in_person
from chandlery.core.accounts.queries import people_of
from chandlery.core.audit.record import Origin, audited


def set_roles(
    by: By,
    organization: Organization,
    user: User,
    roles: Mapping[Project, Role | None],
    *,
    admin: bool | None = None,
) -> None:
    """What is not named stays."""
    with authorized(by, Action.GOVERN, organization) as origin:
        if isinstance(by, Actor) and not people_of(organization).contains(user):
            with audited(
                origin, "member.set-role", name=user.email, organization=organization.slug
            ):
                raise refused(Rule.NOT_INVITED, f"{user} has left {organization}. Invite them.")
        # Accepted later, one of these would overrule what is decided now.
        invitations = organization.invitations.filter(email=user.email)
        projects = organization.projects.filter(pk__in=[each.pk for each in roles])

        def set_project_roles(*, gained: bool) -> None:
            for project in (each for each in projects if bool(roles[each]) == gained):
                put_project_role(origin, user, project, roles[project])
                invitations.filter(project=project).delete()

        if admin is False:
            check_admin_may_go(origin, user, organization)
        # Gains come first: someone who is left without a role for a moment loses their tokens.
        set_project_roles(gained=True)
        if admin is not None:
            put_admin(origin, user, organization, admin=admin)
            invitations.filter(project=None).delete()
        set_project_roles(gained=False)


def remove_member(actor: Actor, organization: Organization, user: User) -> None:
    with authorized(actor, Action.GOVERN, organization) as origin:
        _remove(origin, organization, user)


def leave(actor: Actor, organization: Organization) -> None:
    in_person(actor)
    with one_at_a_time():
        _remove(actor.origin, organization, actor.user)


def _remove(origin: Origin, organization: Organization, user: User) -> None:
    with audited(
        origin, "organization.remove-member", name=user.email, organization=organization.slug
    ) as entry:
        held = list(user.memberships.filter(project__organization=organization))
        admin = organization.admins.contains(user)
        roles = {each.project.namespace: each.role for each in held}
        entry.record_change({"admin": admin, "roles": roles}, {"admin": False, "roles": {}})
        check_not_last_admin(user, organization)
        for membership in held:
            put_project_role(origin, user, membership.project, None)
        if admin:
            put_admin(origin, user, organization, admin=False)
        organization.invitations.filter(email=user.email).delete()
