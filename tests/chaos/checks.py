"""The promises, as functions of evidence. Each yields what is wrong, in words."""

import re
from collections import defaultdict
from dataclasses import dataclass
from itertools import combinations, pairwise

from tests.helpers.manifests import APPROVED, CANCEL, REJECTED

FINAL = {"Succeeded", "Failed", "Rejected", "Cancelled"}
_END_WITH_A_BACKUP = {"Backup", "RestoreInPlace", "MajorUpgrade"}
_UID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")


@dataclass(frozen=True)
class Write:
    """One that was acknowledged."""

    number: int
    term: tuple[int, str]
    """The member's port, and when its server started. Giving up the lead takes a restart."""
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


def lost_rows(acknowledged, stored, excused=0):
    """Each excuse, such as an asynchronous failover, covers the last rows of one term."""
    for (port, _), writes in _by_term(acknowledged).items():
        lost = [each for each in writes if each.number not in stored]
        if lost and excused and lost == writes[-len(lost) :]:
            excused -= 1
        elif lost:
            yield f"Lost {len(lost)} rows, from {lost[0].number}, that port {port} acknowledged."


def two_writers(writes):
    """Of two terms, one must have begun its last write before the other's first had ended."""
    spans = {
        term: (min(each.ended for each in own), max(each.began for each in own))
        for term, own in _by_term(writes).items()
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


def _marked(manifest, annotation):
    return manifest["metadata"].get("annotations", {}).get(annotation) == "true"


def ran_unapproved(versions, auto_approved):
    """`versions` are all those of one operation, oldest first."""
    started = [each for each in versions if "startedAt" in _status(each)]
    if not started:
        return
    first, name = started[0], started[0]["metadata"]["name"]
    if first["spec"]["type"] not in auto_approved and not _marked(first, APPROVED):
        yield f"{name} ran unapproved."
    before = versions[: versions.index(first)]
    if any(_marked(each, mark) for each in before for mark in (CANCEL, REJECTED)):
        yield f"{name} ran after it was withdrawn or rejected."


def ran_twice(versions):
    name = versions[0]["metadata"]["name"]
    for earlier, later in pairwise(map(_status, versions)):
        if earlier.get("phase") in FINAL and later.get("phase") != earlier["phase"]:
            yield f"{name} went on after it was {earlier['phase']}."
        elif "startedAt" in earlier and later.get("startedAt") != earlier["startedAt"]:
            yield f"{name} was started twice."


def repeated_effects(operations, backups, passwords):
    """Of one service: its operations, its backups, and each password that its owner was given."""
    ran = [each["spec"]["type"] for each in operations if "startedAt" in _status(each)]
    taken = sum(each["spec"]["origin"] == "Manual" for each in backups)
    if taken > (asked := sum(each in _END_WITH_A_BACKUP for each in ran)):
        yield f"{taken} backups were taken for {asked} operations."
    if len(passwords) - 1 > (asked := ran.count("RotateCredentials")):
        yield f"The password changed {len(passwords) - 1} times for {asked} rotations."


def unended(operations):
    for each in operations:
        if (status := _status(each)).get("phase") not in FINAL:
            yield f"{each['metadata']['name']} is {status.get('phase')}: {status.get('message')}"


def orphaned_processes(processes):
    for each in processes:
        if not each.supervised:
            yield f"Nothing supervises the process {each.pid}, {each.command[:120]}."


def orphaned_names(names, engines):
    """Programs, ports, logs and Secrets carry the UID of their engine."""
    for name in names:
        if (uid := _UID.search(name)) and uid[0] not in engines:
            yield f"{name} belongs to no engine."


def orphaned_folders(paths, engines, backups):
    """`paths` lie in the home, `engines` gives each UID's number of members, and `backups` are the
    UID and name of each usable one."""
    backed_up = {uid for uid, _ in backups}
    for path in paths:
        area, label, *inside = path.parts
        uid = label.rpartition(".")[2]
        if not inside:
            owned = uid in engines or (area != "engines" and uid in backed_up)
        elif area == "engines":
            ordinals = range(1, engines.get(uid, 0) + 1)
            members = (f"{part}-{each}" for part in ("member", "sentinel") for each in ordinals)
            owned = len(inside) == 1 and inside[0] in {"config", "run", "incoming", *members}
        else:
            owned = area == "archives" or (uid, inside[0]) in backups
        if not owned:
            yield f"{path} belongs to nothing."


def mirror_differences(mirrored, live):
    """Both give each object by its UID."""
    for uid in sorted(mirrored.keys() | live.keys()):
        either = live.get(uid) or mirrored[uid]
        name = f"{either['kind']} {either['metadata']['name']}"
        if uid not in live:
            yield f"The mirror still has {name}."
        elif uid not in mirrored:
            yield f"The mirror lacks {name}."
        elif mirrored[uid] != live[uid]:
            yield f"The mirror has another version of {name}."
