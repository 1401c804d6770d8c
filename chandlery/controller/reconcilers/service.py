"""Reconciles a ManagedService: places it, converges its engine, and updates its status."""

from datetime import UTC, datetime, timedelta

from chandlery.adapters.kube.errors import KubeError
from chandlery.contract.errors import ChandleryError, RefusedError
from chandlery.contract.kinds import ManagedService, ServiceBackup, ServiceOperation
from chandlery.contract.kinds.service_status import MeteredUsage, ServiceCondition
from chandlery.contract.reasons import Reason
from chandlery.contract.rules import meters
from chandlery.contract.rules.deletion import has_removal_started
from chandlery.contract.rules.pins import adoption_token
from chandlery.controller.cache import ObjectKey
from chandlery.controller.catalog_snapshot import load_catalog
from chandlery.controller.context import REQUEUE_IDLE, REQUEUE_RARE, REQUEUE_SOON, ControllerContext
from chandlery.controller.engine_secret import get_or_create_secret, load_engine
from chandlery.controller.events import emit_event
from chandlery.controller.planes.failures import diagnose_log
from chandlery.controller.planes.interface import Observation
from chandlery.controller.reconcilers import (
    backup_copies,
    break_glass,
    deletion,
    endpoints,
    health,
    memory_kills,
    ownership,
    pins,
    rebuild,
    restore,
    rotation,
    spec_changes,
    storage,
)
from chandlery.controller.reconcilers.placement import place_service

_HEARTBEAT_INTERVAL = timedelta(minutes=1)


def reconcile(context: ControllerContext, service: ManagedService) -> float | None:
    if service.deleting:
        if not has_removal_started(service):
            endpoints.refresh_unobserved(context, service)
            storage.watch_unmanaged(context, service)
        return deletion.reconcile(context, service)
    if not service.placed:
        place_service(context, service)
        if not service.placed:
            # No object changes when a disk has room again, except in its status.
            placed = service.status.condition(ServiceCondition.PLACED)
            return REQUEUE_IDLE if placed and placed.reason == Reason.DISK_FULL else REQUEUE_RARE
    return None if restore.has_failed(service) else _converge(context, service)


def _converge(context: ControllerContext, service: ManagedService) -> float:
    status, members_before = service.status, service.status.topology.instances
    catalog = load_catalog(context)
    if pins.update_pins(service, catalog) and status.pins:
        _record_usage(service, moved=True)
        message = f"Moved to revision {status.pins.plan.revision} of its plan."
        emit_event(context, service, Reason.CATALOG_ADOPTED, message, adoption_token(status.pins))
    refused_edit = spec_changes.reconcile(context, service, catalog)
    assert status.effective_configuration is not None
    # A system-installed engine may have been upgraded, and backups record this release.
    running = status.effective_configuration
    running.engine_version = context.driver_for(service).resolve_release(running.engine_version)
    status.accepted_revision = status.effective_configuration.revision
    if status.applied_revision != status.accepted_revision:
        # The engine is about to leave that revision, so a return to it counts as a change.
        status.applied_revision = None
    last_observed = status.last_observed_at
    status.last_observed_at = context.heartbeat(last_observed, _HEARTBEAT_INTERVAL)
    key = ObjectKey.for_object(service)
    unfinished = [op for op in context.store.list_by_key(ServiceOperation, key) if not op.finished]
    try:
        rebuild.check_not_lost(context, service)
        secret = get_or_create_secret(context, service)
        ownership.check_drift(context, service, secret)
        driver, engine = context.driver_for(service), load_engine(context, service, secret)
        engine = endpoints.renew_certificates(context, service, engine)
        store_problem = backup_copies.update_own_store(context, engine)
        context.plane.record_service(engine, [op.name for op in unfinished])
        storage.reconcile(context, service, engine)
        observation = restore.restore_initial_data(context, service) or driver.converge(engine)
        observation = endpoints.publish(context, service, engine, observation)
        if observation.ownership_conflict:
            ownership.freeze(service, observation.ownership_conflict)
        if observation.details and engine.provisioned:
            observation.details.update(break_glass.reconcile(context, service, engine))
    except KubeError:
        raise
    except Exception as error:
        expected = isinstance(error, ChandleryError)
        reason = (
            Reason.RESTORE_SOURCE_INVALID
            if isinstance(error, RefusedError)
            else Reason.ADAPTER_FAILED
        )
        # The OS's message, without this machine's paths.
        error_text = (
            error.strerror if isinstance(error, OSError) else str(error) if expected else None
        )
        cause = diagnose_log(service.name, error_text or "") if service.provisioned else None
        endpoints.refresh_unobserved(context, service)
        health.record_failure(
            service, reason, str(error) if expected else health.UNEXPECTED_ERROR_MESSAGE, cause
        )
        context.store.save_status(service, status)
        ownership.clear_unfreeze_request(context, service)
        raise
    if last_observed == status.last_observed_at and not unfinished:
        _reuse_recorded_lag(service, observation)
    status.unlogged_tables = observation.unlogged_tables or status.unlogged_tables
    dumps = context.driver_for(service).dumps
    status.dump_format = dumps.dump_format if dumps else None
    _record_primary(context, service, observation)
    backups = context.store.list_by_key(ServiceBackup, key)
    local_problem = context.plane.backup_store_problem() or observation.archive_problem
    health.record_backups(service, backups, local_problem or store_problem)
    memory_kills.record(context, service, observation.memory_kill)
    health.record_observation(service, observation, refused_edit, unfinished)
    _record_usage(service, moved=False)
    if context.store.save_status(service, status) and status.topology.instances != members_before:
        context.notify_changed(service.API, key)
    pins.clear_adoption_token(context, service)
    ownership.clear_unfreeze_request(context, service)
    rotating = observation.serving and not rotation.advance(context, service, engine)
    return REQUEUE_SOON if observation.pending_message or rotating else REQUEUE_IDLE


def _reuse_recorded_lag(service: ManagedService, observation: Observation) -> None:
    """Keeps the recorded lag, which moves constantly and alone is not worth a status write."""
    recorded = {
        member.name: member.lag_bytes for member in service.status.topology.members if member.ready
    }
    for member in observation.members:
        if member.ready and member.lag_bytes is not None and recorded.get(member.name) is not None:
            member.lag_bytes = recorded[member.name]


def _record_primary(
    context: ControllerContext, service: ManagedService, observation: Observation
) -> None:
    topology = service.status.topology
    for member in observation.members:
        if member.ready and member.role == "primary" and member.name != topology.primary:
            if topology.primary:
                message = f"{member.name} has taken over from {topology.primary}."
                if (tables := service.status.unlogged_tables) and tables.count:
                    message += f" Its unlogged tables start empty: {tables}."
                event_key = service.metadata.resource_version
                emit_event(context, service, Reason.PRIMARY_CHANGED, message, event_key)
            topology.primary = member.name


def _record_usage(service: ManagedService, moved: bool) -> None:
    """Records the hourly usage of what is running. A member that is joining is not metered."""
    status = service.status
    if service.provisioned and status.pins and status.effective_configuration:
        used = meters.hourly_usage(
            status.effective_configuration, status.topology.instances, status.pins.plan
        )
        per_hour = {meter.value: f"{units.normalize():f}" for meter, units in used.items()}
        if moved or status.usage is None or status.usage.per_hour != per_hour:
            status.usage = MeteredUsage(since=datetime.now(UTC), per_hour=per_hour)
