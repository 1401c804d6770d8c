"""The checks that a catalog must pass before it is pushed or applied."""

from collections.abc import Iterator
from pathlib import Path

from chandlery.adapters.kustomize import KustomizeError, list_clusters, render_catalog
from chandlery.cli.catalog import lock, sizing, validate
from chandlery.cli.catalog.source_map import CatalogFinding, SourceMap
from chandlery.contract.errors import ChandleryError
from chandlery.contract.meta import Json
from chandlery.contract.quantities import format_count

_UPDATE_HINT = "Run `chandlery catalog check --update`."


class CatalogCheckError(ChandleryError):
    def __init__(self, findings: list[CatalogFinding]) -> None:
        unique = sorted(set(findings))
        heading = f"{format_count(len(unique), 'problem')} in the catalog."
        super().__init__("\n".join([heading, *map(str, unique)]))


def render_and_validate(folder: Path, cluster: str) -> tuple[list[Json], SourceMap]:
    sources = SourceMap(folder, cluster)
    if sources.findings:
        raise CatalogCheckError(sources.findings)
    try:
        manifests = render_catalog(folder, cluster)
    except KustomizeError as error:
        raise CatalogCheckError([sources.locate_at_root(f"Kustomize: {error}")]) from error
    if findings := validate.validate_manifests(manifests, sources):
        raise CatalogCheckError(findings)
    return manifests, sources


def check_catalog(folder: Path, *, update: bool = False) -> dict[str, list[Json]]:
    """Checks and returns each cluster's objects. If they pass, `update` records new revisions."""
    clusters = {cluster: render_and_validate(folder, cluster) for cluster in list_clusters(folder)}
    rendered = {cluster: manifests for cluster, (manifests, _) in clusters.items()}
    locked = lock.read(folder)
    recorded = {*locked, *lock.read_git_history(folder)}
    rows, findings = [], []
    for cluster, (manifests, sources) in clusters.items():
        for manifest in manifests:
            if row := lock.build_entry(cluster, manifest):
                rows.append(row)
                if problem := _check_revision(row, recorded, locked, update=update):
                    findings.append(sources.locate(manifest, ["spec", "revision"], problem))
    if findings := findings or ([] if update else list(_check_sizing_table(folder, rendered))):
        raise CatalogCheckError(findings)
    if update:
        # Rows of objects that left Git stay: the objects are still on their clusters.
        lock.write(folder, [*locked, *rows])
        (folder / sizing.FILE).write_text(sizing.render_table(rendered), "utf-8")
    return rendered


def _check_revision(
    row: lock.LockEntry,
    recorded: set[lock.LockEntry],
    locked: list[lock.LockEntry],
    *,
    update: bool,
) -> str | None:
    if any(entry[:4] == row[:4] and entry.digest != row.digest for entry in recorded):
        return (
            f"On {row.cluster}, its content changed but its revision"
            f" is still {row.revision}. Give it a new one."
        )
    if update or row in locked:
        return None
    return f"Revision {row.revision} is not in {lock.FILE} for {row.cluster}. {_UPDATE_HINT}"


def _check_sizing_table(folder: Path, rendered: dict[str, list[Json]]) -> Iterator[CatalogFinding]:
    table, expected = folder / sizing.FILE, sizing.render_table(rendered)
    if not table.exists() or table.read_text("utf-8-sig", "replace") != expected:
        yield CatalogFinding(sizing.FILE, 1, f"The sizing table is out of date. {_UPDATE_HINT}")
