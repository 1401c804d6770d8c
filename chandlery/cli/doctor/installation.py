"""Checks the Kubernetes version, and that this release's objects are installed."""

from collections.abc import Iterator

from chandlery.adapters.kube.builtin import get_api_type
from chandlery.adapters.kube.cluster import Cluster
from chandlery.cli.doctor.findings import DoctorFinding, failed, passed
from chandlery.stack import install

_REMEDY = "Install or upgrade the chart of this release."


def check_version(cluster: Cluster) -> Iterator[DoctorFinding]:
    yield passed(f"Kubernetes {install.check_version(cluster)}.")


def check_objects(folder: str, cluster: Cluster) -> Iterator[DoctorFinding]:
    shipped = list(install.load_manifests(folder))
    missing, altered = [], []
    for manifest in shipped:
        name, namespace = manifest["metadata"]["name"], manifest["metadata"].get("namespace", "")
        live = cluster.find(get_api_type(manifest), name, namespace)
        label = f"{manifest['kind']} {namespace}{'/' if namespace else ''}{name}"
        if live is None:
            missing.append(label)
        elif not _matches_shipped(live, manifest):
            altered.append(label)
    if len(missing) == len(shipped):
        yield failed(f"None of the {len(shipped)} objects is there. {_REMEDY}")
        return
    if missing:
        yield failed(f"Missing: {', '.join(missing)}. {_REMEDY}")
    if altered:
        yield failed(f"Not as in this release: {', '.join(altered)}. {_REMEDY}")
    if not (missing or altered):
        yield passed(f"All {len(shipped)} objects are as in this release.")


def _matches_shipped(live: object, shipped: object) -> bool:
    """Compares two values, allowing for the defaults that the server adds and the empty values that
    it drops."""
    if live is None:
        return not shipped
    if isinstance(shipped, dict):
        return isinstance(live, dict) and all(
            _matches_shipped(live.get(k), v) for k, v in shipped.items()
        )
    if isinstance(shipped, list):
        return (
            isinstance(live, list)
            and len(live) == len(shipped)
            and all(map(_matches_shipped, live, shipped))
        )
    return live == shipped
