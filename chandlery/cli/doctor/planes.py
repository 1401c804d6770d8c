"""What the data planes can run, and whether the cluster has what they name."""

from collections.abc import Iterator
from contextlib import suppress

from chandlery.adapters.kube.builtin import STORAGE_CLASS
from chandlery.adapters.kube.cluster import Cluster
from chandlery.adapters.kube.errors import NotFound
from chandlery.cli.doctor.findings import Finding, fine, wrong
from chandlery.cli.doctor.running import secret_with
from chandlery.contract.kinds import ServiceDataPlane
from chandlery.contract.kinds.data_plane import KubernetesSettings
from chandlery.contract.meta import utc_now
from chandlery.controller.families.on_kubernetes import WORKLOADS
from chandlery.controller.planes.kubernetes.operators import placed, problem_with
from chandlery.controller.planes.kubernetes.site import KEY_ID, SECRET_KEY

# Three of its heartbeats.
_SILENT_AFTER_SECONDS = 90


def families(cluster: Cluster) -> Iterator[Finding]:
    found = _planes(cluster)
    if not found:
        yield wrong("There is no ServiceDataPlane. Publish a catalog: `chandlery catalog apply`.")
    for plane in found:
        yield from findings_on(plane)


def findings_on(plane: ServiceDataPlane) -> Iterator[Finding]:
    seen = plane.status.last_observed_at
    if seen is None:
        yield wrong(f"No controller has ever reported on {plane.name}.")
    elif (utc_now() - seen).total_seconds() > _SILENT_AFTER_SECONDS:
        yield wrong(f"No controller has reported on {plane.name} since {seen:%Y-%m-%d %H:%M} UTC.")
    for bundle in plane.status.bundles:
        subject = f"{plane.name}: {bundle.family}"
        if bundle.ready:
            yield fine(f"{subject} is ready.")
        elif not bundle.installed and plane.spec.driver == "local":
            yield fine(f"{subject} is not offered. {bundle.message}")
        else:
            yield wrong(f"{subject} is not ready. {bundle.message}")


def operators(cluster: Cluster) -> Iterator[Finding]:
    """Asks the cluster and not the controller, so that it works before anything is installed."""
    listed = {
        family: plane.spec.kubernetes
        for plane in _on_kubernetes(cluster)
        for family in plane.spec.families
    }
    undecided = not _planes(cluster)
    for family in (each for each in WORKLOADS if undecided or each in listed):
        settings = listed.get(family) or KubernetesSettings()
        for operator, namespace in placed(WORKLOADS[family], settings):
            if problem := problem_with(cluster, operator, namespace):
                yield wrong(f"{family}: {problem}")
            else:
                yield fine(f"{family}: {operator.title} runs.")


def storage_classes(cluster: Cluster) -> Iterator[Finding]:
    for plane in _on_kubernetes(cluster):
        present = sorted(each["metadata"]["name"] for each in cluster.items(STORAGE_CLASS))
        for name in sorted(plane.storage_classes):
            if name in present:
                yield fine(f"{plane.name}: the StorageClass {name} exists.")
            else:
                has = f"The cluster has {', '.join(present) or 'none'}."
                yield wrong(f"{plane.name}: there is no StorageClass {name}. {has}")


def backup_stores(cluster: Cluster) -> Iterator[Finding]:
    for plane in _on_kubernetes(cluster):
        if store := plane.spec.kubernetes and plane.spec.kubernetes.backup_store:
            yield secret_with(cluster, store.secret_name, {KEY_ID, SECRET_KEY})


def _on_kubernetes(cluster: Cluster) -> list[ServiceDataPlane]:
    return [each for each in _planes(cluster) if each.spec.driver == "kubernetes"]


def _planes(cluster: Cluster) -> list[ServiceDataPlane]:
    with suppress(NotFound):  # Without its CRD, of which another check tells.
        return [ServiceDataPlane.parse(each) for each in cluster.items(ServiceDataPlane.API)]
    return []
