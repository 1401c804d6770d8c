"""Checks that an operator is installed and running."""

from contextlib import suppress

from chandlery.adapters.kube.builtin import DEPLOYMENT
from chandlery.adapters.kube.cluster import Cluster
from chandlery.adapters.kube.errors import NotFoundError
from chandlery.contract.kinds.data_plane import KubernetesSettings
from chandlery.contract.meta import ApiType, get_path
from chandlery.controller.planes.kubernetes.workload import RequiredOperator, Workload


def operators_with_namespaces(
    workload: Workload, plane: KubernetesSettings
) -> list[tuple[RequiredOperator, str]]:
    """Pairs operators with their namespaces, never found by a label: a tenant could copy one."""
    override = plane.operator_namespaces.get(workload.blueprint.family)
    return [(operator, override or operator.namespace) for operator in workload.operators]


def check_operator(cluster: Cluster, operator: RequiredOperator, namespace: str) -> str | None:
    install = f"Install {operator.title} {operator.version}"
    for api in operator.kinds:
        if not is_served(cluster, api):
            return f"{install}: the cluster has no {api.kind} in {api.api_version}."
    deployments = cluster.items(DEPLOYMENT, namespace, operator.selector)
    if not deployments:
        return f"{install}: no Deployment in {namespace} has the label {operator.selector}."
    if any(get_path(deployment, "status.availableReplicas") for deployment in deployments):
        return None
    return f"{operator.title} has no pod available in {namespace}."


def is_served(cluster: Cluster, api: ApiType) -> bool:
    with suppress(NotFoundError):
        resources = cluster.request("GET", f"/apis/{api.api_version}")["resources"]
        return any(resource["name"] == api.plural for resource in resources)
    return False
