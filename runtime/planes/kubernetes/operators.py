"""Whether an operator is installed, and runs."""

from contextlib import suppress
from dataclasses import dataclass

from adapters.kube.builtin import DEPLOYMENT
from adapters.kube.cluster import Cluster
from adapters.kube.errors import NotFound
from contract.meta import ApiType, value_at
from runtime.planes.kubernetes.workload import Operator


@dataclass(frozen=True)
class Presence:
    problem: str | None
    namespaces: tuple[str, ...] = ()


def presence_of(cluster: Cluster, operator: Operator) -> Presence:
    install = f"Install {operator.title} {operator.version}"
    for api in operator.kinds:
        if not is_served(cluster, api):
            return Presence(f"{install}: the cluster has no {api.kind} in {api.api_version}.")
    found = cluster.items(DEPLOYMENT, selector=operator.selector)
    if not found:
        return Presence(f"{install}: no Deployment has the label {operator.selector}.")
    namespaces = tuple(each["metadata"]["namespace"] for each in found)
    if any(value_at(each, "status.availableReplicas") for each in found):
        return Presence(None, namespaces)
    return Presence(f"{operator.title} has no pod available in {namespaces[0]}.", namespaces)


def is_served(cluster: Cluster, api: ApiType) -> bool:
    with suppress(NotFound):
        resources = cluster.request("GET", f"/apis/{api.api_version}")["resources"]
        return any(each["name"] == api.plural for each in resources)
    return False
