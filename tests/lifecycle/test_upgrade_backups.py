"""The backup before an upgrade, and the rollback, on a home that no stack has run in."""

import shutil
import subprocess

import pytest

from chandlery.adapters.ports import persistent_port, persistent_ports
from chandlery.contract.errors import ChandleryError
from chandlery.stack import preflight
from chandlery.stack.backup import upgrades
from chandlery.version import __version__

SQL, ROWS = "console/console.sqlite3", "engines/shop.db.1/member-1/data/rows"


def put(home, name, text):
    (home.root / name).parent.mkdir(parents=True, exist_ok=True)
    (home.root / name).write_text(text)


@pytest.fixture(autouse=True)
def _home_of_the_first_release(home, monkeypatch):
    with home.locked_state() as state:
        state["console.port"] = 8000
    for name in (SQL, ROWS, "etcd/data/db", "kubernetes/ca.key"):
        put(home, name, "old")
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
    assert "after the backup: shop/newer." in chandlery("rollback", status=1)
    assert (home.root / SQL).read_text() == "new"
    chandlery("rollback", "--force")
    assert (home.root / SQL).read_text() == "old"


def test_a_damaged_backup_changes_nothing(chandlery, home):
    file = upgrades.prepare_start(home)
    file.write_bytes(file.read_bytes()[:-20])
    put(home, SQL, "new")
    assert "cut short" in chandlery("rollback", status=1)
    assert (home.root / SQL).read_text() == "new"


def test_an_interrupted_rollback_must_be_repeated_before_a_start(chandlery, home, monkeypatch):
    upgrades.prepare_start(home)
    with monkeypatch.context() as patch:
        patch.setattr(shutil, "move", lambda *_: open(home.root / "no/such"))  # noqa: PTH123, SIM115
        chandlery("rollback", status=1)
    with pytest.raises(ChandleryError, match="rollback was interrupted"):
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
