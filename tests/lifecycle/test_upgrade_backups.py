"""The backup before an upgrade, and the rollback, on a home that no stack has run in."""

import shutil
import subprocess
from types import SimpleNamespace

import pytest

from chandlery.adapters.ports import persistent_port, persistent_ports
from chandlery.contract.errors import ChandleryError
from chandlery.controller.planes.local import service_record
from chandlery.stack import control, preflight
from chandlery.stack.backup import upgrades
from chandlery.version import __version__
from tests.helpers import catalog

SQL, ENGINE = "console/console.sqlite3", "engines/shop.db.1"
ROWS = f"{ENGINE}/member-1/data/rows"


def put(home, name, text):
    (home.root / name).parent.mkdir(parents=True, exist_ok=True)
    (home.root / name).write_text(text)


def record(home, password="first", operations=("resize",), **changes):  # noqa: S107
    """Records the service as the controller does before it converges the engine."""
    configuration = catalog.running_service().status.effective_configuration
    configuration = configuration.model_copy(update=changes)
    engine = SimpleNamespace(configuration=configuration, secrets={"owner-password": password})
    service_record.write(home.root / ENGINE, engine, operations)


@pytest.fixture(autouse=True)
def _home_of_the_first_release(home, monkeypatch):
    with home.locked_state() as state:
        state["console.port"] = 8000
    for name in (SQL, ROWS, "etcd/data/db", "kubernetes/ca.key"):
        put(home, name, "old")
    record(home)
    run = subprocess.run
    # `sync` would flush all that other tests are writing.
    monkeypatch.setattr(
        subprocess, "run", lambda command, **more: command[0] == "sync" or run(command, **more)
    )


def test_only_the_first_start_of_a_version_takes_a_backup(home):
    file = upgrades.prepare_start(home)
    assert file.name.endswith("-before-upgrade-0.1.0.tar.gz")
    assert file.stat().st_mode & 0o777 == 0o600
    upgrades.request_backup(home)
    assert upgrades.prepare_start(home) == file, "A failed migration must not be backed up."
    upgrades.mark_finished(home)
    assert upgrades.prepare_start(home) is None


def test_a_rollback_restores_the_state_and_leaves_the_data_and_ports(chandlery, home):
    assert "Run `chandlery upgrade`" in chandlery("restart", status=1)
    assert "before the upgrade is in" in chandlery("upgrade")
    for name in (SQL, f"{SQL}-wal", ROWS, "etcd/data/db"):
        put(home, name, "new")
    port = persistent_port(home, "added")

    output = chandlery("rollback")
    assert "Install version 0.1.0" in output
    texts = [(home.root / name).read_text() for name in (SQL, "etcd/data/db", ROWS)]
    assert texts == ["old", "old", "new"]
    assert not (home.root / f"{SQL}-wal").exists()
    assert (persistent_ports(home)["added"], upgrades.get_home_version(home)) == (port, "0.1.0")

    [replaced] = home.root.glob(f"upgrade-backups/*-before-rollback-{__version__}.tar.gz")
    chandlery("rollback", replaced)
    assert (home.root / SQL).read_text() == "new"


def test_without_room_nothing_is_backed_up_or_migrated(chandlery, home, monkeypatch):
    usage = shutil.disk_usage(home.root)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage._replace(free=10))
    assert "Free some space" in chandlery("upgrade", status=1)
    with pytest.raises(ChandleryError, match="Free some space"):
        upgrades.prepare_start(home)
    assert (upgrades.list_backups(home), upgrades.get_home_version(home)) == ([], "0.1.0")


def test_a_running_first_release_must_be_stopped(chandlery, home):
    with preflight.lock_home(home):
        assert "Stop it, and run this again" in chandlery("upgrade", status=1)


def test_a_rollback_names_the_services_that_it_would_forget(chandlery, home):
    upgrades.prepare_start(home)
    put(home, "engines/shop.newer.2/member-1/data/rows", "")
    put(home, SQL, "new")
    assert "shop/newer was created." in chandlery("rollback", status=1)
    assert (home.root / SQL).read_text() == "new"
    chandlery("rollback", "--force")
    assert (home.root / SQL).read_text() == "old"


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda home: record(home, password="second"), "has new passwords"),
        (lambda home: record(home, storage="900Gi"), "get back its old storage."),
        (lambda home: record(home, operations=()), "the operation resize, which would run again"),
        (lambda home: (home.root / ENGINE / "service.json").unlink(), "has no record"),
        (lambda home: shutil.rmtree(home.root / ENGINE), "shop/db was deleted."),
    ],
)
def test_a_rollback_after_a_service_changed_needs_force(chandlery, home, change, message):
    upgrades.prepare_start(home)
    put(home, SQL, "new")
    change(home)
    assert message in chandlery("rollback", status=1)
    assert (home.root / SQL).read_text() == "new"
    assert message in chandlery("rollback", "--force")
    assert (home.root / SQL).read_text() == "old"


@pytest.mark.parametrize("was_recorded", [True, False])
def test_nothing_rolls_back_over_a_restore_or_a_major_upgrade(chandlery, home, was_recorded):
    if not was_recorded:
        (home.root / ENGINE / "service.json").unlink()
    upgrades.prepare_start(home)
    put(home, SQL, "new")
    record(home, data_id="an-operation")
    if not was_recorded:
        put(home, f"{ENGINE}/config/data-id", "an-operation")
    assert "data of shop/db was replaced" in chandlery("rollback", "--force", status=1)
    assert (home.root / SQL).read_text() == "new"


def test_a_change_just_before_the_controller_stops_is_noticed(chandlery, home, monkeypatch):
    upgrades.prepare_start(home)
    put(home, SQL, "new")
    monkeypatch.setattr(control, "_stop_up", lambda *_: record(home, password="second"))
    assert "Nothing was put back" in chandlery("rollback", status=1)
    assert (home.root / SQL).read_text() == "new"


def test_a_rollback_keeps_the_consoles_ca_and_what_the_home_has_learnt(chandlery, home):
    put(home, "https/first-host/ca.key", "old")
    upgrades.prepare_start(home)
    put(home, "https/second-host/ca.key", "trusted by everyone")
    home.get_or_create("a-later-key", lambda: "kept")
    chandlery("rollback")
    assert (home.root / "https/second-host/ca.key").exists()
    assert home.read_state()["a-later-key"] == "kept"


def test_a_rollback_forgets_the_plans_that_only_the_new_version_installed(chandlery, home):
    upgrades.prepare_start(home)
    home.get_or_create("seeded.ManagedServicePlan/new", lambda: True)
    chandlery("rollback")
    # Otherwise the next upgrade would take the plan for one that a provider has deleted.
    assert "seeded.ManagedServicePlan/new" not in home.read_state()


def test_an_older_version_runs_a_home_only_after_a_rollback(chandlery, home, monkeypatch):
    upgrades.prepare_start(home)
    upgrades.mark_finished(home)
    with monkeypatch.context() as patch:
        patch.setattr(upgrades, "__version__", "0.10.0")
        upgrades.prepare_start(home)
        upgrades.mark_finished(home)
    for command in ("restart", "upgrade"):
        assert f"0.10.0, and the older {__version__} is" in chandlery(command, status=1)
    with pytest.raises(ChandleryError, match="the older"):
        upgrades.prepare_start(home)
    assert f"Install version {__version__}" in chandlery("rollback")
    assert upgrades.prepare_start(home) is None


def test_a_rollback_does_not_guess_after_a_second_upgrade(chandlery, home):
    first = upgrades.prepare_start(home)
    upgrades.mark_finished(home)
    put(home, "upgrade-backups/.chandlery-backup-killed", "")
    chandlery("upgrade")
    assert not (home.root / "upgrade-backups/.chandlery-backup-killed").exists()
    assert f"another version is {first}." in chandlery("rollback", status=1)


def test_a_damaged_backup_changes_nothing(chandlery, home):
    file = upgrades.prepare_start(home)
    file.write_bytes(file.read_bytes()[:-20])
    put(home, SQL, "new")
    assert "cut short" in chandlery("rollback", status=1)
    assert (home.root / SQL).read_text() == "new"


def test_an_interrupted_rollback_must_be_repeated_before_a_start(chandlery, home, monkeypatch):
    named = upgrades.prepare_start(home)
    upgrades.mark_finished(home)
    put(home, SQL, "new")
    chandlery("upgrade")
    with monkeypatch.context() as patch:
        patch.setattr(shutil, "move", lambda *_: open(home.root / "no/such"))  # noqa: PTH123, SIM115
        chandlery("rollback", named, status=1)
    with pytest.raises(ChandleryError, match=r"rollback to .* was interrupted"):
        upgrades.prepare_start(home)
    chandlery("rollback")
    assert (home.root / SQL).read_text() == "old"
    assert upgrades.prepare_start(home)


def test_the_two_kinds_of_backup_are_not_mistaken(chandlery, home, folder, monkeypatch):
    partial = upgrades.prepare_start(home)
    chandlery("backup", whole := folder / "whole.tar.gz")
    assert "chandlery restore" in chandlery("rollback", whole, status=1)
    monkeypatch.setenv("CHANDLERY_HOME", str(folder / "new"))
    assert "holds no database's data" in chandlery("restore", partial, status=1)
