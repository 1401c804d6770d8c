"""The families that the Kubernetes plane runs. This file is the only place that lists them."""

from importlib import import_module

from chandlery.adapters.kube.cluster import Cluster
from chandlery.controller.planes.kubernetes.plane import KubernetesPlane
from chandlery.controller.planes.kubernetes.workload import Workload

_FAMILIES = [
    "postgresql",
    "mariadb",
    "mysql",
    "clickhouse",
    "valkey",
    "kafka",
    "forgejo",
]

WORKLOADS: dict[str, Workload] = {
    each: import_module(f"chandlery.controller.families.{each}.kubernetes").WORKLOAD
    for each in _FAMILIES
}
BLUEPRINTS = {family: each.blueprint for family, each in WORKLOADS.items()}


def build_kubernetes_plane(name: str, cluster: Cluster) -> KubernetesPlane:
    return KubernetesPlane(name, cluster, WORKLOADS.values())
