"""Reads the catalog that a cluster runs, and writes the kustomization that renders the same."""

from collections.abc import Iterator
from pathlib import Path
from textwrap import indent

from chandlery.adapters.kube.cluster import Cluster
from chandlery.adapters.kustomize import render_catalog
from chandlery.cli.catalog.validate import CATALOG_KINDS
from chandlery.contract.documents import to_compact_yaml, to_yaml
from chandlery.contract.meta import Json, get_path
from chandlery.contract.names import Annotation
from chandlery.controller.families.registry import find_blueprint

# What the tools that applied an object have left on it.
_TOOL_METADATA_PREFIXES = (
    Annotation.SHIPPED,
    "kubectl.kubernetes.io/",
    "kustomize.toolkit.fluxcd.io/",
    "argocd.argoproj.io/",
)
_HEADER = (
    "# What the cluster ran when this catalog was made. The patches hold what differed from the\n"
    "# components, and override them.\n"
)


def read(cluster: Cluster) -> list[Json]:
    return [
        manifest | {"apiVersion": kind.API.api_version, "kind": name}
        for name, kind in CATALOG_KINDS.items()
        for manifest in cluster.items(kind.API)
    ]


def format_kind_and_name(manifest: Json) -> str:
    return f"{manifest['kind']}/{manifest['metadata']['name']}"


def write_kustomization(
    folder: Path, cluster: str, components: list[str], live: list[Json]
) -> None:
    """Rewrites a cluster's kustomization, so that applying it would change nothing."""
    file = folder / "clusters" / cluster / "kustomization.yaml"
    families = {get_path(manifest, "spec.family") for manifest in live}
    kustomization: Json = {
        "apiVersion": "kustomize.config.k8s.io/v1beta1",
        "kind": "Kustomization",
        "resources": ["../../base"],
        "components": [path for path in components if _is_component_needed(path, families)],
    }
    file.write_text(to_yaml([kustomization]), "utf-8")
    standard = {format_kind_and_name(item): item for item in render_catalog(folder, cluster)}
    running = {format_kind_and_name(item): item for item in map(_strip_tool_metadata, live)}
    patches = [
        patch
        for label, manifest in standard.items()
        if (patch := _render_patch(manifest, running.get(label)))
    ]
    for label in sorted(running.keys() - standard.keys()):
        name = f"{label.replace('/', '-').lower()}.yaml"
        file.with_name(name).write_text(to_yaml([running[label]]), "utf-8")
        kustomization["resources"].append(name)
    text = to_yaml([kustomization])
    if patches:
        text += "patches:\n" + "".join(patches)
    file.write_text(_HEADER + text, "utf-8")


def _is_component_needed(component: str, families: set[str]) -> bool:
    family = Path(component).name.removeprefix("kubernetes-")
    return family in families or find_blueprint(family) is None


def _strip_tool_metadata(stored: Json) -> Json:
    metadata = {"name": stored["metadata"]["name"]}
    for key in ("labels", "annotations"):
        entries = stored["metadata"].get(key, {}).items()
        if filtered := {
            name: value for name, value in entries if not name.startswith(_TOOL_METADATA_PREFIXES)
        }:
            metadata[key] = filtered
    identity = {"apiVersion": stored["apiVersion"], "kind": stored["kind"], "metadata": metadata}
    return identity | {"spec": stored.get("spec", {})}


def _render_patch(standard: Json, running: Json | None) -> str:
    """Returns an entry for `patches`, or an empty string if the two objects agree."""
    kind, name = standard["kind"], standard["metadata"]["name"]
    if running is None:
        identity = {"apiVersion": standard["apiVersion"], "kind": kind, "metadata": {"name": name}}
        body = to_yaml([identity | {"$patch": "delete"}])
    elif steps := list(_json_patch_operations(standard, running)):
        body = to_compact_yaml(steps)
    else:
        return ""
    return f"- target: {{kind: {kind}, name: {name}}}\n  patch: |\n{indent(body, '    ')}"


def _json_patch_operations(standard: Json, running: Json) -> Iterator[Json]:
    # Parsed, so that a default that the API server filled in is no difference.
    kind = CATALOG_KINDS[standard["kind"]]
    ours, theirs = (kind.parse(item).model_dump(by_alias=True) for item in (standard, running))
    changed = [("spec", key) for key, value in ours["spec"].items() if value != theirs["spec"][key]]
    for key in ("labels", "annotations"):
        if standard["metadata"].get(key) != running["metadata"].get(key):
            changed.append(("metadata", key))
    for part, key in changed:
        if key in running[part]:
            yield {"op": "add", "path": f"/{part}/{key}", "value": running[part][key]}
        else:
            yield {"op": "remove", "path": f"/{part}/{key}"}
