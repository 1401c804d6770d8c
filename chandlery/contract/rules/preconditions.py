"""Checks what each type of operation requires of its parameters and of its service's state."""

from collections.abc import Callable, Iterator

from chandlery.contract.errors import Problem
from chandlery.contract.kinds import ManagedService
from chandlery.contract.kinds.common import OperationType as Type
from chandlery.contract.kinds.plan import PlanSpec
from chandlery.contract.kinds.service_status import (
    EffectiveConfiguration,
    Member,
    ServiceCondition,
    ServicePhase,
)
from chandlery.contract.meta import Json
from chandlery.contract.names import EXISTING_ROLE_PREFIX
from chandlery.contract.quantities import QuantityError, format_bytes
from chandlery.contract.reasons import Reason
from chandlery.contract.rules import engine_settings
from chandlery.contract.rules.bounds import CPU, INSTANCES, MEMORY, STORAGE, get_size_ranges
from chandlery.contract.rules.entitlements import backup_policy
from chandlery.contract.rules.plans import image_release, version_key, version_series
from chandlery.contract.rules.remedies import REMEDY_OPERATIONS, member_failure

TARGET_PARAMETER, IMAGE_PARAMETER = "targetInstance", "imageName"
ROLE_PARAMETER, RESYNC_PARAMETER = "role", "resyncRootUID"
RELEASE_PARAMETER, MEMBER_PARAMETER = "version", "member"
# From the name of a parameter to the size that it gives.
SIZE_PARAMETERS = {"instances": INSTANCES, "cpu": CPU, "memory": MEMORY, "size": STORAGE}
_NO_BACKUPS = Problem(Reason.BACKUP_NOT_CONFIGURED, "Backups are off for this service or its plan.")
_MOVES_PRIMARY = (Type.SWITCHOVER, Type.FAILOVER)
_UPGRADES = (Type.MINOR_UPGRADE, Type.MAJOR_UPGRADE)
# These need only the primary, and may be most wanted when the rest is in trouble.
_NEED_ONLY_A_PRIMARY = (Type.BACKUP, Type.ROTATE_CREDENTIALS)


def _plan_and_configuration(service: ManagedService) -> tuple[PlanSpec, EffectiveConfiguration]:
    assert service.status.pins is not None
    assert service.status.effective_configuration is not None
    return service.status.pins.plan, service.status.effective_configuration


def _has_rolling_series(service: ManagedService) -> bool:
    return bool(service.status.pins and service.status.pins.rolling_lines)


def _series(service: ManagedService, version: str) -> str:
    return version_series(version, _has_rolling_series(service))


def requested_release(parameters: Json) -> str | None:
    """Returns the release that an upgrade asks for, by image or, in some families, directly."""
    image = parameters.get(IMAGE_PARAMETER)
    if RELEASE_PARAMETER in parameters:
        image = f":{parameters[RELEASE_PARAMETER]}"
    return image_release(str(image)[:300])


def plan_support_problem(type_: Type, plan: PlanSpec) -> Problem | None:
    """Returns why no service of this plan could ever run this type of operation."""
    bounds = get_size_ranges(plan)
    members = bounds.get(INSTANCES.key)
    if type_ in (Type.BACKUP, Type.RESTORE_IN_PLACE) and not plan.backup.enabled:
        return _NO_BACKUPS
    if type_ is Type.SCALE and (members is None or members.fixed):
        size = members.maximum_display if members else "its shards"
        return Problem(Reason.PLAN_LIMIT_EXCEEDED, f"This plan is fixed at {size}.")
    if type_ is Type.RESIZE and bounds[CPU.key].fixed and bounds[MEMORY.key].fixed:
        return Problem(Reason.PLAN_LIMIT_EXCEEDED, "This plan's CPU and memory are fixed.")
    has_replica = plan.topology.ha and (members is None or members.maximum > 1)
    if type_ in _MOVES_PRIMARY and not has_replica:
        return Problem(Reason.NO_REPLICA, "This plan has no replica that can take over.")
    if type_ in _UPGRADES and not plan.allowed_images:
        return Problem(Reason.IMAGE_NOT_ALLOWED, "The plan allows no other release.")
    return None


def configuration_problem(type_: Type, service: ManagedService) -> Problem | None:
    """Returns why the service's configuration rules out this type, whatever the parameters."""
    plan, current = _plan_and_configuration(service)
    if type_ is Type.BACKUP and not backup_policy(plan, current.parameters):
        return _NO_BACKUPS
    if type_ in (Type.HIBERNATE, Type.RESUME) and current.hibernated == (type_ is Type.HIBERNATE):
        state = "already" if current.hibernated else "not"
        return Problem(Reason.NO_CHANGE, f"{service.name} is {state} hibernated.")
    if type_ in _UPGRADES and not upgrade_targets(type_, service):
        series = _series(service, current.engine_version)
        kind = "major version" if type_ is Type.MAJOR_UPGRADE else f"release of {series}"
        return Problem(Reason.IMAGE_NOT_ALLOWED, f"The plan allows no newer {kind}.")
    return None


def upgrade_targets(type_: Type, service: ManagedService) -> dict[str, str]:
    """Returns the release of each image that the service could upgrade to, oldest first."""
    plan, current = _plan_and_configuration(service)
    running = current.engine_version
    releases = {image: image_release(image) or "0" for image in plan.allowed_images}
    return {
        image: release
        for image, release in sorted(releases.items(), key=lambda item: version_key(item[1]))
        if version_key(release) > version_key(running)
        and (_series(service, release) == _series(service, running))
        == (type_ is Type.MINOR_UPGRADE)
    }


def promotion_candidates(type_: Type, service: ManagedService) -> list[Member]:
    """Returns the replicas that could take over, the best first."""
    replicas = [member for member in service.status.topology.members if member.role != "primary"]
    if type_ is Type.FAILOVER:
        candidates = [member for member in replicas if member.ready or member.state == "connecting"]
    elif _plan_and_configuration(service)[0].topology.synchronous_standbys:
        candidates = [m for m in replicas if m.ready and m.role == "synchronous"]
    else:
        candidates = [member for member in replicas if member.ready]
    return sorted(candidates, key=_promotion_rank)


def _promotion_rank(member: Member) -> tuple[bool, bool, bool, int]:
    lag = member.lag_bytes
    return member.role != "synchronous", not member.ready, lag is None, lag or 0


def state_problem(type_: Type, service: ManagedService, parameters: Json) -> Problem | None:
    """Returns why the service's current state does not let the operation start."""
    status = service.status
    if type_ in (Type.RESUME, Type.RESTORE_TO_NEW):
        return None
    if service.hibernated:
        return Problem(Reason.CLUSTER_HIBERNATED, "The service is hibernated. Resume it first.")
    needed = (
        ServiceCondition.CONNECTIVITY_READY
        if type_ in _NEED_ONLY_A_PRIMARY
        else ServiceCondition.ENGINE_READY
    )
    # These are the remedies for an engine that is down.
    if type_ not in (Type.FAILOVER, Type.RESTORE_IN_PLACE) and not status.is_true(needed):
        busy = status.phase is ServicePhase.PROVISIONING
        # So are these, unless it is down only because another operation is restarting it.
        if type_ in REMEDY_OPERATIONS and (not busy or member_failure(service)):
            return None
        why = "Not yet." if busy else f"{service.name} is not healthy enough for this."
        message = f"{why} {service.status_message}"
        return Problem(Reason.CLUSTER_NOT_HEALTHY, message)
    backed_up = status.last_backup and status.is_true(ServiceCondition.BACKUP_READY)
    if type_ is Type.MAJOR_UPGRADE and not (backed_up or _has_rolling_series(service)):
        message = "A major upgrade needs a good backup, and backups that work. Back up first."
        return Problem(Reason.BACKUP_PREFLIGHT_FAILED, message)
    if type_ in _MOVES_PRIMARY:
        candidates = [member.name for member in promotion_candidates(type_, service)]
        if not candidates:
            return Problem(Reason.NO_REPLICA, "No replica can take over just now.")
        if parameters.get(TARGET_PARAMETER, candidates[0]) not in candidates:
            message = f"Only {' or '.join(candidates)} can take over."
            return Problem(Reason.NO_REPLICA, message, f"parameters.{TARGET_PARAMETER}")
    return None


def parameter_problems(type_: Type, parameters: Json, service: ManagedService) -> Iterator[Problem]:
    """Yields the type's own problems with `parameters`, which have passed their schema."""
    if validate := _VALIDATORS.get(type_):
        yield from validate(type_, parameters, service)


def _size_problems(type_: Type, parameters: Json, service: ManagedService) -> Iterator[Problem]:
    plan, current = _plan_and_configuration(service)
    bounds, unchanged = get_size_ranges(plan), []
    for key, value in parameters.items():
        dimension, field = SIZE_PARAMETERS[key], f"parameters.{key}"
        try:
            requested = int(value) if dimension is INSTANCES else dimension.parse(value)
        except QuantityError as error:
            yield Problem(Reason.INVALID_PARAMETERS, str(error), field)
            continue
        now, bound = dimension.parse(getattr(current, dimension.key)), bounds[dimension.key]
        if dimension is STORAGE and requested < now:
            message = (
                f"{service.name} has {format_bytes(now)} and disks cannot shrink."
                f" Choose more, up to {bound.maximum_display}."
            )
            yield Problem(Reason.INVALID_PARAMETERS, message, field)
        elif requested == now:
            unchanged.append(dimension.format(now))
        elif not bound.allows(requested):
            yield Problem(Reason.PLAN_LIMIT_EXCEEDED, bound.out_of_range_message(requested), field)
    if len(unchanged) == len(parameters):
        message = f"The service already has {' and '.join(unchanged)}. Choose another number."
        yield Problem(Reason.NO_CHANGE, message, f"parameters.{next(iter(parameters))}")


def _upgrade_problems(type_: Type, parameters: Json, service: ManagedService) -> Iterator[Problem]:
    (plan, current), release = _plan_and_configuration(service), requested_release(parameters) or ""
    running = current.engine_version
    allowed = [*filter(None, map(image_release, plan.allowed_images))]
    key = RELEASE_PARAMETER if RELEASE_PARAMETER in parameters else IMAGE_PARAMETER
    field = f"parameters.{key}"
    if release in upgrade_targets(type_, service).values():
        return
    if release == running:
        yield Problem(Reason.NO_CHANGE, f"{service.name} already runs {running}.", field)
    elif release not in allowed:
        message = f"The plan allows {', '.join(allowed) or 'no other release'}."
        yield Problem(Reason.IMAGE_NOT_ALLOWED, message, field)
    elif type_ is Type.MINOR_UPGRADE and _series(service, release) != _series(service, running):
        message = f"From {running} to {release} is not a minor upgrade."
        yield Problem(Reason.MAJOR_VERSION_CHANGE, message, field)
    else:
        newer = "major version" if type_ is Type.MAJOR_UPGRADE else "release"
        message = f"{service.name} runs {running}. Choose a newer {newer}."
        yield Problem(Reason.INVALID_PARAMETERS, message, field)


def _rotation_problems(type_: Type, parameters: Json, service: ManagedService) -> Iterator[Problem]:
    roles = [login.role for login in service.status.credentials]
    existing = parameters.get(ROLE_PARAMETER, "").startswith(EXISTING_ROLE_PREFIX)
    field = f"parameters.{ROLE_PARAMETER}"
    if existing and parameters[ROLE_PARAMETER] not in roles:
        yield Problem(Reason.PLAN_NOT_ENTITLED, "No policy has this role.", field)
    elif ROLE_PARAMETER in parameters and parameters[ROLE_PARAMETER] not in roles:
        yield Problem(Reason.INVALID_PARAMETERS, f"Choose {' or '.join(roles)}.", field)
    elif RESYNC_PARAMETER in parameters and not (
        existing and parameters[RESYNC_PARAMETER] == service.status.engine_details.get("engineUID")
    ):
        message = "Give it only for an existing user, and as the service's present engineUID."
        yield Problem(Reason.INVALID_PARAMETERS, message, f"parameters.{RESYNC_PARAMETER}")


def _settings_problems(type_: Type, parameters: Json, service: ManagedService) -> Iterator[Problem]:
    current = _plan_and_configuration(service)[1].settings
    reset = set(parameters.get(engine_settings.RESET_PARAMETER, []))
    if both := parameters.get(engine_settings.SET_PARAMETER, {}).keys() & reset:
        message = f"Set or reset {', '.join(sorted(both))}, not both."
        yield Problem(Reason.INVALID_PARAMETERS, message)
    elif engine_settings.apply_request(current, parameters) == current:
        yield Problem(Reason.NO_CHANGE, "No setting would change.")


def _custom_problems(type_: Type, parameters: Json, service: ManagedService) -> Iterator[Problem]:
    for key, options in parameter_choices(type_, service).items():
        if key in parameters and parameters[key] not in options:
            message = f"Choose {' or '.join(options)}."
            yield Problem(Reason.INVALID_PARAMETERS, message, f"parameters.{key}")


_VALIDATORS: dict[Type, Callable[[Type, Json, ManagedService], Iterator[Problem]]] = {
    **dict.fromkeys((Type.SCALE, Type.RESIZE, Type.EXPAND_STORAGE), _size_problems),
    **dict.fromkeys(_UPGRADES, _upgrade_problems),
    Type.ROTATE_CREDENTIALS: _rotation_problems,
    Type.UPDATE_PARAMETERS: _settings_problems,
    Type.CUSTOM: _custom_problems,
}


def parameter_choices(type_: Type, service: ManagedService) -> dict[str, dict[str, str]]:
    """Returns the values and labels of each parameter that has a fixed set of choices."""
    if type_ in _UPGRADES:
        images = dict(reversed(upgrade_targets(type_, service).items()))
        return {
            IMAGE_PARAMETER: images,
            RELEASE_PARAMETER: {release: release for release in images.values()},
        }
    if type_ in _MOVES_PRIMARY:
        named = {member.name: member.name for member in promotion_candidates(type_, service)}
        return {TARGET_PARAMETER: {"": "Whichever is furthest ahead", **named}}
    roles = {ROLE_PARAMETER: {login.role: login.title for login in service.status.credentials}}
    if type_ is Type.CUSTOM:
        members = {member.name: member.name for member in service.status.topology.members}
        return roles | {MEMBER_PARAMETER: members}
    return roles if type_ is Type.ROTATE_CREDENTIALS else {}
