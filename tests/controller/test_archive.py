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


def backup_from(plane, number):
    folder = plane.backup_path(ENGINE, f"from-{number}")
    folder.mkdir(parents=True)
    (folder / "backup_label").write_text(f"START WAL LOCATION: 0/0 (file {segment(number)})\n")
    return BackupSource(ENGINE, folder.name, "")


def fill(plane, *names, data_id=""):
    folder = archive.archive_folder(plane, ENGINE, data_id)
    folder.mkdir(parents=True)
    for second, name in enumerate(names, 1):
        (folder / f"{name}.gz").touch()
        os.utime(folder / f"{name}.gz", (second, second))
    return folder


def test_a_recovery_window_spans_a_failover_but_not_a_gap(plane):
    fill(plane, segment(255), segment(256, 2), f"{segment(257)}.partial", segment(258, 2))
    before, after = backup_from(plane, 255), backup_from(plane, 258)
    windows = archive.recovery_windows(plane, [before, after])
    assert [
        (windows[backup].latest.second, windows[backup].complete) for backup in (before, after)
    ] == [
        (2, False),
        (4, True),
    ]


def test_only_what_no_backup_needs_is_removed(plane):
    folder = fill(plane, segment(1), segment(2), "00000002.history", segment(3, 2))
    replaced = fill(plane, segment(1), data_id="earlier")
    archive.prune(plane, ENGINE, [backup_from(plane, 2)], "")
    assert sorted(path.stem for path in folder.iterdir()) == [
        segment(2),
        "00000002.history",
        segment(3, 2),
    ]
    assert not replaced.exists()
    archive.prune(plane, ENGINE, [], None)
    assert not plane.archive_folder(ENGINE).exists()
