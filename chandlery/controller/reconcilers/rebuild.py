"""Rebuilds an engine from its backups, after a recovery has brought back its objects.

While that goes on, no other reconciler runs for the service. Logins need no step here: the drivers
apply the Secret's passwords to restored data, and a new `dataID` has added users created again.
"""

from dataclasses import replace
from datetime import timedelta

from chandlery.adapters.disk_space import DiskSpaceError, require_room
from chandlery.contract.kinds import (
    DeletedService,
    ManagedService,
    ServiceBackup,
    ServiceOperation,
    ServiceUser,
)
from chandlery.contract.kinds.common import OperationType
from chandlery.contract.kinds.service_status import (
    EffectiveConfiguration,
    RunningTopology,
    ServiceCondition,
    ServicePhase,
)
from chandlery.contract.meta import utc_now
from chandlery.contract.reasons import Reason
from chandlery.contract.rules.deletion import has_removal_started
from chandlery.contract.rules.plans import major_version
from chandlery.contract.rules.restores import RestorePoint
from chandlery.controller.cache import ObjectKey, reconcile_key
from chandlery.controller.context import REQUEUE_IDLE, REQUEUE_SOON, ControllerContext
from chandlery.controller.engine_secret import get_engine_id, load_engine
from chandlery.controller.events import emit_event
from chandlery.controller.planes.interface import BackupSource, DriverError, Engine, EngineId
from chandlery.controller.planes.recovery_log import Rebuild, RecoveryLog, Stage
from chandlery.controller.reconcilers import archive, endpoints, rebuild_sources, retained_engines
from chandlery.controller.reconcilers.rebuild_sources import format_time

_START_TIMEOUT = timedelta(minutes=15)


def plan(context: ControllerContext) -> None:
    """Asks, once for each recovery, for every engine whose files the home lacks."""
    log, store = context.recovery, context.store
    if log is None or (recovery := log.load()) is None or recovery.planned:
        return
    keys = {
        reconcile_key(manifest)
        for kind in (ManagedService, DeletedService)
        for manifest in store.list_raw(kind.API)
    }
    engines: set[EngineId] = set()
    for key in keys:
        engines.update(map(get_engine_id, _list_owners(context, key)))
        engines.update(
            EngineId(*key, record.spec.service_uid)
            for record in store.list_by_key(DeletedService, key)
            if record.spec.data_plane == context.plane.name
        )
    known = {rebuild.engine for rebuild in log.list_rebuilds()}
    for engine in known - engines:
        log.forget(engine)
    for engine in engines - known:
        if not log.has_engine_files(engine):
            log.save_rebuild(Rebuild(engine))
    log.save(replace(recovery, planned=True))


def reconcile(context: ControllerContext, key: ObjectKey) -> float | None:
    if (log := context.recovery) is None:
        return None
    delay = None
    for rebuild in log.list_rebuilds(*key):
        if not rebuild.is_active:
            continue
        owners = _list_owners(context, key)
        owner = next((owner for owner in owners if owner.uid == rebuild.engine.uid), None)
        rebuild.is_waiting = False
        try:
            _advance(context, log, rebuild, owner)
            delay = REQUEUE_SOON
        except DriverError as error:
            rebuild.message, delay = f"Waiting: {error}", delay or REQUEUE_IDLE
            rebuild.is_waiting = True
        log.save_rebuild(rebuild)
        if owner and not owner.retained:
            _show_progress(context, rebuild, owner)
    return delay


def is_running(context: ControllerContext, key: ObjectKey) -> bool:
    log = context.recovery
    return log is not None and any(rebuild.is_active for rebuild in log.list_rebuilds(*key))


def check_not_lost(context: ControllerContext, service: ManagedService) -> None:
    """Raises `DriverError` if a recovery could not bring the service's data back."""
    rebuild = context.recovery.get_rebuild(get_engine_id(service)) if context.recovery else None
    if rebuild and rebuild.stage is Stage.FAILED:
        raise DriverError(
            f"The service's data was not recovered. {rebuild.message} Delete the service, or ask"
            " the administrator to try again or to start it empty."
        )


def _list_owners(context: ControllerContext, key: ObjectKey) -> list[ManagedService]:
    """Lists the service and the retained engines of one name that belong on this plane."""
    service = context.store.get_service(key)
    live = [service] if service and service.placed and context.runs_engine_of(service) else []
    return [*live, *retained_engines.list_engines(context, key).values()]


def _advance(
    context: ControllerContext, log: RecoveryLog, rebuild: Rebuild, owner: ManagedService | None
) -> None:
    if rebuild.stage is Stage.PENDING:
        _begin(context, log, rebuild, owner)
    elif owner is None:
        rebuild.stage, rebuild.message = Stage.DONE, "The engine was removed meanwhile."
    elif rebuild.stage is Stage.RESTORING:
        _restore(context, rebuild, owner)
    elif rebuild.stage is Stage.STARTING:
        _start(context, rebuild, owner)
    elif rebuild.stage is Stage.STOPPING:
        _finish(context, rebuild, owner)
    else:
        _empty(context, rebuild, owner)


def _begin(
    context: ControllerContext, log: RecoveryLog, rebuild: Rebuild, owner: ManagedService | None
) -> None:
    if rebuild.fetch_error:
        rebuild.stage = Stage.FAILED
        rebuild.message = f"Its backups could not be fetched: {rebuild.fetch_error}"
        return
    backups = rebuild_sources.update_records(context, log, rebuild)
    if owner is None or has_removal_started(owner):
        rebuild.stage = Stage.DONE
        rebuild.message = f"The service had been deleted. Backups of it here: {len(backups)}."
        return
    if not owner.retained:
        _end_operations(context, owner)
    if backups and owner.placed:
        rebuild.attempts = rebuild_sources.list_attempts(context.driver_for(owner), backups)
        rebuild.stage, rebuild.message = Stage.RESTORING, "Preparing to restore the data."
    elif owner.provisioned or owner.retained:
        rebuild.stage, rebuild.message = Stage.FAILED, "There is no backup of it."
    else:
        _create_again(context, owner)
        rebuild.stage = Stage.DONE
        rebuild.message = (
            "The service was still being created, and is created again."
            " It lacks whatever was written to it since."
        )


def _end_operations(context: ControllerContext, service: ManagedService) -> None:
    """Brings the deadlines of running operations forward, so that they fail and roll back."""
    for operation in context.store.list_by_key(ServiceOperation, ObjectKey.for_object(service)):
        running = operation.started and not operation.finished
        if running and operation.spec.type is not OperationType.RESTORE_TO_NEW:
            operation.status.deadline = utc_now() - timedelta(seconds=1)
            operation.status.message = "The installation was recovered while it ran."
            context.store.save_status(operation, operation.status)


def _restore(context: ControllerContext, rebuild: Rebuild, owner: ManagedService) -> None:
    driver, attempt = context.driver_for(owner), rebuild.attempts[0]
    if driver.missing_dependency:
        raise DriverError(driver.missing_dependency)
    backup = context.store.get_backup(ObjectKey.for_object(owner), attempt.backup)
    engine = load_engine(context, owner)
    current = engine.configuration
    wanted = current.model_copy(update={"offline": False, "data_id": rebuild.data_id})
    if backup is None:
        _give_up_attempt(rebuild, "Its record was deleted.")
        return
    release = RestorePoint(backup, None).release
    if driver.major_upgrade and major_version(release) != major_version(wanted.engine_version):
        wanted.engine_version = release
    engine = replace(engine, configuration=wanted, provisioned=True)
    # A stopped engine only fetches its programs. A failure there says nothing about the backup.
    stopped = _with_hibernation(replace(engine, provisioned=False), hibernated=True)
    if pending := driver.converge(stopped).pending_message:
        rebuild.message = pending
        return
    if rebuild.message != (restoring := f"Restoring {attempt.backup}."):
        # A backup may be compressed or incremental.
        unpacked = backup.status.recovery and backup.status.recovery.storage_bytes
        _require_room(context, max(unpacked or 0, backup.status.backup.size_bytes or 0))
    rebuild.message = restoring
    source = BackupSource.from_backup(backup)
    try:
        if not driver.backups.restore_data(engine, source, attempt.target_time, rebuild.data_id):
            return
    except DriverError as error:
        try:
            # An older backup must not take this one's place only because it fits.
            _require_room(context)
        finally:
            driver.backups.discard_new_data(engine)
        _give_up_attempt(rebuild, str(error))
        return
    _save_configuration(context, owner, wanted)
    rebuild.notes += filter(None, [attempt.note])
    if wanted.engine_version != current.engine_version:
        rebuild.notes.append(f"It runs {wanted.engine_version}, as it did at that moment.")
    elif source.data_id != current.data_id != rebuild.data_id and _is_known(context, backup):
        rebuild.notes.append("That is from before its data was last restored or recovered.")
    rebuild.stage, rebuild.message = Stage.STARTING, "Starting on the recovered data."


def _is_known(context: ControllerContext, backup: ServiceBackup) -> bool:
    """Returns whether a backup began before the recovered state was captured."""
    recovery = context.recovery.load() if context.recovery else None
    started_at = backup.status.backup.started_at
    return not (recovery and started_at and started_at > recovery.state_time)


def _require_room(context: ControllerContext, needed_bytes: int = 0) -> None:
    assert context.recovery is not None
    home = context.recovery.home
    try:
        require_room(home, home.traversable_folder("engines"), "The restore", needed_bytes)
    except DiskSpaceError as error:
        raise DriverError(str(error)) from error


def _give_up_attempt(rebuild: Rebuild, cause: str) -> None:
    note = f"Restoring {rebuild.attempts.pop(0).backup} failed: {cause.rstrip('.')}."
    if note not in rebuild.notes:
        rebuild.notes.append(note)
    if not rebuild.attempts:
        rebuild.stage, rebuild.message = Stage.FAILED, "None of its backups could be restored."


def _start(context: ControllerContext, rebuild: Rebuild, owner: ManagedService) -> None:
    """Runs the engine until it is whole. One that was hibernated is stopped again afterwards."""
    driver = context.driver_for(owner)
    engine = endpoints.renew_certificates(context, owner, load_engine(context, owner))
    engine = _with_hibernation(replace(engine, provisioned=True, converged=True), hibernated=False)
    rebuild.start_deadline = rebuild.start_deadline or utc_now() + _START_TIMEOUT
    try:
        observed = driver.converge(engine)
        pending = observed.pending_message or ("" if observed.serving else "Starting.")
    except DriverError as error:
        pending = str(error)
    # A retained engine has no other reconciler that would go on starting it.
    if pending and (owner.retained or utc_now() < rebuild.start_deadline):
        rebuild.message = pending
        return
    if pending:
        rebuild.notes.append(f"The engine is not ready yet: {pending}")
    if owner.retained and driver.backup_cleanup:
        driver.backup_cleanup.retain(engine)
    rebuild.stage = Stage.STOPPING
    _finish(context, rebuild, owner)


def _finish(context: ControllerContext, rebuild: Rebuild, owner: ManagedService) -> None:
    if owner.hibernated and not owner.retained:
        observed = context.driver_for(owner).converge(load_engine(context, owner))
        if observed.pending_message:
            rebuild.message = observed.pending_message
            return
    attempt = rebuild.attempts[0]
    rebuild.stage = Stage.DONE
    rebuild.message = f"The data is back as of {format_time(attempt.reaches)}."
    if not owner.retained:
        message = " ".join([rebuild.message, *rebuild.notes])
        emit_event(context, owner, Reason.RECOVERED, message, rebuild.data_id, warning=True)


def _empty(context: ControllerContext, rebuild: Rebuild, owner: ManagedService) -> None:
    backups = context.store.list_by_key(ServiceBackup, ObjectKey.for_object(owner))
    # A new engine would write into the archive that those backups need.
    shares_archive = context.driver_for(owner).archive and any(
        backup.usable and BackupSource.from_backup(backup).data_id == ""
        for backup in backups
        if backup.spec.service_uid == owner.uid
    )
    if owner.retained or shares_archive:
        rebuild.stage = Stage.FAILED
        rebuild.message = (
            "A retained engine cannot start empty."
            if owner.retained
            else "It cannot start empty while it has backups."
        )
        return
    for user in context.store.list_by_key(ServiceUser, ObjectKey.for_object(owner)):
        if user.service_uid == owner.uid:
            user.status.engine_uid = None
            context.store.save_status(user, user.status)
    _create_again(context, owner)
    rebuild.stage, rebuild.notes = Stage.DONE, []
    rebuild.message = "The administrator had the service created again, without its data."
    emit_event(context, owner, Reason.RECOVERED, rebuild.message, rebuild.data_id, warning=True)


def _create_again(context: ControllerContext, service: ManagedService) -> None:
    status = service.status
    assert status.effective_configuration is not None
    # The new engine's log would have the same names as what is left of the old one's.
    archive.prune_for_deleted_service(context, service)
    status.topology, status.last_backup = RunningTopology(), None
    fresh = {"data_id": "", "offline": False, "hibernated": False}
    _save_configuration(context, service, status.effective_configuration.model_copy(update=fresh))


def _with_hibernation(engine: Engine, *, hibernated: bool) -> Engine:
    configuration = engine.configuration.model_copy(update={"hibernated": hibernated})
    return replace(engine, configuration=configuration)


def _save_configuration(
    context: ControllerContext, owner: ManagedService, configuration: EffectiveConfiguration
) -> None:
    if not owner.retained:
        owner.status.effective_configuration = configuration
        context.store.save_status(owner, owner.status)
        return
    for record in context.store.list_by_key(DeletedService, ObjectKey.for_object(owner)):
        if record.spec.service_uid == owner.uid and record.status.kept:
            record.status.kept.configuration = configuration
            context.store.save_status(record, record.status)


def _show_progress(context: ControllerContext, rebuild: Rebuild, service: ManagedService) -> None:
    if not rebuild.is_active or service.deleting:
        return
    message = f"The service is being recovered. {rebuild.message}"
    service.set_phase(ServicePhase.PROVISIONING)
    service.status.last_observed_at = context.heartbeat(
        service.status.last_observed_at, timedelta(minutes=1)
    )
    for condition in (
        ServiceCondition.READY,
        ServiceCondition.ENGINE_READY,
        ServiceCondition.CONNECTIVITY_READY,
    ):
        service.set_condition(condition, False, Reason.RECOVERING, message)
    context.store.save_status(service, service.status)
