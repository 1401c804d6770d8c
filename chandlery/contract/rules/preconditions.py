"""What each type of operation demands of its parameters, and of its service's state."""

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
from chandlery.contract.names import EXISTING_ROLE
from chandlery.contract.quantities import QuantityError, show_bytes
from chandlery.contract.reasons import Reason
from chandlery.contract.rules import settings
from chandlery.contract.rules.bounds import CPU, INSTANCES, MEMORY, STORAGE, bounds_of
from chandlery.contract.rules.entitlements import backup_policy
from chandlery.contract.rules.plans import line_of, order_of, release_of
from chandlery.contract.rules.remedies import REMEDIES, failure_of

TARGET, IMAGE, ROLE, RESYNC = "targetInstance", "imageName", "role", "resyncRootUID"
RELEASE, MEMBER = "version", "member"
# From the name of a parameter to the size that it gives.
SIZES = {"instances": INSTANCES, "cpu": CPU, "memory": MEMORY, "size": STORAGE}
_NO_BACKUPS = Problem(Reason.BACKUP_NOT_CONFIGURED, "Backups are off for this service or its plan.")
_MOVES_PRIMARY = (Type.SWITCHOVER, Type.FAILOVER)
_UPGRADES = (Type.MINOR_UPGRADE, Type.MAJOR_UPGRADE)
# These need only the primary, and may be most wanted when the rest is in trouble.
_NEED_ONLY_A_PRIMARY = (Type.BACKUP, Type.ROTATE_CREDENTIALS)


def _pinned(service: ManagedService) -> tuple[PlanSpec, EffectiveConfiguration]:
    assert service.status.pins is not None
    assert service.status.effective_configuration is not None
    return service.status.pins.plan, service.status.effective_configuration


def _rolling(service: ManagedService) -> bool:
    return bool(service.status.pins and service.status.pins.rolling_lines)


def _line(service: ManagedService, version: str) -> str:
    return line_of(version, _rolling(service))


def release_asked(parameters: Json) -> str | None:
    """An upgrade names an image, or in some families the release itself."""
    image = f":{parameters[RELEASE]}" if RELEASE in parameters else parameters.get(IMAGE)
    return release_of(str(image)[:300])


def never_possible(type_: Type, plan: PlanSpec) -> Problem | None:
    """Why no service of this plan could ever pass."""
    bounds = bounds_of(plan)
    members = bounds.get(INSTANCES.key)
    if type_ in (Type.BACKUP, Type.RESTORE_IN_PLACE) and not plan.backup.enabled:
        return _NO_BACKUPS
    if type_ is Type.SCALE and (members is None or members.fixed):
        shape = members.maximum_display if members else "its shards"
        return Problem(Reason.PLAN_LIMIT_EXCEEDED, f"This plan is fixed at {shape}.")
    if type_ is Type.RESIZE and bounds[CPU.key].fixed and bounds[MEMORY.key].fixed:
        return Problem(Reason.PLAN_LIMIT_EXCEEDED, "This plan's CPU and memory are fixed.")
    if type_ in _MOVES_PRIMARY and not (
        plan.topology.ha and (members is None or members.maximum > 1)
    ):
        return Problem(Reason.NO_REPLICA, "This plan has no replica that can take over.")
    if type_ in _UPGRADES and not plan.allowed_images:
        return Problem(Reason.IMAGE_NOT_ALLOWED, "The plan allows no other release.")
    return None


def pointless(type_: Type, service: ManagedService) -> Problem | None:
    """Why no parameters could pass, as the service is configured."""
    plan, current = _pinned(service)
    if type_ is Type.BACKUP and not backup_policy(plan, current.parameters):
        return _NO_BACKUPS
    if type_ in (Type.HIBERNATE, Type.RESUME) and current.hibernated == (type_ is Type.HIBERNATE):
        return Problem(
            Reason.NO_CHANGE, f"It is {'already' if current.hibernated else 'not'} hibernated."
        )
    if type_ in _UPGRADES and not upgrade_targets(type_, service):
        kind = (
            "major version"
            if type_ is Type.MAJOR_UPGRADE
            else f"release of {_line(service, current.engine_version)}"
        )
        return Problem(Reason.IMAGE_NOT_ALLOWED, f"The plan allows no newer {kind}.")
    return None


def upgrade_targets(type_: Type, service: ManagedService) -> dict[str, str]:
    """The release of each image that it could go to, oldest first."""
    plan, current = _pinned(service)
    running = current.engine_version
    releases = {image: release_of(image) or "0" for image in plan.allowed_images}
    return {
        image: release
        for image, release in sorted(releases.items(), key=lambda each: order_of(each[1]))
        if order_of(release) > order_of(running)
        and (_line(service, release) == _line(service, running)) == (type_ is Type.MINOR_UPGRADE)
    }


def successors(type_: Type, service: ManagedService) -> list[Member]:
    """The replicas that could take over, the best first."""
    replicas = [each for each in service.status.topology.members if each.role != "primary"]
    if type_ is Type.FAILOVER:
        able = [each for each in replicas if each.ready or each.state == "connecting"]
    elif _pinned(service)[0].topology.synchronous_standbys:
        able = [each for each in replicas if each.ready and each.role == "synchronous"]
    else:
        able = [each for each in replicas if each.ready]
    return sorted(able, key=_shortcomings)


def _shortcomings(member: Member) -> tuple[bool, bool, bool, int]:
    lag = member.lag_bytes
    return member.role != "synchronous", not member.ready, lag is None, lag or 0


def state_problem(type_: Type, service: ManagedService, parameters: Json) -> Problem | None:
    """Why it cannot start just now."""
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
        if type_ in REMEDIES and (not busy or failure_of(service)):
            return None
        why = "Not yet." if busy else f"{service.name} is not healthy enough for this."
        message = f"{why} {service.status_message}"
        return Problem(Reason.CLUSTER_NOT_HEALTHY, message)
    backed_up = status.last_backup and status.is_true(ServiceCondition.BACKUP_READY)
    if type_ is Type.MAJOR_UPGRADE and not (backed_up or _rolling(service)):
        message = "A major upgrade needs a good backup, and backups that work. Back up first."
        return Problem(Reason.BACKUP_PREFLIGHT_FAILED, message)
    if type_ in _MOVES_PRIMARY:
        able = [each.name for each in successors(type_, service)]
        if not able:
            return Problem(Reason.NO_REPLICA, "No replica can take over just now.")
        if parameters.get(TARGET, able[0]) not in able:
            return Problem(
                Reason.NO_REPLICA,
                f"Only {' or '.join(able)} can take over.",
                f"parameters.{TARGET}",
            )
    return None


def parameter_problems(type_: Type, parameters: Json, service: ManagedService) -> Iterator[Problem]:
    """`parameters` have passed the blueprint's schema."""
    if judge := _JUDGES.get(type_):
        yield from judge(type_, parameters, service)


def _of_sizes(type_: Type, parameters: Json, service: ManagedService) -> Iterator[Problem]:
    plan, current = _pinned(service)
    bounds, unchanged = bounds_of(plan), []
    for key, given in parameters.items():
        dimension, field = SIZES[key], f"parameters.{key}"
        try:
            wanted = int(given) if dimension is INSTANCES else dimension.parse(given)
        except QuantityError as error:
            yield Problem(Reason.INVALID_PARAMETERS, str(error), field)
            continue
        now, bound = dimension.parse(getattr(current, dimension.key)), bounds[dimension.key]
        if dimension is STORAGE and wanted < now:
            most = bound.maximum_display
            message = (
                f"It has {show_bytes(now)} and disks cannot shrink. Choose more, up to {most}."
            )
            yield Problem(Reason.INVALID_PARAMETERS, message, field)
        elif wanted == now:
            unchanged.append(dimension.format(now))
        elif not bound.allows(wanted):
            yield Problem(Reason.PLAN_LIMIT_EXCEEDED, bound.out_of_range_message(wanted), field)
    if len(unchanged) == len(parameters):
        message = f"The service already has {' and '.join(unchanged)}. Choose another number."
        yield Problem(Reason.NO_CHANGE, message, f"parameters.{next(iter(parameters))}")


def _of_upgrade(type_: Type, parameters: Json, service: ManagedService) -> Iterator[Problem]:
    (plan, current), release = _pinned(service), release_asked(parameters) or ""
    running, allowed = current.engine_version, [*filter(None, map(release_of, plan.allowed_images))]
    field = f"parameters.{RELEASE if RELEASE in parameters else IMAGE}"
    if release in upgrade_targets(type_, service).values():
        return
    if release == running:
        yield Problem(Reason.NO_CHANGE, f"It already runs {running}.", field)
    elif release not in allowed:
        message = f"The plan allows {', '.join(allowed) or 'no other release'}."
        yield Problem(Reason.IMAGE_NOT_ALLOWED, message, field)
    elif type_ is Type.MINOR_UPGRADE and _line(service, release) != _line(service, running):
        yield Problem(
            Reason.MAJOR_VERSION_CHANGE, f"From {running} to {release} is no minor upgrade.", field
        )
    else:
        newer = "major version" if type_ is Type.MAJOR_UPGRADE else "release"
        yield Problem(
            Reason.INVALID_PARAMETERS, f"It runs {running}. Choose a newer {newer}.", field
        )


def _of_rotation(type_: Type, parameters: Json, service: ManagedService) -> Iterator[Problem]:
    roles = [each.role for each in service.status.credentials]
    existing = parameters.get(ROLE, "").startswith(EXISTING_ROLE)
    if existing and parameters[ROLE] not in roles:
        yield Problem(Reason.PLAN_NOT_ENTITLED, "No policy has this role.", f"parameters.{ROLE}")
    elif ROLE in parameters and parameters[ROLE] not in roles:
        yield Problem(
            Reason.INVALID_PARAMETERS, f"Choose {' or '.join(roles)}.", f"parameters.{ROLE}"
        )
    elif RESYNC in parameters and not (
        existing and parameters[RESYNC] == service.status.engine_details.get("engineUID")
    ):
        message = "Give it only for an existing user, and as the service's present engineUID."
        yield Problem(Reason.INVALID_PARAMETERS, message, f"parameters.{RESYNC}")


def _of_settings(type_: Type, parameters: Json, service: ManagedService) -> Iterator[Problem]:
    current = _pinned(service)[1].settings
    if both := parameters.get(settings.SET, {}).keys() & set(parameters.get(settings.RESET, [])):
        yield Problem(
            Reason.INVALID_PARAMETERS, f"Set or reset {', '.join(sorted(both))}, not both."
        )
    elif settings.updated(current, parameters) == current:
        yield Problem(Reason.NO_CHANGE, "No setting would change.")


def _of_custom(type_: Type, parameters: Json, service: ManagedService) -> Iterator[Problem]:
    for key, options in choices(type_, service).items():
        if key in parameters and parameters[key] not in options:
            message = f"Choose {' or '.join(options)}."
            yield Problem(Reason.INVALID_PARAMETERS, message, f"parameters.{key}")


_JUDGES: dict[Type, Callable[[Type, Json, ManagedService], Iterator[Problem]]] = {
    **dict.fromkeys((Type.SCALE, Type.RESIZE, Type.EXPAND_STORAGE), _of_sizes),
    **dict.fromkeys(_UPGRADES, _of_upgrade),
    Type.ROTATE_CREDENTIALS: _of_rotation,
    Type.UPDATE_PARAMETERS: _of_settings,
    Type.CUSTOM: _of_custom,
}


def choices(type_: Type, service: ManagedService) -> dict[str, dict[str, str]]:
    """For each parameter that has only a few possible values, those values and their words."""
    if type_ in _UPGRADES:
        images = dict(reversed(upgrade_targets(type_, service).items()))
        return {IMAGE: images, RELEASE: {each: each for each in images.values()}}
    if type_ in _MOVES_PRIMARY:
        named = {each.name: each.name for each in successors(type_, service)}
        return {TARGET: {"": "Whichever is furthest ahead", **named}}
    roles = {ROLE: {each.role: each.title for each in service.status.credentials}}
    if type_ is Type.CUSTOM:
        return roles | {MEMBER: {each.name: each.name for each in service.status.topology.members}}
    return roles if type_ is Type.ROTATE_CREDENTIALS else {}
