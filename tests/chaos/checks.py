"""The invariants, as pure functions of evidence. A check yields one message per violation."""

import re
from collections import defaultdict
from dataclasses import dataclass
from itertools import combinations, pairwise

from tests.helpers.manifests import APPROVED, CANCEL, REJECTED

FINAL_PHASES = {"Succeeded", "Failed", "Rejected", "Cancelled"}
_END_WITH_A_BACKUP = {"Backup", "RestoreInPlace", "MajorUpgrade"}
_UID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")


@dataclass(frozen=True)
class Write:
    """A write that the server acknowledged."""

    number: int
    term: tuple[int, str]
    """The member's port and its server's start time. A primary restarts when it is demoted."""
    began: float
    ended: float


@dataclass(frozen=True)
class Process:
    pid: int
    command: str
    supervised: bool


def _by_term(writes):
    terms = defaultdict(list)
    for write in writes:
        terms[write.term].append(write)
    return terms


def lost_rows(acknowledged, stored, allowed_losses=0):
    """Reports missing rows. An allowed loss (an asynchronous failover) covers one term's tail."""
    for (port, _), writes in _by_term(acknowledged).items():
        lost = [write for write in writes if write.number not in stored]
        if lost and allowed_losses and lost == writes[-len(lost) :]:
            allowed_losses -= 1
        elif lost:
            yield f"Lost {len(lost)} rows, from {lost[0].number}, that port {port} acknowledged."


def split_brain(writes):
    """Detects split brain: one term's last write must begin before the other's first one ends."""
    spans = {
        term: (min(write.ended for write in term_writes), max(write.began for write in term_writes))
        for term, term_writes in _by_term(writes).items()
    }
    for (one, (first, last)), (other, (others_first, others_last)) in combinations(
        spans.items(), 2
    ):
        if first < others_last and others_first < last:
            yield f"The members on ports {one[0]} and {other[0]} both took writes."


def longest_gap(writes):
    return max((later.ended - earlier.ended for earlier, later in pairwise(writes)), default=0)


def _status(manifest):
    return manifest.get("status", {})


def _is_marked(manifest, annotation):
    return manifest["metadata"].get("annotations", {}).get(annotation) == "true"


def ran_unapproved(versions, auto_approved):
    """Checks that an operation was allowed to start. `versions` is its history, oldest first."""
    started = [version for version in versions if "startedAt" in _status(version)]
    if not started:
        return
    first, name = started[0], started[0]["metadata"]["name"]
    if first["spec"]["type"] not in auto_approved and not _is_marked(first, APPROVED):
        yield f"{name} ran unapproved."
    before = versions[: versions.index(first)]
    if any(_is_marked(version, mark) for version in before for mark in (CANCEL, REJECTED)):
        yield f"{name} ran after it was withdrawn or rejected."


def ran_twice(versions):
    name = versions[0]["metadata"]["name"]
    for earlier, later in pairwise(map(_status, versions)):
        if earlier.get("phase") in FINAL_PHASES and later.get("phase") != earlier["phase"]:
            yield f"{name} went on after it was {earlier['phase']}."
        elif "startedAt" in earlier and later.get("startedAt") != earlier["startedAt"]:
            yield f"{name} was started twice."


def repeated_effects(operations, backups, passwords):
    """Checks that one service has no more backups or passwords than its operations explain."""
    ran = [
        operation["spec"]["type"] for operation in operations if "startedAt" in _status(operation)
    ]
    taken = sum(backup["spec"]["origin"] == "Manual" for backup in backups)
    if taken > (requested := sum(type_ in _END_WITH_A_BACKUP for type_ in ran)):
        yield f"{taken} backups were taken for {requested} operations."
    if len(passwords) - 1 > (requested := ran.count("RotateCredentials")):
        yield f"The password changed {len(passwords) - 1} times for {requested} rotations."


def unfinished_operations(operations):
    for operation in operations:
        if (status := _status(operation)).get("phase") not in FINAL_PHASES:
            name = operation["metadata"]["name"]
            yield f"{name} is {status.get('phase')}: {status.get('message')}"


def orphaned_processes(processes):
    for process in processes:
        if not process.supervised:
            yield f"Nothing supervises the process {process.pid}, {process.command[:120]}."


def orphaned_names(names, engines):
    """Reports programs, ports, logs and Secrets whose name has the UID of no existing engine."""
    for name in names:
        if (uid := _UID.search(name)) and uid[0] not in engines:
            yield f"{name} belongs to no engine."


def orphaned_folders(paths, engines, backups):
    """Reports folders in the home that belong to no engine or backup.

    `engines` maps UIDs to member counts. `backups` has the UID and name of every usable backup.
    """
    backed_up = {uid for uid, _ in backups}
    for path in paths:
        area, label, *inside = path.parts
        uid = label.rpartition(".")[2]
        if not inside:
            owned = uid in engines or (area != "engines" and uid in backed_up)
        elif area == "engines":
            ordinals = range(1, engines.get(uid, 0) + 1)
            members = (
                f"{part}-{ordinal}" for part in ("member", "sentinel") for ordinal in ordinals
            )
            parts = {"config", "run", "incoming", "service.json", *members}
            owned = len(inside) == 1 and inside[0] in parts
        else:
            owned = area == "archives" or (uid, inside[0]) in backups
        if not owned:
            yield f"{path} belongs to nothing."


def mirror_differences(mirrored, live):
    """Compares the mirror with the cluster. Both arguments map UIDs to manifests."""
    for uid in sorted(mirrored.keys() | live.keys()):
        either = live.get(uid) or mirrored[uid]
        name = f"{either['kind']} {either['metadata']['name']}"
        if uid not in live:
            yield f"The mirror still has {name}."
        elif uid not in mirrored:
            yield f"The mirror lacks {name}."
        elif mirrored[uid] != live[uid]:
            yield f"The mirror has another version of {name}."
