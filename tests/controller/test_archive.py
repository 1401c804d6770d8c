"""Recovery windows and pruning, for Barman's files and for those that Chandlery 0.1.0 wrote."""

import json
import os

import pytest

from chandlery.adapters.home import Home
from chandlery.controller.families.postgresql.local import archive
from chandlery.controller.planes.interface import BackupSource, EngineId
from chandlery.controller.planes.local.plane import LocalPlane

ENGINE = EngineId("acme-shop", "orders", "uid")


@pytest.fixture
def plane(tmp_path):
    return LocalPlane("local", Home(tmp_path), [])


def segment(number, timeline=1):
    return f"{timeline:08X}{number // 256:08X}{number % 256:08X}"


def by_barman(name):
    return f"wals/{name}" if name.endswith(".history") else f"wals/{name[:16]}/{name}"


def by_release(name):
    return f"{name}.gz"


def backup_from(plane, number, writer=by_barman):
    folder = plane.backup_path(ENGINE, f"from-{number}")
    folder.mkdir(parents=True)
    if writer is by_release:
        (folder / "backup_label").write_text(f"START WAL LOCATION: 0/0 (file {segment(number)})\n")
    else:
        summary = {"id": "1", "full_id": "1", "major": "17", "size_bytes": 1}
        (folder / "backup.json").write_text(
            json.dumps(summary | {"first_segment": segment(number)})
        )
    return BackupSource(ENGINE, folder.name, "")


def fill(plane, names, data_id=""):
    folder = archive.archive_folder(plane, ENGINE, data_id)
    for second, name in enumerate(names, 1):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()
        os.utime(folder / name, (second, second))
    return folder


def list_files(folder):
    return {str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("writer", [by_barman, by_release])
def test_a_recovery_window_spans_a_failover_but_not_a_gap(plane, writer):
    names = segment(255), segment(256, 2), f"{segment(257)}.partial", segment(258, 2)
    unfinished = f".barman/incoming/{segment(257, 2)}", f"{by_barman(segment(257, 2))}.compressed"
    fill(plane, [*map(writer, names), *unfinished])
    before, after = backup_from(plane, 255, writer), backup_from(plane, 258, writer)
    windows = archive.recovery_windows(plane, [before, after])
    assert [
        (windows[backup].latest.second, windows[backup].complete) for backup in (before, after)
    ] == [
        (2, False),
        (4, True),
    ]


def test_a_recovery_window_spans_the_upgrade_to_barman(plane):
    fill(plane, [by_release(segment(1)), by_release(segment(2)), by_barman(segment(3))])
    [window] = archive.recovery_windows(plane, [backup_from(plane, 1, by_release)]).values()
    assert (window.latest.second, window.complete, window.last_file) == (3, True, segment(3))


@pytest.mark.parametrize("writer", [by_barman, by_release])
def test_only_what_no_backup_needs_is_removed(plane, writer):
    kept = [*map(writer, (segment(257), "00000002.history", segment(258, 2)))]
    folder = fill(plane, [writer(segment(255)), writer(segment(256)), *kept])
    replaced = fill(plane, [writer(segment(1))], data_id="earlier")
    needed = [backup_from(plane, 257, writer)]
    for _ in range(2):
        archive.prune(plane, ENGINE, needed, "")
    assert list_files(folder) == set(kept)
    assert not (folder / "wals" / segment(255)[:16]).exists()
    assert not replaced.exists()
    archive.prune(plane, ENGINE, [], None)
    assert not plane.archive_folder(ENGINE).exists()


def test_without_a_backup_only_what_barman_is_working_on_stays(plane):
    busy = {f".barman/incoming/{segment(2)}", f"{by_barman(segment(2))}.compressed"}
    folder = fill(plane, [by_barman(segment(1)), *busy])
    archive.prune(plane, ENGINE, [], "")
    assert list_files(folder) == busy


def test_pruning_follows_no_link_out_of_the_archive(plane, tmp_path):
    (elsewhere := tmp_path / "elsewhere").mkdir()
    (elsewhere / segment(1)).touch()
    (fill(plane, [by_barman(segment(2))]) / "wals" / "link").symlink_to(elsewhere)
    archive.prune(plane, ENGINE, [], "")
    assert list_files(elsewhere) == {segment(1)}
