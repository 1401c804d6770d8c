"""Which further logins a service may have, and which credential policies."""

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
        yield Problem(Reason.OPERATION_NOT_SUPPORTED, f"{blueprint.title} has no further logins.")
        return
    schema = {"properties": {"username": blueprint.usernames}}
    for each in schema_problems(schema, {"username": name}, Reason.PARAMETER_SCHEMA_REJECTED):
        yield Problem(each.reason, each.message, "username")
    others = {each.username for each in service.status.credentials if each.role != user.role}
    if name in others | {each.spec.username for each in older}:
        yield Problem(Reason.NAME_TAKEN, f"The service already has a login {name}.", "username")
    if len(older) >= MAX_USERS:
        yield Problem(Reason.PLAN_LIMIT_EXCEEDED, f"A service has at most {MAX_USERS} users.")


def policy_problems(
    policy: ServiceCredentialPolicy,
    service: ManagedService,
    blueprint: Blueprint,
    older: Sequence[ServiceCredentialPolicy],
) -> Iterator[Problem]:
    """The service has started. What only its engine knows of a login is judged at each rotation."""
    pins, logins, existing = (
        service.status.pins,
        service.status.credentials,
        policy.spec.existing_user,
    )
    assert pins is not None
    rotation = OperationType.ROTATE_CREDENTIALS
    if entitlement_problem(rotation, pins.plan) or not blueprint.operation(rotation):
        yield Problem(Reason.ROTATION_NOT_ENTITLED, "The service's plan allows no rotation.")
    if existing is None:
        if policy.role not in (roles := [each.role for each in logins if not each.user_defined]):
            message = f"This service has no role {policy.role}. Choose {' or '.join(roles)}."
            yield Problem(Reason.CREDENTIAL_ROLE_UNAVAILABLE, message, "role")
    elif not (pins.plan.credentials.allow_existing_users and blueprint.existing_users):
        yield Problem(Reason.EXISTING_USER_NOT_ENTITLED, "The plan does not manage existing users.")
    elif existing.username in blueprint.reserved_logins or any(
        each.username == existing.username and each.database is None for each in logins
    ):
        message = f"{existing.username} is not a login of your own making."
        yield Problem(Reason.INVALID_CREDENTIAL_TARGET, message, "existingUser.username")
    for rival in (each for each in older if each.target == policy.target):
        message = f"The policy {rival.name} already rotates the {policy.target}."
        yield Problem(Reason.CREDENTIAL_POLICY_CONFLICT, message)
    if existing and sum(bool(each.spec.existing_user) for each in older) >= MAX_EXISTING_USERS:
        message = f"A service has at most {MAX_EXISTING_USERS} policies for existing users."
        yield Problem(Reason.CREDENTIAL_ROLE_UNAVAILABLE, message)


def next_rotation(policy: ServiceCredentialPolicy) -> datetime:
    """However many intervals were missed, one rotation is due."""
    status, interval = policy.status, timedelta(seconds=policy.spec.rotation_interval_seconds)
    if policy.spec.existing_user and status.last_rotation_at is None:
        last = status.last_attempt_at
        # Each failure is told to people, so a mistyped name is tried ever less often.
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
    """The Secret that stands for the whole service: its first login, with every usual key."""
    roles = [each.role for each in service.status.credentials[:1]]
    plain = [
        each
        for each in oldest_first
        if each.delivered
        and each.service_uid == service.uid
        and not (each.deleting or each.spec.secret_transforms)
        and (not roles or each.spec.role in roles)
    ]
    # Another endpoint may take no writes, so it serves only for want of the usual one.
    plain.sort(
        key=lambda b: binding_endpoint_name(b, service) != service.default_endpoint(b.spec.role)
    )
    secret = plain[0].status.secret_ref if plain else None
    return secret.name if secret else None


def binding_endpoint_name(binding: ServiceBinding, service: ManagedService) -> str:
    return binding.spec.delivery.endpoint_name or service.default_endpoint(binding.spec.role)
