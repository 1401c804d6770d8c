"""Validates a service's users and credential policies, and picks a binding's defaults."""

from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta

from chandlery.contract.errors import Problem
from chandlery.contract.kinds import (
    ManagedService,
    ServiceBinding,
    ServiceCredentialPolicy,
    ServiceUser,
)
from chandlery.contract.kinds.blueprint import Blueprint
from chandlery.contract.kinds.common import OperationType
from chandlery.contract.quantities import format_count
from chandlery.contract.reasons import Reason
from chandlery.contract.rules.operations import (
    DELETING_PROBLEM,
    entitlement_problem,
    identity_problem,
)
from chandlery.contract.rules.parameters import schema_problems

MAX_USERS = 50
MAX_EXISTING_USERS = 14
_FIRST_ROTATION_RETRY_DELAY = timedelta(minutes=1)


def service_ref_problem(
    name: str, uid: str | None, service: ManagedService | None
) -> Problem | None:
    """Returns why an object that names a service, and perhaps its UID, cannot have it."""
    deleting = DELETING_PROBLEM if service and service.deleting else None
    return identity_problem(name, uid, service) or deleting


def user_problems(
    user: ServiceUser, service: ManagedService, blueprint: Blueprint, older: Sequence[ServiceUser]
) -> Iterator[Problem]:
    name = user.spec.username
    if blueprint.usernames is None:
        message = f"{blueprint.title} has no additional logins."
        yield Problem(Reason.OPERATION_NOT_SUPPORTED, message)
        return
    schema = {"properties": {"username": blueprint.usernames}}
    for problem in schema_problems(schema, {"username": name}, Reason.PARAMETER_SCHEMA_REJECTED):
        yield Problem(problem.reason, problem.message, "username")
    others = {login.username for login in service.status.credentials if login.role != user.role}
    if name in others | {other.spec.username for other in older}:
        yield Problem(Reason.NAME_TAKEN, f"The service already has a login {name}.", "username")
    if len(older) >= MAX_USERS:
        yield Problem(Reason.PLAN_LIMIT_EXCEEDED, f"A service has at most {MAX_USERS} users.")


def policy_problems(
    policy: ServiceCredentialPolicy,
    service: ManagedService,
    blueprint: Blueprint,
    older: Sequence[ServiceCredentialPolicy],
) -> Iterator[Problem]:
    """Yields the problems of a policy on a running service.

    What only the engine knows about a login is checked at each rotation instead.
    """
    pins, logins = service.status.pins, service.status.credentials
    existing = policy.spec.existing_user
    assert pins is not None
    rotation = OperationType.ROTATE_CREDENTIALS
    if entitlement_problem(rotation, pins.plan) or not blueprint.operation(rotation):
        yield Problem(Reason.ROTATION_NOT_ENTITLED, "The service's plan allows no rotation.")
    if existing is None:
        if policy.role not in (roles := [login.role for login in logins if not login.user_defined]):
            message = f"This service has no role {policy.role}. Choose {' or '.join(roles)}."
            yield Problem(Reason.CREDENTIAL_ROLE_UNAVAILABLE, message, "role")
    elif not (pins.plan.credentials.allow_existing_users and blueprint.existing_users):
        yield Problem(Reason.EXISTING_USER_NOT_ENTITLED, "The plan does not manage existing users.")
    elif existing.username in blueprint.reserved_logins or any(
        login.username == existing.username and login.database is None for login in logins
    ):
        message = f"{existing.username} is not a login that you created."
        yield Problem(Reason.INVALID_CREDENTIAL_TARGET, message, "existingUser.username")
    for rival in (other for other in older if other.target == policy.target):
        message = f"The policy {rival.name} already rotates the {policy.target}."
        yield Problem(Reason.CREDENTIAL_POLICY_CONFLICT, message)
    if existing and sum(bool(other.spec.existing_user) for other in older) >= MAX_EXISTING_USERS:
        message = f"A service has at most {MAX_EXISTING_USERS} policies for existing users."
        yield Problem(Reason.CREDENTIAL_ROLE_UNAVAILABLE, message)


def next_rotation(policy: ServiceCredentialPolicy) -> datetime:
    """Returns when the next rotation is due. Several missed intervals cause only one."""
    status, interval = policy.status, timedelta(seconds=policy.spec.rotation_interval_seconds)
    if policy.spec.existing_user and status.last_rotation_at is None:
        last = status.last_attempt_at
        # Every failure notifies people, so retries of a mistyped name back off.
        pause = min(
            _FIRST_ROTATION_RETRY_DELAY * 4 ** min(max(status.sequence - 1, 0), 10), interval
        )
        return last + pause if last else policy.created_at
    return (status.last_attempt_at or policy.created_at) + interval


def format_interval(seconds: int) -> str:
    units = ((86400, "day"), (3600, "hour"), (60, "minute"), (1, "second"))
    return next(format_count(seconds // size, word) for size, word in units if not seconds % size)


def default_secret_name(
    service: ManagedService, oldest_first: Sequence[ServiceBinding]
) -> str | None:
    """Returns the service's default Secret: the oldest of its first login without transforms."""
    roles = [login.role for login in service.status.credentials[:1]]
    plain = [
        binding
        for binding in oldest_first
        if binding.delivered
        and binding.service_uid == service.uid
        and not (binding.deleting or binding.spec.secret_transforms)
        and (not roles or binding.spec.role in roles)
    ]
    # Another endpoint may take no writes, so the default one is preferred.
    plain.sort(
        key=lambda b: binding_endpoint_name(b, service) != service.default_endpoint(b.spec.role)
    )
    secret = plain[0].status.secret_ref if plain else None
    return secret.name if secret else None


def binding_endpoint_name(binding: ServiceBinding, service: ManagedService) -> str:
    return binding.spec.delivery.endpoint_name or service.default_endpoint(binding.spec.role)
