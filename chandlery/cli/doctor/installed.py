"""Whether the cluster can hold Chandlery, and has what this release puts there."""

from collections.abc import Iterator

from chandlery.adapters.kube.builtin import type_of
from chandlery.adapters.kube.cluster import Cluster
from chandlery.cli.doctor.findings import Finding, fine, wrong
from chandlery.stack import install

_REMEDY = "Install or upgrade the chart of this release."


def version(cluster: Cluster) -> Iterator[Finding]:
    yield fine(f"Kubernetes {install.check_version(cluster)}.")


def objects(folder: str, cluster: Cluster) -> Iterator[Finding]:
    shipped = list(install.manifests(folder))
    missing, altered = [], []
    for manifest in shipped:
        name, namespace = manifest["metadata"]["name"], manifest["metadata"].get("namespace", "")
        live = cluster.find(type_of(manifest), name, namespace)
        label = f"{manifest['kind']} {namespace}{'/' if namespace else ''}{name}"
        if live is None:
            missing.append(label)
        elif not _holds(live, manifest):
            altered.append(label)
    if len(missing) == len(shipped):
        yield wrong(f"None of the {len(shipped)} objects is there. {_REMEDY}")
        return
    if missing:
        yield wrong(f"Missing: {', '.join(missing)}. {_REMEDY}")
    if altered:
        yield wrong(f"Not as in this release: {', '.join(altered)}. {_REMEDY}")
    if not (missing or altered):
        yield fine(f"All {len(shipped)} objects are as in this release.")


def _holds(live: object, shipped: object) -> bool:
    """The server adds defaults, and drops what is empty."""
    if live is None:
        return not shipped
    if isinstance(shipped, dict):
        return isinstance(live, dict) and all(_holds(live.get(k), v) for k, v in shipped.items())
    if isinstance(shipped, list):
        return (
            isinstance(live, list) and len(live) == len(shipped) and all(map(_holds, live, shipped))
        )
    return live == shipped
