"""Real engines that cannot run: the driver names the cause, and new values bring them back."""

import os
import resource
import signal
import subprocess
from contextlib import contextmanager, suppress

import psutil
import pytest

from chandlery.contract.quantities import GIB, MIB
from chandlery.controller.planes.interface import DriverError
from tests.helpers.waiting import eventually

pytestmark = pytest.mark.slow
long = pytest.mark.long


def until_failing(db, reason):
    observed = db.until(
        lambda observed: observed.member_failure and observed.member_failure.reason == reason
    )
    assert observed.pending_message
    assert str(db.plane.home.root) not in observed.member_failure.message
    return observed


def assert_recovered(db):
    observed = db.until(lambda observed: observed.serving and not observed.pending_message)
    assert observed.member_failure is None
    assert db.client.read(db.login()) == ["first"]
    db.client.write(db.login(), "second")


def members(db):
    return db.plane.supervisor.states(db.plane.program_name(db.engine.id, "member-"))


def restart(db):
    for name in members(db):
        db.plane.supervisor.stop(name)
    eventually(lambda: all(member.has_ended for member in members(db).values()))


@contextmanager
def limited_memory(db, limit):
    """Restarts the members with that much address space, which they inherit from supervisord."""
    supervisord = psutil.Process(next(iter(members(db).values())).pid).parent()
    before = supervisord.rlimit(resource.RLIMIT_AS)
    supervisord.rlimit(resource.RLIMIT_AS, (limit, before[1]))
    try:
        restart(db)
        yield
    finally:
        supervisord.rlimit(resource.RLIMIT_AS, before)


@pytest.mark.parametrize(
    ("class_name", "plan"),
    [
        pytest.param("postgresql", None, marks=long),
        pytest.param("postgresql", "postgresql-production", marks=long),
        pytest.param("postgresql", "postgresql-platform-ha", marks=long),
        ("mariadb", None),
        pytest.param("mysql", None, marks=long),
    ],
)
def test_a_size_that_does_not_fit_is_named_and_a_smaller_one_runs(bare_engine, class_name, plan):
    db = bare_engine(class_name, plan).start()
    with limited_memory(db, 4 * GIB):
        db.until(lambda observed: observed.serving and not observed.pending_message)
        db.configure(memory="32Gi")
        observed = until_failing(db, "OutOfMemory")
        assert "cannot get the memory that it needs: " in observed.member_failure.message
        if plan:  # So far only one replica has tried the new size.
            assert observed.serving
            restart(db)
            assert not until_failing(db, "OutOfMemory").serving
        db.configure(memory="2Gi")
        assert_recovered(db)


@long
def test_the_cause_is_found_above_the_report_of_an_abort(bare_engine):
    db = bare_engine("valkey").start()
    db.client.execute(db.login(), f"SETRANGE large {300 * MIB} x")
    with limited_memory(db, 256 * MIB):
        until_failing(db, "OutOfMemory")
    db.configure(memory="1Gi")
    assert_recovered(db)


@pytest.mark.parametrize(
    ("class_name", "setting", "named"),
    [
        ("valkey", {"maxmemory-policy": "sometimes"}, "maxmemory-policy"),
        pytest.param("postgresql", {"timezone": "Mars/Olympus"}, "TimeZone", marks=long),
        pytest.param("mariadb", {"collation_server": "latin1_bin"}, "latin1_bin", marks=long),
        pytest.param("mysql", {"sql_mode": "NO_SUCH_MODE"}, "sql_mode", marks=long),
    ],
)
def test_a_refused_setting_is_reported_and_reverting_it_recovers(
    bare_engine, class_name, setting, named
):
    """These skip the trial, as do settings that a newer release of the engine no longer takes."""
    db = bare_engine(class_name).start()
    db.configure(settings=setting)
    with suppress(DriverError):
        db.driver.converge(db.engine)
    if class_name == "postgresql":
        file = db.plane.engine_folder(db.engine.id) / "member-1/data/postgresql.conf"
        eventually(lambda: "Olympus" in file.read_text())
    restart(db)
    assert named in until_failing(db, "SettingRefused").member_failure.message
    db.configure(settings={})
    assert_recovered(db)


@pytest.mark.parametrize(
    "class_name", ["valkey", *(pytest.param(name, marks=long) for name in ("clickhouse", "mysql"))]
)
def test_an_engine_that_is_killed_at_each_start_says_so(bare_engine, class_name):
    db = bare_engine(class_name).start()

    def killed():
        for member in members(db).values():
            with suppress(ProcessLookupError):
                if member.pid:
                    os.kill(member.pid, signal.SIGKILL)
        return db.driver.converge(db.engine).member_failure

    failure = eventually(killed)
    assert failure.reason == "OutOfMemory"
    assert failure.message == "db-1 was killed (SIGKILL), most likely for lack of memory."
    db.configure(memory="1Gi")
    assert_recovered(db)


@pytest.fixture
def small_disk():
    mounted = []

    def mount(folder, options):
        folder.mkdir(exist_ok=True)
        command = ["mount", "-t", "tmpfs", "-o", f"mode=711,{options}", "tmpfs", folder]
        if subprocess.run(command, check=False).returncode:
            pytest.skip("This user may not mount a tmpfs.")
        mounted.append(folder)

    yield mount
    for path in set(mounted):
        subprocess.run(["umount", "--lazy", path], check=True)


@pytest.mark.parametrize(
    "class_name",
    [
        pytest.param(name, marks=long)
        for name in ("postgresql", "valkey", "mariadb", "mysql", "clickhouse")
    ],
)
def test_a_full_disk_is_named_and_the_engine_comes_back_with_room(
    bare_engine, small_disk, class_name
):
    db = bare_engine(class_name)
    folder = db.plane.engine_folder(db.engine.id)
    small_disk(folder, "size=400m")
    db.start()
    restart(db)
    with suppress(OSError), (folder / "filler").open("wb", buffering=0) as filler:
        while True:
            filler.write(bytes(MIB))

    def cause():
        # An engine that starts on a full disk fails only at its first write.
        with suppress(db.client.errors):
            db.client.write(db.login(), "lost" * 20_000)
        return db.failure()

    assert eventually(cause).reason == "DiskFull"
    small_disk(folder, "remount,size=800m")
    db.configure(storage="20Gi")
    db.until(lambda observed: observed.serving and not observed.pending_message)
    assert "first" in db.client.read(db.login())
    db.client.write(db.login(), "second")
