from adapters.kube.builtin import SECRET, secret_values
from adapters.kube.cluster import Cluster


class RuntimeReader:
    """Reads what the mirror must never hold, as one person."""

    def __init__(self, cluster: Cluster, subject: str) -> None:
        self._cluster = cluster.acting_as(subject)

    def secret(self, namespace: str, name: str) -> dict[str, str]:
        return secret_values(self._cluster.get(SECRET, name, namespace))
