"""Compares a catalog with a cluster, and brings the cluster up to it."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from chandlery.adapters.kube.builtin import type_of
from chandlery.adapters.kube.cluster import Cluster
from chandlery.cli.catalog import gate, running
from chandlery.cli.catalog.connection import connect
from chandlery.cli.catalog.offers import withdrawn_offers
from chandlery.cli.catalog.render import clusters_in
from chandlery.cli.catalog.running import label_of
from chandlery.cli.catalog.validate import CATALOG_KINDS
from chandlery.contract.errors import ChandleryError
from chandlery.contract.kinds import ManagedService
from chandlery.contract.meta import Json, value_at
from chandlery.contract.names import Annotation
from chandlery.contract.quantities import show_count
from chandlery.contract.rules.differences import Change, differences

# Where a placed service names each kind.
_USED_AT = {
    "ManagedServiceClass": "spec.classRef.name",
    "ManagedServicePlan": "spec.planRef.name",
    "ConnectivityClass": "spec.connectivity.classRef.name",
    "ServiceFamilyBundle": "status.pins.family",
    "ServiceDataPlane": "status.dataPlane",
}


@dataclass(frozen=True)
class _Step:
    manifest: Json
    exists: bool
    changes: list[Change]
    dry_run_result: Json

    def __str__(self) -> str:
        return label_of(self.manifest)

    @property
    def reuses_revision(self) -> bool:
        changed = {change.label for change in self.changes if change.label.startswith("spec.")}
        return (
            self.exists
            and "revision" in self.manifest["spec"]
            and bool(changed)
            and "spec.revision" not in changed
        )


def diff(folder: Path, name: str | None, kubeconfig: Path | None) -> Iterator[str]:
    manifests, _ = gate.valid(folder, _choose(folder, name))
    cluster = connect(kubeconfig)
    services = [each for each in cluster.items(ManagedService.API) if value_at(each, "status.pins")]
    steps, touched = (
        [step for step in _plan(cluster, manifests) if step.changes or not step.exists],
        set(),
    )
    for step in steps:
        kind, own = step.manifest["kind"], step.manifest["metadata"]["name"]
        users = {
            each["metadata"]["uid"] for each in services if value_at(each, _USED_AT[kind]) == own
        }
        touched |= users
        yield (
            f"~ {step} ({show_count(len(users), 'running service')})"
            if step.exists
            else f"+ {step}"
        )
        yield from (
            f"    {change.label}: {change.before} -> {change.after}" for change in step.changes
        )
        if step.reuses_revision:
            yield "    Its revision is unchanged, so apply will refuse it."
    wanted, live = set(map(label_of, manifests)), running.read(cluster)
    yield from (
        f"= {label} is only on the cluster, and stays"
        for label in map(label_of, live)
        if label not in wanted
    )
    yield from withdrawn_offers(live, [step.dry_run_result for step in steps], done=False)
    if not steps:
        yield "Nothing would change."
    else:
        yield (
            f"{show_count(len(steps), 'object')} would change,"
            f" touching {show_count(len(touched), 'running service')}."
        )
        yield "Services keep their pinned revisions until a provider moves them."


def apply(folder: Path, name: str | None, kubeconfig: Path | None) -> Iterator[str]:
    chosen = _choose(folder, name)
    manifests, cluster = gate.passed(folder)[chosen], connect(kubeconfig)
    # Every object is tried first, so that a refusal leaves nothing half-applied.
    steps = _plan(cluster, manifests)
    if hidden := [str(step) for step in steps if step.reuses_revision]:
        raise ChandleryError(
            f"The cluster has other content under the same revision of {', '.join(hidden)}."
            " Give it a new one."
        )
    outcomes = [step.dry_run_result for step in steps]
    withdrawn = list(withdrawn_offers(running.read(cluster), outcomes, done=True))
    for step in steps:
        cluster.apply(step.manifest)
        yield f"{step} {'changed' if step.changes else 'unchanged' if step.exists else 'created'}"
    yield from withdrawn


def _plan(cluster: Cluster, manifests: list[Json]) -> list[_Step]:
    steps, order = [], list(CATALOG_KINDS)
    for manifest in sorted(manifests, key=lambda each: order.index(each["kind"])):
        live = cluster.find(type_of(manifest), manifest["metadata"]["name"])
        outcome = cluster.apply(manifest, dry_run=True)
        steps.append(
            _Step(
                manifest,
                live is not None,
                list(differences(_content(live), _content(outcome))) if live else [],
                outcome,
            )
        )
    return steps


def _content(stored: Json) -> Json:
    metadata = stored["metadata"]
    annotations = {
        key: value
        for key, value in metadata.get("annotations", {}).items()
        if key != Annotation.SHIPPED
    }
    return {
        "labels": metadata.get("labels"),
        "annotations": annotations,
        "spec": stored.get("spec"),
    }


def _choose(folder: Path, name: str | None) -> str:
    known = clusters_in(folder)
    if name in known or (name is None and len(known) == 1):
        return name or known[0]
    raise ChandleryError(f"Choose a cluster with --cluster: {' or '.join(known)}.")
