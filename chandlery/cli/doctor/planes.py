"""What the data planes can run, and whether the cluster has what they name."""

from collections.abc import Iterator
from contextlib import suppress

from chandlery.adapters.kube.builtin import STORAGE_CLASS
from chandlery.adapters.kube.cluster import Cluster
from chandlery.adapters.kube.errors import NotFoundError
from chandlery.cli.doctor.findings import DoctorFinding, failed, passed
from chandlery.cli.doctor.processes import check_secret_keys
from chandlery.contract.kinds import ServiceDataPlane
from chandlery.contract.kinds.data_plane import KubernetesSettings
from chandlery.contract.meta import utc_now
from chandlery.controller.families.registry import FAMILIES
from chandlery.controller.planes.kubernetes.instance_spec import (
    S3_ACCESS_KEY_ID,
    S3_SECRET_ACCESS_KEY,
)
from chandlery.controller.planes.kubernetes.operators import (
    check_operator,
    operators_with_namespaces,
)

# Three of its heartbeats.
_HEARTBEAT_TIMEOUT_SECONDS = 90


def check_planes(cluster: Cluster) -> Iterator[DoctorFinding]:
    found = _list_planes(cluster)
    if not found:
        yield failed("There is no ServiceDataPlane. Publish a catalog: `chandlery catalog apply`.")
    for plane in found:
        yield from check_plane(plane)


def check_plane(plane: ServiceDataPlane) -> Iterator[DoctorFinding]:
    seen = plane.status.last_observed_at
    if seen is None:
        yield failed(f"No controller has ever reported on {plane.name}.")
    elif (utc_now() - seen).total_seconds() > _HEARTBEAT_TIMEOUT_SECONDS:
        yield failed(f"No controller has reported on {plane.name} since {seen:%Y-%m-%d %H:%M} UTC.")
    for bundle in plane.status.bundles:
        subject = f"{plane.name}: {bundle.family}"
        if bundle.ready:
            yield passed(f"{subject} is ready.")
        elif not bundle.installed and plane.spec.driver == "local":
            yield passed(f"{subject} is not offered. {bundle.message}")
        else:
            yield failed(f"{subject} is not ready. {bundle.message}")


def check_operators(cluster: Cluster) -> Iterator[DoctorFinding]:
    """Asks the cluster and not the controller, so that it works before anything is installed."""
    listed = {
        family: plane.spec.kubernetes
        for plane in _list_kubernetes_planes(cluster)
        for family in plane.spec.families
    }
    undecided = not _list_planes(cluster)
    for family in (each for each in FAMILIES if undecided or each in listed):
        settings = listed.get(family) or KubernetesSettings()
        for operator, namespace in operators_with_namespaces(FAMILIES[family].workload, settings):
            if problem := check_operator(cluster, operator, namespace):
                yield failed(f"{family}: {problem}")
            else:
                yield passed(f"{family}: {operator.title} runs.")


def check_storage_classes(cluster: Cluster) -> Iterator[DoctorFinding]:
    for plane in _list_kubernetes_planes(cluster):
        present = sorted(each["metadata"]["name"] for each in cluster.items(STORAGE_CLASS))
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


def _list_kubernetes_planes(cluster: Cluster) -> list[ServiceDataPlane]:
    return [each for each in _list_planes(cluster) if each.spec.driver == "kubernetes"]


def _list_planes(cluster: Cluster) -> list[ServiceDataPlane]:
    with suppress(NotFoundError):  # Without its CRD, of which another check tells.
        return [ServiceDataPlane.parse(each) for each in cluster.items(ServiceDataPlane.API)]
    return []
