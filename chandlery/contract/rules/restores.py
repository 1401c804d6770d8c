"""Validates restores, and finds the backup and time that they restore."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime

from chandlery.contract.errors import Problem, RefusedError, refusal, refuse_if_any
from chandlery.contract.kinds import ManagedService, ServiceBackup
from chandlery.contract.kinds.common import DeletionPolicy, OperationType
from chandlery.contract.kinds.operation import OperationSpec
from chandlery.contract.kinds.plan import PlanSpec
from chandlery.contract.kinds.service_spec import RestoreFrom, ServiceSpec
from chandlery.contract.kinds.service_status import EffectiveConfiguration
from chandlery.contract.meta import Json, get_path
from chandlery.contract.names import MAX_SERVICE_NAME_LENGTH, dns_label_message, is_dns_label
from chandlery.contract.reasons import Reason
from chandlery.contract.rules.entitlements import BREAK_GLASS_PATH
from chandlery.contract.rules.operations import entitlement_problem
from chandlery.contract.rules.placement import CatalogSnapshot
from chandlery.contract.rules.plans import image_release, major_version
from chandlery.contract.rules.recovery import (
    find_backup_for_time,
    invalid_source_error,
    parse_target_time,
    require_usable_backup,
)
from chandlery.contract.rules.restore_sizes import size_problems
from chandlery.contract.rules.service_specs import resolve_spec

BACKUP_ID_PARAMETER, TARGET_TIME_PARAMETER = "backupID", "targetTime"
ENGINE_UID_PARAMETER, ACKNOWLEDGE_PARAMETER = "engineUID", "acknowledgeDataLoss"
_SCHEMA_REJECTED = Reason.PARAMETER_SCHEMA_REJECTED


@dataclass(frozen=True)
class RestorePoint:
    backup: ServiceBackup
    target_time: datetime | None
    """The time to recover to. None means the end of the backup."""

    @property
    def release(self) -> str:
        return self.source.engine_version

    @property
    def source(self) -> EffectiveConfiguration:
        recovery = self.backup.status.recovery
        assert recovery is not None
        assert recovery.source is not None
        return recovery.source

    def __str__(self) -> str:
        at = self.target_time or self.backup.status.backup.completed_at
        return f"{at:%Y-%m-%d %H:%M:%S} UTC"


def validate_restore_in_place(
    parameters: Json, service: ManagedService, backups: Sequence[ServiceBackup], now: datetime
) -> RestorePoint:
    """Returns the point to restore. `parameters` have passed the blueprint's schema."""
    pins = service.status.pins
    backups = [backup for backup in backups if backup.spec.service_uid == service.uid]
    assert pins is not None
    if service.spec.deletion_protection:
        raise invalid_source_error("The service is protected. Turn that off in its settings first.")
    if get_path(service.spec.parameters, BREAK_GLASS_PATH):
        raise invalid_source_error("Superuser access is on. Turn that off in its settings first.")
    engine_uid = parameters.get(ENGINE_UID_PARAMETER)
    if engine_uid != service.status.engine_details.get(ENGINE_UID_PARAMETER):
        message = "The service's data is not what you saw: engineUID differs."
        if not engine_uid:
            message = "Give engineUID, from the service's engineDetails."
        raise invalid_source_error(message, f"parameters.{ENGINE_UID_PARAMETER}")
    if parameters.get(ACKNOWLEDGE_PARAMETER) is not True:
        message = "Confirm that everything written since will be lost."
        raise invalid_source_error(message, f"parameters.{ACKNOWLEDGE_PARAMETER}")
    point = find_restore_point(parameters, backups, now)
    tags = [*filter(None, map(image_release, pins.plan.allowed_images))]
    releases = tags or [pins.plan.engine_version]
    if major_version(point.release) not in map(major_version, releases):
        message = f"That backup is of {point.release}, which the plan no longer runs."
        raise invalid_source_error(message)
    return point


def find_restore_point(
    parameters: Json, backups: Sequence[ServiceBackup], now: datetime
) -> RestorePoint:
    """Returns the backup and time that a `RestoreInPlace` names, among the service's backups."""
    field = f"parameters.{TARGET_TIME_PARAMETER}"
    if (BACKUP_ID_PARAMETER in parameters) == (TARGET_TIME_PARAMETER in parameters):
        raise invalid_source_error("Give a backup or a time, and not both.", field)
    if BACKUP_ID_PARAMETER in parameters:
        wanted = parameters[BACKUP_ID_PARAMETER]
        named = next((backup for backup in backups if backup.status.backup.id == wanted), None)
        return RestorePoint(require_usable_backup(named, f"parameters.{BACKUP_ID_PARAMETER}"), None)
    time = parse_target_time(parameters[TARGET_TIME_PARAMETER], field)
    return RestorePoint(find_backup_for_time(backups, time, now, field), time)


@dataclass(frozen=True)
class PlannedRestore:
    point: RestorePoint
    name: str
    spec: ServiceSpec
    plan: PlanSpec


def validate_restore_to_new(
    spec: OperationSpec, backups: Sequence[ServiceBackup], catalog: CatalogSnapshot, now: datetime
) -> PlannedRestore:
    """Returns the service to create. It must still pass `admit` like any other."""
    restore = spec.restore
    target = restore.target if restore else None
    if spec.parameters:
        raise refusal(_SCHEMA_REJECTED, "RestoreToNew takes spec.restore instead.", "parameters")
    if not (restore and restore.backup_ref and target and target.name and target.plan_ref):
        message = "Give backupRef, and a target with its name and planRef."
        raise refusal(_SCHEMA_REJECTED, message, "restore")
    version = target.engine_version or ""
    if not ("." in version and target.placement and target.connectivity):
        message = "Give placement, connectivity, and a full release as engineVersion."
        raise refusal(_SCHEMA_REJECTED, message, "restore.target")
    if not is_dns_label(target.name, MAX_SERVICE_NAME_LENGTH):
        message = dns_label_message(MAX_SERVICE_NAME_LENGTH)
        raise refusal(_SCHEMA_REJECTED, message, "restore.target.name")
    pins = catalog.pins(target.plan_ref.name)
    if pins is None:
        message = f"There is no plan named {target.plan_ref.name}."
        raise refusal(Reason.PLAN_NOT_ENTITLED, message, "restore.target.planRef")
    refuse_if_any(filter(None, [entitlement_problem(OperationType.RESTORE_TO_NEW, pins.plan)]))

    wanted = (restore.backup_ref.name, restore.backup_ref.uid, spec.service_uid)
    named = (item for item in backups if (item.name, item.uid, item.spec.service_uid) == wanted)
    backup, time = require_usable_backup(next(named, None), "restore.backupRef"), None
    if restore.target_time is not None:
        time = parse_target_time(restore.target_time, "restore.targetTime")
        find_backup_for_time([backup], time, now, "restore.targetTime")
    point, recovery = RestorePoint(backup, time), backup.status.recovery
    series = pins.family, major_version(version)
    if recovery is None or (recovery.family, major_version(point.release)) != series:
        message = f"The backup is of {point.release}, and restores only into that major version."
        raise invalid_source_error(message, "restore.target.engineVersion")

    fields = target.model_dump(exclude={"name"}, exclude_none=True, exclude_unset=True)
    source = RestoreFrom(
        service_ref=spec.service_ref,
        service_uid=spec.service_uid,
        backup_id=backup.status.backup.id,
        target_time=time,
    )
    overrides = {
        "class_ref": pins.plan.class_ref.to_json(),
        "deletion_policy": target.deletion_policy or _default_deletion_policy(pins.plan),
        "restore_from": source,
    }
    new_spec = ServiceSpec.model_validate(fields | overrides)
    return PlannedRestore(point, target.name, new_spec, pins.plan)


def target_problems(
    new: PlannedRestore, existing: ManagedService | None, catalog: CatalogSnapshot
) -> Iterator[Problem]:
    """Yields what rules out the new service besides admission. `existing` has its name now."""
    field, source_uid = "restore.target.name", new.point.backup.spec.service_uid
    if existing and existing.deleting:
        message = f"{new.name} is still being deleted. Wait for that, or choose another name."
        yield Problem(Reason.NAME_TAKEN, message, field)
    elif existing:
        message = f"This project already has a service named {new.name}. Choose another name."
        reason = _SCHEMA_REJECTED if existing.uid == source_uid else Reason.NAME_TAKEN
        yield Problem(reason, message, field)
    if blueprint := catalog.blueprint(new.plan.class_ref.name):
        # Admission says what is wrong with a spec that cannot be resolved.
        with suppress(RefusedError):
            resolved = resolve_spec(new.spec, new.plan, blueprint)
            yield from size_problems(new.point.backup, resolved, blueprint)


def _default_deletion_policy(plan: PlanSpec) -> DeletionPolicy:
    for policy in (DeletionPolicy.RETAIN, DeletionPolicy.DELETE):
        if policy in plan.allowed_deletion_policies:
            return policy
    message = "The plan allows neither Retain nor Delete."
    raise refusal(Reason.PLAN_NOT_ENTITLED, message, "restore.target.planRef")
