import os
from pathlib import Path

from adapters.home import Home
from adapters.kube.cluster import Cluster


def connect(kubeconfig: Path | None) -> Cluster:
    embedded = Home.from_environment().kubeconfig("admin")
    return Cluster(
        kubeconfig or (embedded if "KUBECONFIG" not in os.environ and embedded.exists() else None)
    )
