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
from chandlery.controller.reconcilers.retained_engines import (
    describe_engine,
    reconstruct_legacy_engine,
)
from chandlery.controller.reservations import Reservation


def create_record(context: ControllerContext, service: ManagedService, *, retained: bool) -> None:
    """Before the service goes, so that a retained engine's slot never looks free."""
    if not (retained or _has_backups(context, ObjectKey.for_object(service), service.uid)):
        return
    booked = Reservation.from_service(service.manifest() | {"status": service.status.to_json()})
    engine = RetainedEngine(
        storage_class=booked.storage_class,
        storage_bytes=booked.storage_bytes,
        addresses=[a for e in service.status.endpoints[:1] for a in e.addresses],
    )
    left = DeletedService(
        metadata=Metadata(
            name=derived_name(service.name, service.uid),
            namespace=service.namespace,
            labels={Label.MANAGED_BY: MANAGER, Label.SERVICE_UID: service.uid},
            finalizers=[FINALIZER],
        ),
        spec=DeletedServiceSpec(
            service_ref=NameRef(name=service.name),
            service_uid=service.uid,
            family=booked.family,
            plan_name=booked.plan_name,
            data_plane=booked.data_plane,
            engine=engine if retained else None,
        ),
    )
    try:
        left = context.store.create(left)
    except AlreadyExistsError:
        left = DeletedService.parse(context.store.cluster.get(left.API, left.name, left.namespace))
    if retained:
        left.status.kept = describe_engine(service)
        context.store.save_status(left, left.status)


def _has_backups(context: ControllerContext, key: ObjectKey, uid: str) -> bool:
    backups = context.store.list_by_key(ServiceBackup, key)
    return any(each.spec.service_uid == uid and each.usable for each in backups)


def reconcile(context: ControllerContext, key: ObjectKey) -> float | None:
    service, delay = context.store.get_service(key), None
    for left in context.store.list_by_key(DeletedService, key):
        spec = left.spec
        if spec.data_plane != context.plane.name or (service and service.uid == spec.service_uid):
            continue
        if left.engine and (left.deleting or not spec.keep_engine):
            engine = EngineId(key.namespace, key.name, spec.service_uid)
            if not engine_secret.remove_engine(context, spec.family, engine):
                delay = REQUEUE_SOON
                continue
            left.status.engine_removed, left.status.kept = True, None
            context.store.save_status(left, left.status)
            context.notify_changed(left.API, key)
        elif left.engine and left.status.kept is None:
            left.status.kept = reconstruct_legacy_engine(context, left)
            if left.status.kept:
                context.store.save_status(left, left.status)
                context.notify_changed(left.API, key)
            else:
                delay = delay or REQUEUE_IDLE
        if left.deleting:
            context.store.remove_finalizer(left)
        elif not (left.engine or _has_backups(context, key, spec.service_uid)):
            context.store.delete_if_exists(left.API, left.name, left.namespace, left.uid)
    return delay
