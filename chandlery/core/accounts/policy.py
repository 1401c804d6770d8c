"""Who may do what. Commands, lists and buttons all ask here; the API server then checks again."""

from collections.abc import Iterable
from enum import StrEnum

from django.core.exceptions import PermissionDenied
from django.http import Http404
from django.shortcuts import get_object_or_404

from chandlery.core.accounts.actor import Actor
from chandlery.core.accounts.models import Organization, Project, Role, Scope, StaffRole
from chandlery.core.audit.models import Event


class Action(StrEnum):
    VIEW = "view"
    CONNECT = "connect"
    REVEAL = "reveal"
    MANAGE = "manage"
    READ_LOGS = "read-logs"
    RESCHEDULE = "reschedule"
    PURGE = "purge"
    OPERATE = "operate"
    OVERSEE = "oversee"
    DECIDE = "decide"
    ADOPT = "adopt"
    AUDIT = "audit"
    ADMINISTER = "administer"
    SEE_PEOPLE = "see-people"
    ARRANGE = "arrange"
    GOVERN = "govern"
    KEEP_TOKENS = "keep-tokens"
    KEEP_BROKERS = "keep-brokers"
    KEEP_REGISTRIES = "keep-registries"


_READING = {Action.VIEW, Action.CONNECT}
_TRUSTED = _READING | {Action.REVEAL, Action.RESCHEDULE}
_WRITING = _TRUSTED | {Action.MANAGE, Action.OPERATE, Action.READ_LOGS}
_ALLOWED: dict[str, set[Action]] = {
    Role.ADMIN: _WRITING
    | {Action.PURGE, Action.KEEP_TOKENS, Action.KEEP_BROKERS, Action.KEEP_REGISTRIES},
    Role.DEVELOPER: _WRITING,
    Role.PROJECT_MANAGER: _TRUSTED,
    Role.USER: _READING,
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
_OF_ORGANIZATION_ADMINS = {
    Action.VIEW,
    Action.AUDIT,
    Action.SEE_PEOPLE,
    Action.ARRANGE,
    Action.GOVERN,
}
# What is in no scope, such as managing people or tokens, no token can do.
_SCOPES: dict[str, set[Action]] = {
    Scope.READ: _READING | {Action.OVERSEE, Action.AUDIT},
    Scope.WRITE: {Action.MANAGE, Action.OPERATE, Action.RESCHEDULE, Action.PURGE, Action.ADOPT},
    Scope.CREDENTIALS: {Action.REVEAL, Action.READ_LOGS},
    Scope.APPROVE: {Action.DECIDE},
}
_NOT_BY_TOKEN = "No token can do this. Sign in to the console."  # noqa: S105
_REFUSALS = {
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


def allowed(actor: Actor, namespace: str = "") -> set[Action]:
    return _within_scopes(actor, _held(actor, namespace))


def _held(actor: Actor, namespace: str = "") -> set[Action]:
    membership = actor.memberships.get(namespace) if namespace else None
    in_project = _ALLOWED[membership.role] if membership else set()
    return in_project | _ALLOWED.get(actor.user.staff_role, set())


def _within_scopes(actor: Actor, held: set[Action]) -> set[Action]:
    if actor.token is None:
        return held
    return held & {action for scope in actor.token.scopes for action in _SCOPES[scope]}


def _refusal(action: Action, held: set[Action]) -> PermissionDenied:
    if action not in held:
        return PermissionDenied(_REFUSALS[action])
    scope = next((scope for scope, actions in _SCOPES.items() if action in actions), None)
    return PermissionDenied(f"This token lacks the scope “{scope}”." if scope else _NOT_BY_TOKEN)


def scopes_open_to(roles: Iterable[str]) -> list[Scope]:
    """Those that would let a token with these roles do something."""
    held = {Action.VIEW}.union(*(_ALLOWED.get(role, ()) for role in roles))
    return [scope for scope in Scope if held & _SCOPES[scope]]


def in_person(actor: Actor) -> None:
    """For what everyone may do to their own account."""
    if actor.token:
        event = actor.origin.build_event("access.account", "", actor.user.email)
        event.outcome = Event.Outcome.REFUSED
        event.save()
        raise PermissionDenied(_NOT_BY_TOKEN)


def authorize(actor: Actor, action: Action, namespace: str = "", name: str = "") -> None:
    """Another tenant's project does not exist; a visible but forbidden action is refused."""
    # A staff role needs no query, and polls ask often.
    if action in allowed(actor) or action in (rights := allowed(actor, namespace)):
        return
    event = actor.origin.build_event(f"access.{action}", namespace[:63], name[:253])
    event.outcome = Event.Outcome.REFUSED
    event.save()
    if namespace and Action.VIEW not in rights:
        raise Http404
    raise _refusal(action, _held(actor, namespace))


def access_project(actor: Actor, namespace: str, action: Action = Action.VIEW) -> Project:
    authorize(actor, action, namespace)
    if membership := actor.memberships.get(namespace):
        return membership.project
    project = Project.objects.select_related("organization").filter(namespace=namespace).first()
    if project is None:
        raise Http404
    return project


def allowed_in(actor: Actor, slug: str) -> set[Action]:
    """In an organization as a whole, rather than in one of its projects."""
    return _within_scopes(actor, _held_in(actor, slug))


def _held_in(actor: Actor, slug: str) -> set[Action]:
    member = any(each.project.organization.slug == slug for each in actor.memberships.values())
    own = _OF_ORGANIZATION_ADMINS if slug in actor.administered_organizations else set()
    return own | ({Action.VIEW} if member else set()) | _held(actor)


def access_organization(actor: Actor, slug: str, action: Action) -> Organization:
    rights = allowed_in(actor, slug)
    if action in rights:
        return get_object_or_404(Organization, slug=slug)
    event = actor.origin.build_event(f"access.{action}", "", slug[:63])
    event.organization, event.outcome = slug[:63], Event.Outcome.REFUSED
    event.save()
    if Action.VIEW not in rights:
        raise Http404
    raise _refusal(action, _held_in(actor, slug))


def to_invite(organization: Organization) -> Action:
    """Providers find an organization its first admin, and then have no say in who gets in.

    A deactivated admin counts, or a provider could make room for an admin of their own.
    """
    return Action.GOVERN if organization.admins.exists() else Action.ADMINISTER
