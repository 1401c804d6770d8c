"""Checks Chandlery's own processes: their Secrets, pods and Leases."""

from collections.abc import Iterator

from chandlery.adapters.kube.builtin import DEPLOYMENT, SECRET
from chandlery.adapters.kube.cluster import Cluster
from chandlery.adapters.kube.leader_election import CONTROLLER_LEASE, MIRROR_LEASE, get_lease_holder
from chandlery.cli.doctor.findings import DoctorFinding, failed, passed
from chandlery.contract.meta import Json, get_path
from chandlery.contract.names import SYSTEM_NAMESPACE

_PROCESSES = ("web", "worker", "mirror", "controller")


def _find_deployments(cluster: Cluster) -> dict[str, Json]:
    """Returns each process's Deployment. There are none under `chandlery up`."""
    return {
        process: deployment
        for process in _PROCESSES
        if (deployment := cluster.find(DEPLOYMENT, f"chandlery-{process}", SYSTEM_NAMESPACE))
    }


def check_secrets(cluster: Cluster) -> Iterator[DoctorFinding]:
    wanted: dict[str, set[str]] = {}
    for deployment in _find_deployments(cluster).values():
        for variable in deployment["spec"]["template"]["spec"]["containers"][0]["env"]:
            source = get_path(variable, "valueFrom.secretKeyRef")
            if source and not source.get("optional"):
                wanted.setdefault(source["name"], set()).add(source["key"])
    for name, keys in wanted.items():
        yield check_secret_keys(cluster, name, keys)


def check_secret_keys(cluster: Cluster, name: str, keys: set[str]) -> DoctorFinding:
    secret = cluster.find(SECRET, name, SYSTEM_NAMESPACE)
    if secret is None:
        return failed(f"There is no Secret {name} in {SYSTEM_NAMESPACE}.")
    if missing := sorted(key for key in keys if not secret.get("data", {}).get(key)):
        return failed(f"The Secret {name} lacks {', '.join(missing)}.")
    return passed(f"The Secret {name} has every key that is needed.")


def check_pods(cluster: Cluster) -> Iterator[DoctorFinding]:
    for process, deployment in _find_deployments(cluster).items():
        available = get_path(deployment, "status.availableReplicas") or 0
        wanted = deployment["spec"]["replicas"]
        text = f"chandlery-{process} has {available} of {wanted} available."
        yield DoctorFinding(available >= max(wanted, 1), text)


def check_leases(cluster: Cluster) -> Iterator[DoctorFinding]:
    # On one machine, the mirror needs no Lease.
    for lease in (CONTROLLER_LEASE, *([MIRROR_LEASE] if _find_deployments(cluster) else [])):
        holder = get_lease_holder(cluster, lease)
        if holder is None:
            yield failed(f"Nobody holds {lease}. See whether it runs, and what its log says.")
        elif not holder.is_alive:
            last = f"{holder.renewed_at:%Y-%m-%d %H:%M:%S} UTC"
            yield failed(f"{lease} has expired: {holder.identity} last renewed it at {last}.")
        else:
            yield passed(f"{lease} is held by {holder.identity}.")
