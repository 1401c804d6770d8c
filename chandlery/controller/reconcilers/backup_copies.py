"""Tells the plane's `BackupCopies` what to copy and where, and records how far it has come."""

from collections.abc import Iterator, Sequence

from chandlery.contract.kinds import (
    ManagedService,
    ManagedServiceClass,
    ServiceBackup,
    ServiceDataPlane,
)
from chandlery.contract.kinds.backup import StoreCopy
from chandlery.contract.kinds.data_plane import BackupStoreStatus, CheckState, PlaneCheck
from chandlery.contract.rules.backup_stores import describe_store
from chandlery.controller.cache import ObjectKey
from chandlery.controller.context import ControllerContext
from chandlery.controller.planes.interface import Engine, EngineId


def start(context: ControllerContext) -> None:
    def on_change(engine: EngineId | None) -> None:
        if engine:
            context.enqueue(ManagedService.API, ObjectKey(engine.namespace, engine.name))
        else:
            context.enqueue(ManagedServiceClass.API, ObjectKey("", ""))

    if copies := context.plane.backup_copies:
        copies.start(on_change)


def update_plane_store(
    context: ControllerContext, plane: ServiceDataPlane
) -> BackupStoreStatus | None:
    copies, spec = context.plane.backup_copies, plane.spec.local
    store, before = spec.backup_store if spec else None, plane.status.backup_store
    return copies.use_plane_store(context.store.cluster, store, before) if copies else None


def check_store(_: ControllerContext, plane: ServiceDataPlane) -> Iterator[PlaneCheck]:
    """Yields the store's check. Having no store is a warning only on a server that others use."""
    store = plane.status.backup_store
    if store and (store.address or store.failing_own_stores or plane.status.public_host):
        state = CheckState.OK if store.is_working else CheckState.WARNING
        yield PlaneCheck(
            name="backup-store",
            title="Backup store",
            purpose="Keeps backups off this machine",
            state=CheckState.CRITICAL if store.problem else state,
            message=describe_store(store),
        )


def update_own_store(context: ControllerContext, engine: Engine) -> str | None:
    """Returns the problem of the engine's own store. Tenants cannot mend the plane's."""
    copies = context.plane.backup_copies
    return copies.use_own_store(context.store.cluster, engine) if copies else None


def request_copy(context: ControllerContext, backup: ServiceBackup) -> StoreCopy | None:
    copies = context.plane.backup_copies
    return copies.copy_backup(backup) if copies and not backup.temporary else None


def update_backups(context: ControllerContext, backups: Sequence[ServiceBackup]) -> None:
    kept = [backup for backup in backups if backup.usable and not backup.deleting]
    for backup, copy in [(backup, request_copy(context, backup)) for backup in kept]:
        if copy != backup.status.store_copy:
            backup.status.store_copy = copy
            context.store.save_status(backup, backup.status)
