"""Connects to the cluster that `catalog` and `doctor` work on."""

import os
from pathlib import Path

from chandlery.adapters.home import Home
from chandlery.adapters.kube.cluster import Cluster


def resolve_kubeconfig(path: Path | None) -> Path | None:
    """Returns `path`, or else this home's kubeconfig. None leaves the choice to kubectl's rules."""
    embedded = Home.from_environment().kubeconfig("admin")
    return path or (embedded if "KUBECONFIG" not in os.environ and embedded.exists() else None)


def connect(kubeconfig: Path | None) -> Cluster:
    return Cluster(resolve_kubeconfig(kubeconfig))
