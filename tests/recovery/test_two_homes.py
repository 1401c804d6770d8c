"""Which of an installation's two homes writes to the store, after a recovery or a restore."""

import signal

import pytest

from chandlery.adapters.encrypted_store import EncryptedStore
from chandlery.adapters.home import Home
from chandlery.adapters.store_ownership import check_ownership
from tests.chaos.environment import open_environment
from tests.chaos.waiting import wait_for
from tests.helpers.store_relay import StoreRelay
from tests.recovery import support

pytestmark = [pytest.mark.slow, pytest.mark.long]


def test_an_interrupted_recovery_goes_on_and_the_old_server_stops_writing(new):
    with open_environment() as old, support.open_store(old) as (store, _):
        subject = old.create_service("Dev")
        backed_up, _ = support.back_up(old, subject)
        before = old.login(subject.binding)
        support.add_person(old, store, "someone@example.com")
        with StoreRelay(store.bucket) as relay:
            # Another address than the state has, as when the store has moved too.
            moved = EncryptedStore(relay.bucket, store.key)
            arguments = (*support.recover_arguments(moved), "--move-taken-ports")
            with relay.slow(1000):
                new.launch(*arguments, **support.recover_environment(moved))
                new.await_output("Fetching the backups")
                new.stack.stop(signal.SIGKILL)
            assert "Run `chandlery recover` again" in new.stack.run("up").stderr

            def is_told():
                return "Another copy" in old.stack.run("backup-store", "status").stdout

            wait_for("the old server to notice", is_told)
            stored = support.list_stored(store)
            old.run(subject, "Backup")
            wait_for("a mail", lambda: any("Another copy" in mail for mail in old.stack.mail()))
            assert support.list_stored(store) == stored
            support.destroy(old)

            new.launch(*arguments, **support.recover_environment(moved))
            assert "The recovery is complete." in new.await_report()
            new.tenant = new.admin  # The tenant's kubeconfig has the API's old port.
            new.await_phase(subject.service, "Ready")
            wait_for("another port", lambda: new.login(subject.binding)["port"] != before["port"])
            login = new.login(subject.binding)
            assert login["password"] == before["password"]
            support.require_rows(subject, login, backed_up)
            support.await_new_backup(new, subject)
            assert relay.bucket.address in new.stack.run("backup-store", "status").stdout


def test_a_restored_file_takes_the_store_over_unless_the_installation_went_on(new):
    with open_environment() as old, support.open_store(old) as (store, _):
        support.add_person(old, store, "first@example.com")
        old.stack.stop()
        assert old.stack.run("backup", file := old.stack.folder / "home.tar.gz").returncode == 0
        old.start()
        support.add_person(old, store, "second@example.com")
        old.stack.stop()

        assert "backup-store take-over" in new.stack.run("restore", file).stdout
        assert "went on until" in new.stack.run("backup-store", "take-over").stderr
        check_ownership(store, Home(old.stack.home))

        assert old.stack.run("backup", file := old.stack.folder / "last.tar.gz").returncode == 0
        with support.open_successor() as moved:
            assert moved.stack.run("restore", file).returncode == 0
            assert moved.stack.run("backup-store", "take-over").returncode == 0
            check_ownership(store, Home(moved.stack.home))
