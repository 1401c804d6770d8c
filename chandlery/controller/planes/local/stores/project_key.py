"""Gives a project the key that opens the copies in its own buckets, and nothing else."""

from chandlery.adapters.home import Home
from chandlery.adapters.kube.builtin import SECRET, opaque_secret, secret_bytes
from chandlery.adapters.kube.cluster import Cluster
from chandlery.adapters.recovery_key import RecoveryKey

# The dot keeps it apart from the Secrets that are named after services.
SECRET_NAME, SECRET_KEY = "backup-store.age", "identity"


def publish_project_key(cluster: Cluster, home: Home, project: str) -> None:
    """Writes the Secret. It has no owner, because backups outlive their service."""
    identity = f"{RecoveryKey.of_home(home).project_key(project)}\n".encode()
    found = cluster.find(SECRET, SECRET_NAME, project)
    if found is None or secret_bytes(found).get(SECRET_KEY) != identity:
        metadata = {"name": SECRET_NAME, "namespace": project}
        cluster.apply(opaque_secret(metadata, {SECRET_KEY: identity}))
