"""A drill replays the archive to its end, and no recovery takes damage for that end."""

import subprocess
from contextlib import contextmanager
from datetime import timedelta

import pytest

from chandlery.contract.meta import utc_now
from chandlery.controller.families.postgresql.local import archive, barman
from chandlery.controller.planes.interface import DriverError
from tests.helpers.waiting import eventually


@pytest.fixture(scope="module")
def history(service):
    """A backup, and the files of three segments that were archived after it."""
    service.sql("CREATE TABLE kept (n int)")
    source, files = service.back_up(), []
    folder = archive.archive_folder(service.machine.plane, service.engine.id, "")
    for _ in range(3):
        service.sql("INSERT INTO kept SELECT generate_series(1, 1000)")
        [(name,)] = service.as_superuser("SELECT pg_walfile_name(pg_switch_wal())")
        files.append(folder / "wals" / name[:16] / name)
    eventually(files[-1].exists)
    return source, files


def drill(service, source):
    try:
        eventually(lambda: service.driver.backups.run_drill(service.engine, source))
        folder = service.layout.root / "drill" / "data"
        [history] = folder.glob("pg_wal/*.history")
        return history.read_text()
    finally:
        eventually(lambda: service.driver.backups.clean_up_drill(service.engine))


@contextmanager
def corrupted(file, change):
    original = file.read_bytes()
    file.write_bytes(change(original))
    yield
    file.write_bytes(original)


def truncated(packed):
    return packed[: len(packed) // 2]


def with_a_bad_record(packed):
    zstd = barman.TOOLS.program("zstd")
    wal = subprocess.check_output([zstd, "-d"], input=packed)
    return subprocess.check_output([zstd], input=wal[:9000] + b"\xff" * 64 + wal[9064:])


def test_a_drill_replays_every_segment_and_leaves_the_archive_as_it_was(service, history):
    source, files = history
    before = {file: file.read_bytes() for file in files[0].parent.glob("0*")}
    ended_at = drill(service, source).split()[1]
    assert int(ended_at.partition("/")[2], 16) >> 24 > int(files[-1].stem[16:], 16)
    assert {file: file.read_bytes() for file in before} == before
    assert not list(files[0].parents[1].glob("00000002*"))


@pytest.mark.parametrize(
    ("which", "change"), [(1, truncated), (1, with_a_bad_record), (2, with_a_bad_record)]
)
def test_a_drill_names_the_damaged_segment(service, history, which, change):
    source, files = history
    cause = f"{files[which].stem} is damaged"
    with corrupted(files[which], change), pytest.raises(DriverError, match=cause):
        drill(service, source)


def test_a_missing_segment_is_named_and_fails_the_drill(service, history):
    source, files = history
    aside = files[1].rename(files[1].with_name(".aside"))
    try:
        problem = service.driver.archive.recovery_windows([source])[source].problem
        with pytest.raises(DriverError, match="does not lead on to its last segment"):
            drill(service, source)
    finally:
        aside.rename(files[1])
    assert problem == f"The WAL segment {files[1].stem} is missing from the archive."


def test_a_point_in_time_recovery_fails_rather_than_end_at_a_bad_record(
    service, history, new_service
):
    source, files = history
    target_time = utc_now() + timedelta(seconds=1)
    cause = f"{files[1].stem} is damaged"
    with corrupted(files[1], with_a_bad_record), pytest.raises(DriverError, match=cause):
        new_service().restore(source, target_time)
