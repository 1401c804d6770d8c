"""Decides who may do what, for commands, lists and buttons. The API server then checks again."""

from collections.abc import Iterable
from enum import StrEnum

from django.core.exceptions import PermissionDenied
from django.http import Http404
from django.shortcuts import get_object_or_404

from chandlery.core.accounts.actor import Actor
from chandlery.core.accounts.models import Organization, Project, Role, StaffRole, TokenScope
from chandlery.core.audit.models import AuditEvent


class Action(StrEnum):
    VIEW = "view"
    CONNECT = "connect"
    """See a service's connection details, without its credentials."""
    REVEAL = "reveal"
    """Read passwords and other credentials."""
    MANAGE = "manage"
    """Create, change and delete services and webhooks."""
    READ_LOGS = "read-logs"
    RESCHEDULE = "reschedule"
    """Change a credential rotation policy."""
    PURGE = "purge"
    """Remove what a deleted service left behind."""
    OPERATE = "operate"
    """Request operations, and comment on them."""
    OVERSEE = "oversee"
    """Open the staff pages, which cover every tenant."""
    DECIDE = "decide"
    """Approve, reject and schedule operations, and declare change freezes."""
    ADOPT = "adopt"
    """Move a service to another plan revision, or clear Frozen."""
    AUDIT = "audit"
    """Read the audit record."""
    ADMINISTER = "administer"
    """Manage the installation: organizations, limits, staff, shared brokers and deliveries."""
    SEE_PEOPLE = "see-people"
    """See an organization's members, projects and settings."""
    ARRANGE = "arrange"
    """Create projects, and rename them or their organization."""
    GOVERN = "govern"
    """Invite and remove an organization's members, set their roles, and delete projects."""
    KEEP_TOKENS = "keep-tokens"
    """List, create and revoke a project's API tokens."""
    KEEP_BROKERS = "keep-brokers"
    """Register, change and remove a project's own brokers."""
    KEEP_REGISTRIES = "keep-registries"
    """Change a project's tenant registries and templates."""


_READ_ACTIONS = {Action.VIEW, Action.CONNECT}
_PROJECT_MANAGER_ACTIONS = _READ_ACTIONS | {Action.REVEAL, Action.RESCHEDULE}
_DEVELOPER_ACTIONS = _PROJECT_MANAGER_ACTIONS | {Action.MANAGE, Action.OPERATE, Action.READ_LOGS}
_ACTIONS_BY_ROLE: dict[str, set[Action]] = {
    Role.ADMIN: _DEVELOPER_ACTIONS
    | {Action.PURGE, Action.KEEP_TOKENS, Action.KEEP_BROKERS, Action.KEEP_REGISTRIES},
    Role.DEVELOPER: _DEVELOPER_ACTIONS,
    Role.PROJECT_MANAGER: _PROJECT_MANAGER_ACTIONS,
    Role.USER: _READ_ACTIONS,
    StaffRole.PROVIDER: {
        Action.VIEW,
        Action.OVERSEE,
        Action.OPERATE,
        Action.DECIDE,
        Action.ADOPT,
        Action.AUDIT,
        Action.ADMINISTER,
        Action.SEE_PEOPLE,
        Action.ARRANGE,
    },
    StaffRole.SUPPORT: {Action.VIEW, Action.OVERSEE, Action.AUDIT, Action.SEE_PEOPLE},
}
_ORGANIZATION_ADMIN_ACTIONS = {
    Action.VIEW,
    Action.AUDIT,
    Action.SEE_PEOPLE,
    Action.ARRANGE,
    Action.GOVERN,
}
# No token can perform an action that is in no scope, such as managing people or tokens.
_ACTIONS_BY_SCOPE: dict[str, set[Action]] = {
    TokenScope.READ: _READ_ACTIONS | {Action.OVERSEE, Action.AUDIT},
    TokenScope.WRITE: {
        Action.MANAGE,
        Action.OPERATE,
        Action.RESCHEDULE,
        Action.PURGE,
        Action.ADOPT,
    },
    TokenScope.CREDENTIALS: {Action.REVEAL, Action.READ_LOGS},
    TokenScope.APPROVE: {Action.DECIDE},
}
_CONSOLE_ONLY_MESSAGE = "No token can do this. Sign in to the console."
_DENIAL_MESSAGES = {
    Action.CONNECT: "Connection details are for the project's members.",
    Action.REVEAL: "Only admins, developers and project managers can read credentials.",
    Action.MANAGE: "Only admins and developers can manage services and webhooks.",
    Action.READ_LOGS: "Logs can hold a project's data, so only admins and developers read them.",
    Action.RESCHEDULE: "Only admins, developers and project managers can change a rotation policy.",
    Action.PURGE: "Only the project's admins can remove what a deleted service has left.",
    Action.OPERATE: "Only admins, developers and providers can request or comment on operations.",
    Action.OVERSEE: "This is for providers and support.",
    Action.ADOPT: "Only providers can move a service to another revision, or clear Frozen.",
    Action.AUDIT: "Only the organization's admins can read its audit record.",
    Action.DECIDE: "Only providers can decide or schedule operations, and declare change freezes.",
    Action.ADMINISTER: (
        "Only providers can manage organizations, limits, people, brokers and deliveries."
    ),
    Action.SEE_PEOPLE: "This page is for the organization's admins.",
    Action.ARRANGE: "Only the organization's admins and providers can create projects or rename.",
    Action.GOVERN: "Only the organization's admins can invite, give roles or delete projects.",
    Action.KEEP_TOKENS: "Only the project's admins can see, make and revoke its tokens.",
    Action.KEEP_BROKERS: "Only the project's admins can register, change and remove its brokers.",
    Action.KEEP_REGISTRIES: "Only the project's admins can change its registries and templates.",
}


def allowed_actions(actor: Actor, namespace: str = "") -> set[Action]:
    return _limit_to_token_scopes(actor, _role_actions(actor, namespace))


def _role_actions(actor: Actor, namespace: str = "") -> set[Action]:
    membership = actor.memberships.get(namespace) if namespace else None
    in_project = _ACTIONS_BY_ROLE[membership.role] if membership else set()
    return in_project | _ACTIONS_BY_ROLE.get(actor.user.staff_role, set())


def _limit_to_token_scopes(actor: Actor, granted: set[Action]) -> set[Action]:
    if actor.token is None:
        return granted
    return granted & {action for scope in actor.token.scopes for action in _ACTIONS_BY_SCOPE[scope]}


def _permission_denied(action: Action, granted: set[Action]) -> PermissionDenied:
    if action not in granted:
        return PermissionDenied(_DENIAL_MESSAGES[action])
    scope = next((scope for scope, actions in _ACTIONS_BY_SCOPE.items() if action in actions), None)
    return PermissionDenied(
        f"This token lacks the scope “{scope}”." if scope else _CONSOLE_ONLY_MESSAGE
    )


def scopes_for_roles(roles: Iterable[str]) -> list[TokenScope]:
    """Returns the scopes that would let a token with these roles do something."""
    granted = {Action.VIEW}.union(*(_ACTIONS_BY_ROLE.get(role, ()) for role in roles))
    return [scope for scope in TokenScope if granted & _ACTIONS_BY_SCOPE[scope]]


def forbid_token(actor: Actor) -> None:
    """Refuses and audits a token's attempt at something that needs a console session."""
    if actor.token:
        event = actor.origin.build_event("access.account", "", actor.user.email)
        event.outcome = AuditEvent.Outcome.REFUSED
        event.save()
        raise PermissionDenied(_CONSOLE_ONLY_MESSAGE)


def authorize(actor: Actor, action: Action, namespace: str = "", name: str = "") -> None:
    """Audits and refuses a forbidden action: 404 for another tenant's project, otherwise 403."""
    # A staff role needs no query, and polls ask often.
    if action in allowed_actions(actor) or action in (rights := allowed_actions(actor, namespace)):
        return
    event = actor.origin.build_event(f"access.{action}", namespace[:63], name[:253])
    event.outcome = AuditEvent.Outcome.REFUSED
    event.save()
    if namespace and Action.VIEW not in rights:
        raise Http404
    raise _permission_denied(action, _role_actions(actor, namespace))


def access_project(actor: Actor, namespace: str, action: Action = Action.VIEW) -> Project:
    authorize(actor, action, namespace)
    if membership := actor.memberships.get(namespace):
        return membership.project
    project = Project.objects.select_related("organization").filter(namespace=namespace).first()
    if project is None:
        raise Http404
    return project


def allowed_organization_actions(actor: Actor, slug: str) -> set[Action]:
    """Returns what the actor may do in an organization itself, not in one of its projects."""
    return _limit_to_token_scopes(actor, _organization_role_actions(actor, slug))


def _organization_role_actions(actor: Actor, slug: str) -> set[Action]:
    member = any(row.project.organization.slug == slug for row in actor.memberships.values())
    as_admin = _ORGANIZATION_ADMIN_ACTIONS if slug in actor.administered_organizations else set()
    return as_admin | ({Action.VIEW} if member else set()) | _role_actions(actor)


def access_organization(actor: Actor, slug: str, action: Action) -> Organization:
    rights = allowed_organization_actions(actor, slug)
    if action in rights:
        return get_object_or_404(Organization, slug=slug)
    event = actor.origin.build_event(f"access.{action}", "", slug[:63])
    event.organization, event.outcome = slug[:63], AuditEvent.Outcome.REFUSED
    event.save()
    if Action.VIEW not in rights:
        raise Http404
    raise _permission_denied(action, _organization_role_actions(actor, slug))


def required_invite_action(organization: Organization) -> Action:
    """Returns the action needed to invite. Providers may only invite the first admin.

    A deactivated admin counts, or a provider could deactivate one to invite their own.
    """
    return Action.GOVERN if organization.admins.exists() else Action.ADMINISTER
