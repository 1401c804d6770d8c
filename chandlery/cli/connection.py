import os
from pathlib import Path

from chandlery.adapters.home import Home
from chandlery.adapters.kube.cluster import Cluster


def resolve_kubeconfig(given: Path | None) -> Path | None:
    """Returns the given one or this home's. None leaves the choice to kubectl's rules."""
    embedded = Home.from_environment().kubeconfig("admin")
    return given or (embedded if "KUBECONFIG" not in os.environ and embedded.exists() else None)


def connect(kubeconfig: Path | None) -> Cluster:
    return Cluster(resolve_kubeconfig(kubeconfig))
