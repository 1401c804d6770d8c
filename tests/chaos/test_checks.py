"""Every check passes on valid evidence, and fails on altered evidence."""

from pathlib import Path

import pytest

from tests.chaos import checks
from tests.chaos.checks import Process, Write
from tests.helpers.manifests import APPROVED, CANCEL, REJECTED

OLD, NEW, BACK = (5001, "09:00"), (5002, "09:00"), (5001, "09:05")
OURS, THEIRS = (f"{digit * 8}-0000-0000-0000-000000000000" for digit in "ab")


def writes(*terms):
    return [Write(number, term, number, number + 0.5) for number, term in enumerate(terms, 1)]


def operation(phase, started=None, marks=(), type_="Scale"):
    return {
        "metadata": {"name": "grow", "annotations": dict.fromkeys(marks, "true")},
        "spec": {"type": type_},
        "status": {"phase": phase, **({"startedAt": started} if started else {})},
    }


@pytest.mark.parametrize(
    ("stored", "excused", "faults"),
    [
        ({1, 2, 3, 4, 5, 6}, 0, 0),
        ({1, 2, 4, 5}, 0, 1),
        ({1, 2, 4, 5}, 1, 0),
        ({1, 3, 4, 5}, 1, 1),
        ({1, 2, 4}, 1, 1),
    ],
)
def test_an_allowed_loss_covers_only_the_last_rows_of_one_term(stored, excused, faults):
    acknowledged = writes(OLD, OLD, OLD, NEW, NEW)
    assert len(list(checks.lost_rows(acknowledged, stored, excused))) == faults


def test_primaries_may_alternate_but_never_overlap():
    assert list(checks.split_brain(writes(OLD, OLD, NEW, NEW, BACK))) == []
    answered_late = Write(0, OLD, began=2.9, ended=9)
    assert list(checks.split_brain([*writes(OLD, OLD, NEW, NEW), answered_late])) == []
    assert list(checks.split_brain(writes(OLD, NEW, OLD))) == [
        "The members on ports 5001 and 5002 both took writes."
    ]


def test_the_gap_is_the_longest_time_between_two_acknowledgements():
    assert checks.longest_gap([*writes(OLD, OLD), Write(3, NEW, 9, 9.5)]) == 7


@pytest.mark.parametrize(
    ("before", "at_start", "auto_approved", "fault"),
    [
        ([APPROVED], [APPROVED], [], ""),
        ([], [], ["Scale"], ""),
        ([], [], ["Backup"], "grow ran unapproved."),
        ([APPROVED, CANCEL], [APPROVED, CANCEL], [], "grow ran after"),
        ([REJECTED], [REJECTED], ["Scale"], "grow ran after"),
    ],
)
def test_an_operation_starts_only_with_approval(before, at_start, auto_approved, fault):
    too_late = operation("Running", "09:00", [APPROVED, CANCEL])
    versions = [operation("Pending", None, before), operation("Running", "09:00", at_start)]
    message = " ".join(checks.ran_unapproved([*versions, too_late], auto_approved))
    assert (bool(message), message.startswith(fault)) == (bool(fault), True)


def test_an_operation_starts_once_and_stays_ended():
    once = [operation("Pending"), operation("Running", "09:00"), operation("Failed", "09:00")]
    assert list(checks.ran_twice(once)) == []
    assert list(checks.ran_twice([*once, once[1]])) == ["grow went on after it was Failed."]
    again = [*once[:2], operation("Running", "09:01")]
    assert list(checks.ran_twice(again)) == ["grow was started twice."]


def test_an_operation_has_its_effect_once():
    ran = [
        operation("Succeeded", "09:00", type_=type_) for type_ in ("Backup", "RotateCredentials")
    ]
    ran.append(operation("Rejected", type_="Backup"))
    manual, scheduled = ({"spec": {"origin": origin}} for origin in ("Manual", "Scheduled"))
    assert list(checks.repeated_effects(ran, [manual, scheduled], {"a", "b"})) == []
    assert list(checks.repeated_effects(ran, [manual, manual], {"a", "b", "c"})) == [
        "2 backups were taken for 1 operations.",
        "The password changed 2 times for 1 rotations.",
    ]


def test_every_operation_must_end():
    phases = ("Succeeded", "Cancelled", "Running", None)
    assert len(list(checks.unfinished_operations(map(operation, phases)))) == 2


def test_a_process_needs_a_supervisor_and_a_name_needs_an_engine():
    [stray] = checks.orphaned_processes([Process(7, "etcd", True), Process(8, "nginx", False)])
    assert "8, nginx" in stray
    names = ["web", f"shop.db.{OURS}.proxy", f"port.shop.db.{THEIRS}.member-1"]
    assert list(checks.orphaned_names(names, {OURS: 1})) == [f"{names[2]} belongs to no engine."]


@pytest.mark.parametrize(
    ("path", "orphaned"),
    [
        ("engines/shop.db.{ours}/member-2", False),
        ("engines/shop.db.{ours}/member-3", True),
        ("engines/shop.db.{ours}/trial-x", True),
        ("engines/shop.db.{ours}/incoming/data", True),
        ("engines/shop.db.{theirs}", True),
        ("backups/shop.db.{theirs}", False),
        ("backups/shop.db.{theirs}/last", False),
        ("backups/shop.db.{theirs}/last.partial", True),
        ("backups/shop.db.{ours}/last", True),
        ("archives/shop.db.{theirs}/first", False),
        ("archives/shop.db.unknown", True),
    ],
)
def test_a_folder_needs_an_engine_or_a_backup(path, orphaned):
    paths = [Path(path.format(ours=OURS, theirs=THEIRS))]
    assert any(checks.orphaned_folders(paths, {OURS: 2}, {(THEIRS, "last")})) == orphaned


def test_the_mirror_must_have_the_same_objects_in_the_same_versions():
    def objects(**versions):
        return {
            name: {"kind": "Plan", "metadata": {"name": name, "resourceVersion": version}}
            for name, version in versions.items()
        }

    assert list(checks.mirror_differences(objects(a=1, b=1, d=1), objects(b=2, c=1, d=1))) == [
        "The mirror still has Plan a.",
        "The mirror has another version of Plan b.",
        "The mirror lacks Plan c.",
    ]
