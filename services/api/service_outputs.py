"""The REST response schemas for services."""

from collections.abc import Iterable
from datetime import datetime

from django.utils.http import quote_etag

from catalog.api import Money
from chandlery.contract.kinds.common import DeletionPolicy, Window
from chandlery.contract.kinds.service_status import (
    BackupSummary,
    EffectiveConfiguration,
    Member,
    PendingChange,
    ServiceCondition,
    ServicePhase,
    ServiceStatus,
    StorageBlock,
)
from chandlery.contract.meta import Condition, Json
from chandlery.contract.reasons import Reason
from chandlery.contract.rules.deletion import will_retain_engine
from chandlery.contract.rules.meters import monthly_estimate
from chandlery.contract.rules.operations import operation_title
from chandlery.contract.rules.storage_blocks import get_storage_block
from chandlery.contract.rules.unlogged import backup_warning
from chandlery.core.mirror import models
from chandlery.core.rest.etags import VersionedOutput
from chandlery.core.rest.schemas import OutputSchema
from chandlery.core.ui.badges import badge_for, is_ready_without_problems, is_status_stale
from services.api.operation_outputs import Change
from services.manifests import manifest_version
from services.queries import is_busy, unfinished_operations_by_service
from services.service_info import ServiceInfo, describe_services


class Activity(OutputSchema):
    name: str
    """The operation."""
    title: str
    """What it does, in words."""
    state: str
    """Its state, as the console labels it."""
    message: str
    """What it is doing, or waiting for."""


class Service(VersionedOutput):
    name: str
    """As `{service}` in paths. For an engine whose phase is `Retained`, use its `uid`."""
    project: str
    """The project that has it."""
    uid: str
    """Tells it from an earlier or later service of the same name."""
    display_name: str
    """Its name for people."""
    plan: str
    """The plan's name."""
    family: str | None
    """The engine family, such as `postgresql`."""
    engine: str
    """The engine and its version, in words."""
    created_at: datetime
    """When it was stored."""
    phase: ServicePhase
    """Its state. `Rejected` and `Failed` need a person."""
    state: str
    """The phase as the console labels it, such as `Creating`. `Unknown` while it is `stale`."""
    reason: str
    """Why, as a stable code."""
    message: str
    """Why, in words."""
    since: datetime
    """When it entered this phase."""
    ready: bool
    """Whether it serves, as its present spec asks."""
    edit_refusal: str | None
    """Why its present spec will not be applied. It runs on as it was, and is not `ready`."""
    busy: bool
    """Whether the service or one of its operations is changing, so that it is worth polling."""
    stale: bool
    """Whether the controller has not looked at it for four minutes."""
    activity: list[Activity]
    """Its unfinished operations, the newest first."""
    spec: Json
    """What was asked for: the ManagedService's spec."""
    configuration: EffectiveConfiguration | None
    """The values in force, once it is placed."""
    members: list[Member]
    """The members, as last observed."""
    engine_details: dict[str, str]
    """Facts from the engine, such as the `engineUID` that `RestoreInPlace` asks for."""
    conditions: list[Condition]
    """The status conditions that the controller last set."""
    storage_block: StorageBlock | None
    """Set while it is stopped from writing more, for its storage or a nearly full disk."""
    pending_changes: list[PendingChange]
    """Edits that wait for their operation."""
    last_backup: BackupSummary | None
    """The newest verified backup."""
    maintenance_window: Window | None
    """Its own, or the plan's."""
    monthly_estimate: Money | None
    """If its plan has prices."""
    deletion_policy: DeletionPolicy
    """What deleting it does to its data."""
    deletion_protection: bool
    """While true, it cannot be deleted."""
    backup_warning: str
    """What a backup, the final one too, would lack. Empty if nothing."""
    keeps_engine: bool
    """Whether its engine, data and passwords live on once it is deleted by that policy."""


class EditedService(Service):
    changes: list[Change]
    """What the edit changes."""
    consequences: list[str]
    """What follows from it, such as a restart that waits for approval."""


def serialize_services(rows: Iterable[models.Service]) -> list[Service]:
    infos = describe_services(rows)
    unfinished = unfinished_operations_by_service([info.row for info in infos])
    return [_serialize_service(info, unfinished[info.row.uid]) for info in infos]


def _serialize_service(info: ServiceInfo, unfinished: list[models.Operation]) -> Service:
    row, service = info.row, info.service
    status, config = service.status, service.status.effective_configuration
    ready = status.condition(ServiceCondition.READY)
    observed = ready is not None and ready.observed_generation == service.metadata.generation
    activity = [
        Activity(
            name=operation.name,
            title=operation_title(operation.resource.spec),
            state=badge_for(operation.resource).label,
            message=operation.resource.status.message,
        )
        for operation in unfinished
    ]
    return Service(
        etag=quote_etag(manifest_version(row.manifest)),
        name=row.name,
        project=row.namespace,
        uid=row.uid,
        display_name=row.display_name,
        plan=row.plan_name,
        family=info.blueprint.family if info.blueprint else None,
        engine=info.engine_title,
        created_at=row.created_at,
        phase=ServicePhase(row.phase),
        state=badge_for(service).label,
        reason=ready.reason if ready else Reason.PENDING_COMMIT,
        message=service.status_message,
        since=row.phase_since,
        ready=observed and row.phase == ServicePhase.READY and is_ready_without_problems(service),
        edit_refusal=_edit_refusal(status) if observed else None,
        busy=is_busy(row, unfinished),
        stale=is_status_stale(service),
        activity=activity,
        spec=row.manifest["spec"],
        configuration=config,
        members=status.topology.members,
        engine_details=status.engine_details,
        conditions=status.conditions,
        storage_block=get_storage_block(service),
        pending_changes=status.pending_changes,
        last_backup=status.last_backup,
        maintenance_window=service.window,
        monthly_estimate=Money.from_money(monthly_estimate(config, status.pins.plan))
        if config and status.pins
        else None,
        deletion_policy=service.spec.deletion_policy,
        deletion_protection=service.spec.deletion_protection,
        backup_warning=backup_warning(service),
        keeps_engine=will_retain_engine(service),
    )


def _edit_refusal(status: ServiceStatus) -> str | None:
    if status.phase is not ServicePhase.READY:
        return None
    accepted, ready = map(status.condition, (ServiceCondition.ACCEPTED, ServiceCondition.READY))
    if accepted and accepted.status == "False":
        return accepted.message
    broker_reasons = (Reason.BROKER_REFUSED, Reason.BROKER_FAILED)
    return ready.message if ready and ready.reason in broker_reasons else None
