"""Compares a catalog with a cluster, and applies it there."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from chandlery.adapters.kube.builtin import get_api_type
from chandlery.adapters.kube.cluster import Cluster
from chandlery.adapters.kustomize import list_clusters
from chandlery.cli.catalog import checks, live_catalog
from chandlery.cli.catalog.live_catalog import format_kind_and_name
from chandlery.cli.catalog.offers import describe_withdrawn_offers
from chandlery.cli.catalog.validate import CATALOG_KINDS
from chandlery.cli.connection import connect
from chandlery.contract.errors import ChandleryError
from chandlery.contract.kinds import ManagedService
from chandlery.contract.meta import Json, get_path
from chandlery.contract.names import Annotation
from chandlery.contract.quantities import format_count
from chandlery.contract.rules.diffs import FieldChange, diff_fields

# Where a placed service names each kind.
_SERVICE_REFERENCE_PATHS = {
    "ManagedServiceClass": "spec.classRef.name",
    "ManagedServicePlan": "spec.planRef.name",
    "ConnectivityClass": "spec.connectivity.classRef.name",
    "ServiceFamilyBundle": "status.pins.family",
    "ServiceDataPlane": "status.dataPlane",
}


@dataclass(frozen=True)
class _PlannedApply:
    manifest: Json
    exists: bool
    changes: list[FieldChange]
    dry_run_result: Json

    def __str__(self) -> str:
        return format_kind_and_name(self.manifest)

    @property
    def reuses_revision(self) -> bool:
        changed = {change.label for change in self.changes if change.label.startswith("spec.")}
        has_revision = self.exists and "revision" in self.manifest["spec"]
        return has_revision and bool(changed) and "spec.revision" not in changed


def diff(folder: Path, name: str | None, kubeconfig: Path | None) -> Iterator[str]:
    manifests, _ = checks.render_and_validate(folder, _choose_cluster(folder, name))
    cluster = connect(kubeconfig)
    services = [item for item in cluster.items(ManagedService.API) if get_path(item, "status.pins")]
    steps = [step for step in _plan_applies(cluster, manifests) if step.changes or not step.exists]
    touched = set()
    for step in steps:
        kind, object_name = step.manifest["kind"], step.manifest["metadata"]["name"]
        users = {
            service["metadata"]["uid"]
            for service in services
            if get_path(service, _SERVICE_REFERENCE_PATHS[kind]) == object_name
        }
        touched |= users
        affected = format_count(len(users), "running service")
        yield f"~ {step} ({affected})" if step.exists else f"+ {step}"
        for change in step.changes:
            yield f"    {change.label}: {change.before} -> {change.after}"
        if step.reuses_revision:
            yield "    Its revision is unchanged, so apply will refuse it."
    wanted, live = set(map(format_kind_and_name, manifests)), live_catalog.read(cluster)
    for label in map(format_kind_and_name, live):
        if label not in wanted:
            yield f"= {label} is only on the cluster, and stays"
    yield from describe_withdrawn_offers(live, [step.dry_run_result for step in steps], done=False)
    if not steps:
        yield "Nothing would change."
    else:
        affected = format_count(len(touched), "running service")
        yield f"{format_count(len(steps), 'object')} would change, touching {affected}."
        yield "Services keep their pinned revisions until a provider moves them."


def apply(folder: Path, name: str | None, kubeconfig: Path | None) -> Iterator[str]:
    chosen = _choose_cluster(folder, name)
    manifests, cluster = checks.check_catalog(folder)[chosen], connect(kubeconfig)
    # Every object is tried first, so that a refusal leaves nothing half-applied.
    steps = _plan_applies(cluster, manifests)
    if reused := [str(step) for step in steps if step.reuses_revision]:
        raise ChandleryError(
            f"The cluster has other content under the same revision of {', '.join(reused)}."
            " Give it a new one."
        )
    outcomes = [step.dry_run_result for step in steps]
    withdrawn = list(describe_withdrawn_offers(live_catalog.read(cluster), outcomes, done=True))
    for step in steps:
        cluster.apply(step.manifest)
        yield f"{step} {'changed' if step.changes else 'unchanged' if step.exists else 'created'}"
    yield from withdrawn


def _plan_applies(cluster: Cluster, manifests: list[Json]) -> list[_PlannedApply]:
    steps, order = [], list(CATALOG_KINDS)
    for manifest in sorted(manifests, key=lambda item: order.index(item["kind"])):
        live = cluster.find(get_api_type(manifest), manifest["metadata"]["name"])
        outcome = cluster.apply(manifest, dry_run=True)
        changes = (
            diff_fields(_comparable_content(live), _comparable_content(outcome)) if live else ()
        )
        steps.append(_PlannedApply(manifest, live is not None, list(changes), outcome))
    return steps


def _comparable_content(stored: Json) -> Json:
    labels = stored["metadata"].get("labels")
    annotations = dict(stored["metadata"].get("annotations", {}))
    annotations.pop(Annotation.SHIPPED, None)
    return {"labels": labels, "annotations": annotations, "spec": stored.get("spec")}


def _choose_cluster(folder: Path, name: str | None) -> str:
    known = list_clusters(folder)
    if name in known or (name is None and len(known) == 1):
        return name or known[0]
    raise ChandleryError(f"Choose a cluster with --cluster: {' or '.join(known)}.")
