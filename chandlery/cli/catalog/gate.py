"""Everything that must hold before a catalog is pushed or applied."""

from collections.abc import Iterator
from pathlib import Path

from chandlery.cli.catalog import lock, sizing, validate
from chandlery.cli.catalog.render import RenderFailed, clusters_in, render
from chandlery.cli.catalog.sources import Finding, Sources
from chandlery.contract.errors import ChandleryError
from chandlery.contract.meta import Json
from chandlery.contract.quantities import show_count

_UPDATE = "Run `chandlery catalog check --update`."


class Failed(ChandleryError):
    def __init__(self, findings: list[Finding]) -> None:
        found = sorted(set(findings))
        super().__init__(
            "\n".join([f"{show_count(len(found), 'problem')} in the catalog.", *map(str, found)])
        )


def valid(folder: Path, cluster: str) -> tuple[list[Json], Sources]:
    sources = Sources(folder, cluster)
    if sources.findings:
        raise Failed(sources.findings)
    try:
        manifests = render(folder, cluster)
    except RenderFailed as error:
        raise Failed([sources.locate_at_root(f"Kustomize: {error}")]) from error
    if findings := validate.findings(manifests, sources):
        raise Failed(findings)
    return manifests, sources


def passed(folder: Path, *, update: bool = False) -> dict[str, list[Json]]:
    """Each cluster's objects. With `update`, records what is new, unless anything is wrong."""
    clusters = {cluster: valid(folder, cluster) for cluster in clusters_in(folder)}
    rendered = {cluster: manifests for cluster, (manifests, _) in clusters.items()}
    locked = lock.read(folder)
    recorded = {*locked, *lock.history(folder)}
    rows, findings = [], []
    for cluster, (manifests, sources) in clusters.items():
        for manifest in manifests:
            if row := lock.row_of(cluster, manifest):
                rows.append(row)
                fault = _revision_fault(row, recorded, locked, update=update)
                findings += [sources.locate(manifest, ["spec", "revision"], fault)] if fault else []
    if findings := findings or ([] if update else list(_stale_table(folder, rendered))):
        raise Failed(findings)
    if update:
        # Rows of objects that left Git stay: the objects are still on their clusters.
        lock.write(folder, [*locked, *rows])
        (folder / sizing.FILE).write_text(sizing.table(rendered), "utf-8")
    return rendered


def _revision_fault(
    row: lock.Row, recorded: set[lock.Row], locked: list[lock.Row], *, update: bool
) -> str | None:
    if any(each[:4] == row[:4] and each.digest != row.digest for each in recorded):
        return (
            f"On {row.cluster}, its content changed but its revision"
            f" is still {row.revision}. Give it a new one."
        )
    return (
        None
        if update or row in locked
        else f"Revision {row.revision} is not in {lock.FILE} for {row.cluster}. {_UPDATE}"
    )


def _stale_table(folder: Path, rendered: dict[str, list[Json]]) -> Iterator[Finding]:
    table = folder / sizing.FILE
    if not table.exists() or table.read_text("utf-8-sig", "replace") != sizing.table(rendered):
        yield Finding(sizing.FILE, 1, f"It no longer shows the plans as they are. {_UPDATE}")
