"""Checks the data planes, and the operators, storage classes and Secrets that they need."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import timedelta

from chandlery.adapters.kube.builtin import STORAGE_CLASS
from chandlery.adapters.kube.cluster import Cluster
from chandlery.adapters.kube.errors import NotFoundError
from chandlery.adapters.s3 import S3_ACCESS_KEY_ID, S3_SECRET_ACCESS_KEY
from chandlery.cli.doctor.findings import DoctorFinding, failed, passed, warned
from chandlery.cli.doctor.processes import check_secret_keys
from chandlery.contract.kinds import ManagedService, ServiceDataPlane
from chandlery.contract.kinds.data_plane import CheckState, KubernetesSettings
from chandlery.contract.kinds.service_status import ServiceCondition
from chandlery.contract.meta import utc_now
from chandlery.contract.rules.backup_stores import describe_store
from chandlery.contract.rules.schedules import last_due
from chandlery.controller.families.registry import FAMILIES
from chandlery.controller.planes.kubernetes.operators import (
    check_operator,
    operators_with_namespaces,
)
from chandlery.controller.reconcilers import recovery_checks
from chandlery.controller.reconcilers.backup import get_backup_policy

# Three of its heartbeats.
_HEARTBEAT_TIMEOUT_SECONDS = 90
# How long after it was due a backup may still be under way.
_BACKUP_GRACE = timedelta(hours=6)


def check_planes(cluster: Cluster) -> Iterator[DoctorFinding]:
    planes = _list_planes(cluster)
    if not planes:
        yield failed("There is no ServiceDataPlane. Publish a catalog: `chandlery catalog apply`.")
    for plane in planes:
        yield from check_plane(plane)


def check_plane(plane: ServiceDataPlane) -> Iterator[DoctorFinding]:
    last = plane.status.last_observed_at
    if last is None:
        yield failed(f"No controller has ever reported on {plane.name}.")
    elif (utc_now() - last).total_seconds() > _HEARTBEAT_TIMEOUT_SECONDS:
        yield failed(f"No controller has reported on {plane.name} since {last:%Y-%m-%d %H:%M} UTC.")
    yield from (warned(f"{plane.name}: {gap}") for gap in plane.status.unenforced)
    for bundle in plane.status.bundles:
        subject = f"{plane.name}: {bundle.family}"
        if bundle.ready:
            yield passed(f"{subject} is ready.")
        elif not bundle.installed and plane.spec.driver == "local":
            yield passed(f"{subject} is not offered. {bundle.message}")
        else:
            yield failed(f"{subject} is not ready. {bundle.message}")


def check_operators(cluster: Cluster) -> Iterator[DoctorFinding]:
    """Checks the operators directly, so that it works before the controller is installed."""
    listed = {
        family: plane.spec.kubernetes
        for plane in _list_kubernetes_planes(cluster)
        for family in plane.spec.families
    }
    undecided = not _list_planes(cluster)
    for family in (name for name in FAMILIES if undecided or name in listed):
        settings = listed.get(family) or KubernetesSettings()
        for operator, namespace in operators_with_namespaces(FAMILIES[family].workload, settings):
            if problem := check_operator(cluster, operator, namespace):
                yield failed(f"{family}: {problem}")
            else:
                yield passed(f"{family}: {operator.title} runs.")


def check_storage_classes(cluster: Cluster) -> Iterator[DoctorFinding]:
    for plane in _list_kubernetes_planes(cluster):
        present = sorted(item["metadata"]["name"] for item in cluster.items(STORAGE_CLASS))
        for name in sorted(plane.storage_classes):
            if name in present:
                yield passed(f"{plane.name}: the StorageClass {name} exists.")
            else:
                has = f"The cluster has {', '.join(present) or 'none'}."
                yield failed(f"{plane.name}: there is no StorageClass {name}. {has}")


def check_backup_stores(cluster: Cluster) -> Iterator[DoctorFinding]:
    for plane in _list_kubernetes_planes(cluster):
        if store := plane.spec.kubernetes and plane.spec.kubernetes.backup_store:
            yield check_secret_keys(
                cluster, store.secret_name, {S3_ACCESS_KEY_ID, S3_SECRET_ACCESS_KEY}
            )


def check_local_backup_stores(cluster: Cluster) -> Iterator[DoctorFinding]:
    for plane in _list_planes(cluster):
        if store := plane.status.backup_store:
            finding = failed if store.problem else passed if store.is_working else warned
            yield finding(describe_store(store))


def check_recovery(cluster: Cluster) -> Iterator[DoctorFinding]:
    findings = {CheckState.OK: passed, CheckState.WARNING: warned, CheckState.CRITICAL: failed}
    for plane in _list_planes(cluster):
        for check in filter(None, map(plane.status.check, recovery_checks.NAMES)):
            yield findings[check.state](f"{check.purpose}: {check.message}")


def check_last_backups(cluster: Cluster) -> Iterator[DoctorFinding]:
    yield from evaluate_backups(
        [ManagedService.parse(item) for item in cluster.items(ManagedService.API)]
    )


def evaluate_backups(services: list[ManagedService]) -> Iterator[DoctorFinding]:
    current = []
    for service in services:
        running = service.provisioned and not (service.hibernated or service.deleting)
        if not running or service.brokered or not (policy := get_backup_policy(service)):
            continue
        name, last = f"{service.namespace}/{service.name}", service.status.last_backup
        remedy = "Take one on the service's Backups tab."
        ready = service.status.condition(ServiceCondition.BACKUP_READY)
        due = policy.schedule and last_due(policy.schedule, utc_now() - _BACKUP_GRACE)
        if ready and not service.status.is_true(ServiceCondition.BACKUP_READY):
            yield failed(f"{name}: {ready.message} When that is put right, take a backup.")
        elif last is None:
            yield warned(f"{name} has no backup yet. {remedy}")
        elif due and last.completed_at < due:
            yield failed(
                f"{name} was last backed up on {last.completed_at:%Y-%m-%d %H:%M} UTC, and has"
                f" missed its schedule since. {remedy}"
            )
        else:
            current.append(last.completed_at)
    if current:
        yield passed(
            f"Services with a current backup: {len(current)}."
            f" The oldest is from {min(current):%Y-%m-%d %H:%M} UTC."
        )


def _list_kubernetes_planes(cluster: Cluster) -> list[ServiceDataPlane]:
    return [plane for plane in _list_planes(cluster) if plane.spec.driver == "kubernetes"]


def _list_planes(cluster: Cluster) -> list[ServiceDataPlane]:
    with suppress(NotFoundError):  # The CRD is missing, which another check reports.
        return [ServiceDataPlane.parse(item) for item in cluster.items(ServiceDataPlane.API)]
    return []
