"""Keeps a record of what a deleted service leaves behind, and removes that when told to.

The record goes with its project, and takes a retained engine with it.
"""

from chandlery.adapters.kube.errors import AlreadyExistsError
from chandlery.contract.kinds import DeletedService, ManagedService, ServiceBackup
from chandlery.contract.kinds.deleted_service import DeletedServiceSpec, RetainedEngine
from chandlery.contract.meta import Metadata, NameRef
from chandlery.contract.names import FINALIZER, MANAGER, Label, derived_name
from chandlery.controller import engine_secret
from chandlery.controller.cache import ObjectKey
from chandlery.controller.context import REQUEUE_IDLE, REQUEUE_SOON, ControllerContext
from chandlery.controller.planes.interface import EngineId
from chandlery.controller.reconcilers import endpoints, storage
from chandlery.controller.reconcilers.retained_engines import (
    describe_engine,
    reconstruct_legacy_engine,
)
from chandlery.controller.reservations import Reservation


def create_record(context: ControllerContext, service: ManagedService, *, retained: bool) -> None:
    """Creates the DeletedService before the service goes, so a retained slot never looks free."""
    if not (retained or _has_backups(context, ObjectKey.for_object(service), service.uid)):
        return
    reservation = Reservation.from_service(
        service.manifest() | {"status": service.status.to_json()}
    )
    engine = RetainedEngine(
        storage_class=reservation.storage_class,
        storage_bytes=reservation.storage_bytes,
        addresses=[
            address for endpoint in service.status.endpoints[:1] for address in endpoint.addresses
        ],
    )
    record = DeletedService(
        metadata=Metadata(
            name=derived_name(service.name, service.uid),
            namespace=service.namespace,
            labels={Label.MANAGED_BY: MANAGER, Label.SERVICE_UID: service.uid},
            finalizers=[FINALIZER],
        ),
        spec=DeletedServiceSpec(
            service_ref=NameRef(name=service.name),
            service_uid=service.uid,
            family=reservation.family,
            plan_name=reservation.plan_name,
            data_plane=reservation.data_plane,
            engine=engine if retained else None,
        ),
    )
    try:
        record = context.store.create(record)
    except AlreadyExistsError:
        record = DeletedService.parse(
            context.store.cluster.get(record.API, record.name, record.namespace)
        )
    if retained:
        record.status.kept = describe_engine(service)
        context.store.save_status(record, record.status)


def _has_backups(context: ControllerContext, key: ObjectKey, uid: str) -> bool:
    backups = context.store.list_by_key(ServiceBackup, key)
    return any(backup.spec.service_uid == uid and backup.usable for backup in backups)


def reconcile(context: ControllerContext, key: ObjectKey) -> float | None:
    service, delay = context.store.get_service(key), None
    for record in context.store.list_by_key(DeletedService, key):
        spec = record.spec
        if spec.data_plane != context.plane.name or (service and service.uid == spec.service_uid):
            continue
        if record.engine and (record.deleting or not spec.keep_engine):
            engine = EngineId(key.namespace, key.name, spec.service_uid)
            if not engine_secret.remove_engine(context, spec.family, engine):
                delay = REQUEUE_SOON
                continue
            record.status.engine_removed, record.status.kept = True, None
            context.store.save_status(record, record.status)
            context.notify_changed(record.API, key)
        elif record.engine and record.status.kept is None:
            record.status.kept = reconstruct_legacy_engine(context, record)
            if record.status.kept:
                context.store.save_status(record, record.status)
                context.notify_changed(record.API, key)
            else:
                delay = delay or REQUEUE_IDLE
        elif record.engine:
            storage.watch_unmanaged(context, record.as_service())
            requeue = endpoints.refresh_retained(context, record)
            delay = delay or requeue
        if record.deleting:
            context.store.remove_finalizer(record)
        elif not (record.engine or _has_backups(context, key, spec.service_uid)):
            context.store.delete_if_exists(record.API, record.name, record.namespace, record.uid)
    return delay
