"""Queries for pages and REST. They all read the mirror, and none calls the cluster."""

from collections.abc import Collection, Iterable
from itertools import count
from typing import Any, TypeVar

from django.db.models import Exists, OuterRef, QuerySet
from django.shortcuts import get_object_or_404
from django.utils import timezone

from catalog.queries import load_blueprints
from chandlery.contract.kinds import ServiceBackup, ServiceDataPlane
from chandlery.contract.kinds.blueprint import Blueprint
from chandlery.contract.kinds.operation import FINAL_PHASES, OperationPhase
from chandlery.contract.kinds.service_status import ServicePhase
from chandlery.core.accounts.actor import Actor
from chandlery.core.accounts.policy import Action, authorize
from chandlery.core.mirror.models import (
    Backup,
    Binding,
    CredentialPolicy,
    DatabaseUser,
    DataPlane,
    Operation,
    Service,
    ServiceOwnedObject,
)
from services.retained import retained_engine_records, to_service_row

AttachedT = TypeVar("AttachedT", bound=ServiceOwnedObject[Any])
_STABLE_PHASES = {
    ServicePhase.READY,
    ServicePhase.REJECTED,
    ServicePhase.HIBERNATED,
    ServicePhase.RETAINED,
}


def access_service(
    actor: Actor, namespace: str, name: str, action: Action = Action.VIEW
) -> Service:
    authorize(actor, action, namespace, name)
    return get_object_or_404(Service, namespace=namespace, name=name)


def access_service_or_retained(
    actor: Actor, namespace: str, handle: str, action: Action = Action.VIEW
) -> Service:
    """Like `access_service`, but also finds a retained engine, by UID: its name may be reused."""
    authorize(actor, action, namespace, handle)
    if service := Service.objects.filter(namespace=namespace, name=handle).first():
        return service
    record = get_object_or_404(retained_engine_records(), namespace=namespace, service_uid=handle)
    return to_service_row(record)


def access_operation(
    actor: Actor, namespace: str, name: str, action: Action = Action.VIEW
) -> Operation:
    authorize(actor, action, namespace, name)
    return get_object_or_404(Operation, namespace=namespace, name=name)


def project_operations(namespace: str) -> QuerySet[Operation]:
    return Operation.objects.filter(namespace=namespace).order_by("-created_at", "-id")


# A UID alone is not enough: anyone can write another project's into their own object.
def service_operations(service: Service) -> QuerySet[Operation]:
    return project_operations(service.namespace).filter(service_uid=service.uid)


def unfinished_operations(service: Service) -> QuerySet[Operation]:
    return service_operations(service).exclude(phase__in=FINAL_PHASES)


def unfinished_operations_by_service(services: Collection[Service]) -> dict[str, list[Operation]]:
    """Returns unfinished operations by service UID, newest first, in one query."""
    by_uid: dict[str, list[Operation]] = {service.uid: [] for service in services}
    namespaces = {service.uid: service.namespace for service in services}
    rows = Operation.objects.filter(service_uid__in=namespaces).exclude(phase__in=FINAL_PHASES)
    for row in rows.order_by("-created_at", "-id"):
        if row.namespace == namespaces[row.service_uid]:
            by_uid[row.service_uid].append(row)
    return by_uid


def is_busy(service: Service, unfinished: Iterable[Operation]) -> bool:
    moving = (not row.awaits_decision and row.phase != OperationPhase.PENDING for row in unfinished)
    requested = service.resource.drill_in_progress or service.resource.cleanup_requested
    return service.phase not in _STABLE_PHASES or requested or any(moving)


def attached_rows(table: type[AttachedT], service: Service) -> QuerySet[AttachedT]:
    """Returns the rows that name the service, with its UID or none yet, oldest first."""
    rows = table.objects.filter(namespace=service.namespace, service_name=service.name)
    uids = [service.uid] if service.retained else [service.uid, ""]
    return rows.filter(service_uid__in=uids).order_by("created_at", "name")


def service_bindings(service: Service) -> QuerySet[Binding]:
    return attached_rows(Binding, service)


def service_logins(service: Service) -> QuerySet[DatabaseUser]:
    return attached_rows(DatabaseUser, service)


def service_policies(service: Service) -> QuerySet[CredentialPolicy]:
    return attached_rows(CredentialPolicy, service)


def project_backups(namespace: str) -> QuerySet[Backup]:
    return Backup.objects.filter(namespace=namespace).order_by("-created_at", "-id")


def backups_by_service_uid(namespace: str, service_uid: str) -> QuerySet[Backup]:
    """Returns a service's backups, newest first. The service may be deleted."""
    return project_backups(namespace).filter(service_uid=service_uid)


def service_backups(service: Service) -> QuerySet[Backup]:
    return backups_by_service_uid(service.namespace, service.uid)


def filter_restorable(backups: QuerySet[Backup]) -> list[ServiceBackup]:
    rows = backups.filter(
        manifest__status__recovery__isnull=False, manifest__status__recovery__removedAt__isnull=True
    )
    return [row.resource for row in rows if not row.resource.deleting]


def deleted_service_backups(namespace: str) -> QuerySet[Backup]:
    live = Service.objects.filter(namespace=namespace).values("uid")
    return project_backups(namespace).exclude(service_uid__in=live)


def get_service_blueprint(service: Service) -> Blueprint | None:
    return load_blueprints().get(service.class_name)


def planes_by_name() -> dict[str, ServiceDataPlane]:
    return {row.name: row.resource for row in DataPlane.objects.all()}


def stuck_operations() -> QuerySet[Operation]:
    return Operation.objects.filter(stuck_at__lt=timezone.now())


def has_stuck_operation() -> Exists:
    stuck = stuck_operations()
    return Exists(stuck.filter(service_uid=OuterRef("uid"), namespace=OuterRef("namespace")))


def stuck_service_uids(services: Collection[Service]) -> set[str]:
    """Returns the UIDs of the services that have a stuck operation."""
    namespaces = {service.uid: service.namespace for service in services}
    rows = stuck_operations().filter(service_uid__in=namespaces)
    stuck = rows.values_list("service_uid", "namespace")
    return {uid for uid, namespace in stuck if namespaces[uid] == namespace}


def is_name_available(namespace: str, name: str) -> bool:
    return not Service.objects.filter(namespace=namespace, name=name).exists()


def next_available_name(namespace: str, prefix: str) -> str:
    similar = Service.objects.filter(namespace=namespace, name__startswith=f"{prefix}-")
    taken = set(similar.values_list("name", flat=True))
    return next(name for number in count(1) if (name := f"{prefix}-{number}") not in taken)
