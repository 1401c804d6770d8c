from collections.abc import Callable

from kubernetes import client
from kubernetes.leaderelection.electionconfig import Config
from kubernetes.leaderelection.leaderelection import LeaderElection
from kubernetes.leaderelection.resourcelock.leaselock import LeaseLock

from adapters.kube.cluster import Cluster
from contract.names import SYSTEM_NAMESPACE


def lead(cluster: Cluster, lease: str, identity: str, work: Callable[[], None]) -> None:
    """Waits for the Lease, then runs `work` in a thread. Returns or raises when the Lease is lost.

    The thread cannot be stopped, so the caller must then end the process.
    """
    lock = LeaseLock(lease, SYSTEM_NAMESPACE, identity)
    lock.api_instance = client.CoordinationV1Api(cluster.api)
    settings = Config(
        lock,
        lease_duration=30,
        renew_deadline=20,
        retry_period=5,
        onstarted_leading=work,
        onstopped_leading=lambda: None,
    )
    LeaderElection(settings).run()
