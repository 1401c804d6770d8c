"""Whether Chandlery's own processes can start, and run."""

from collections.abc import Iterator

from chandlery.adapters.kube.builtin import DEPLOYMENT, SECRET
from chandlery.adapters.kube.cluster import Cluster
from chandlery.adapters.kube.election import CONTROLLER_LEASE, MIRROR_LEASE, holder_of
from chandlery.cli.doctor.findings import Finding, fine, wrong
from chandlery.contract.meta import Json, value_at
from chandlery.contract.names import SYSTEM_NAMESPACE

_PROCESSES = ("web", "worker", "mirror", "controller")


def _deployments(cluster: Cluster) -> dict[str, Json]:
    """None under `chandlery up`, whose processes are no pods."""
    found = {x: cluster.find(DEPLOYMENT, f"chandlery-{x}", SYSTEM_NAMESPACE) for x in _PROCESSES}
    return {process: each for process, each in found.items() if each}


def secrets(cluster: Cluster) -> Iterator[Finding]:
    wanted: dict[str, set[str]] = {}
    for deployment in _deployments(cluster).values():
        for variable in deployment["spec"]["template"]["spec"]["containers"][0]["env"]:
            source = value_at(variable, "valueFrom.secretKeyRef")
            if source and not source.get("optional"):
                wanted.setdefault(source["name"], set()).add(source["key"])
    for name, keys in wanted.items():
        yield secret_with(cluster, name, keys)


def secret_with(cluster: Cluster, name: str, keys: set[str]) -> Finding:
    secret = cluster.find(SECRET, name, SYSTEM_NAMESPACE)
    if secret is None:
        return wrong(f"There is no Secret {name} in {SYSTEM_NAMESPACE}.")
    if missing := sorted(key for key in keys if not secret.get("data", {}).get(key)):
        return wrong(f"The Secret {name} lacks {', '.join(missing)}.")
    return fine(f"The Secret {name} has every key that is needed.")


def pods(cluster: Cluster) -> Iterator[Finding]:
    for process, deployment in _deployments(cluster).items():
        available = value_at(deployment, "status.availableReplicas") or 0
        wanted = deployment["spec"]["replicas"]
        text = f"chandlery-{process} has {available} of {wanted} available."
        yield Finding(available >= max(wanted, 1), text)


def leases(cluster: Cluster) -> Iterator[Finding]:
    # On one machine, the mirror needs no Lease.
    for lease in (CONTROLLER_LEASE, *([MIRROR_LEASE] if _deployments(cluster) else [])):
        holder = holder_of(cluster, lease)
        if holder is None:
            yield wrong(f"Nobody holds {lease}. See whether it runs, and what its log says.")
        elif not holder.is_alive:
            last = f"{holder.renewed_at:%Y-%m-%d %H:%M:%S} UTC"
            yield wrong(f"{lease} has expired: {holder.identity} last renewed it at {last}.")
        else:
            yield fine(f"{lease} is held by {holder.identity}.")
