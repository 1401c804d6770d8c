"""`chandlery recover` with wrong input, after an interruption, and while the old server runs."""

import signal
from dataclasses import replace

import pytest

from chandlery.adapters.encrypted_store import EncryptedStore
from chandlery.adapters.home import Home
from chandlery.adapters.recovery_key import RecoveryKey
from chandlery.adapters.store_ownership import NotOwnerError, check_ownership
from chandlery.stack.recovery import state_copies
from tests.chaos.environment import open_environment
from tests.chaos.waiting import wait_for
from tests.helpers.stack import free_port
from tests.helpers.store_relay import StoreRelay
from tests.recovery import support

pytestmark = [pytest.mark.slow, pytest.mark.long]


def recover(env, store, *options):
    arguments = (*support.recover_arguments(store), *options)
    return env.stack.run(*arguments, **support.recover_environment(store))


def list_stored(store):
    return {item.key: item.written_at for item in store.bucket.list_objects(store.prefix)}


@pytest.fixture(scope="module")
def running():
    with open_environment() as env, support.open_store(env) as (store, spare):
        support.add_person(env, store, "someone@example.com")
        yield env, store, spare


@pytest.fixture
def new():
    with support.open_successor() as successor:
        yield successor


def test_each_refusal_names_its_cause_and_leaves_nothing(running, new):
    old, store, spare = running

    def at(**changes):
        return replace(store, bucket=replace(store.bucket, **changes))

    typo = RecoveryKey(store.key.text[:-1] + ("Q" if store.key.text[-1] != "Q" else "P"))
    cases = {
        "This is not a recovery key": [replace(store, key=typo)],
        "holds nothing for this recovery key": [replace(store, key=RecoveryKey.generate())],
        "The bucket spare is empty": [replace(store, bucket=spare)],
        "the bucket does not exist": [at(name="elsewhere")],
        "the secret key is wrong": [at(secret_key="not-the-secret")],
        "does not answer": [at(endpoint=f"http://127.0.0.1:{free_port()}")],
        "must be http(s)://host": [at(endpoint="127.0.0.1")],
        "no copy named monday": [store, "--state", "monday"],
        "Other programs listen on ports": [store],
    }
    for cause, arguments in cases.items():
        result = recover(new, *arguments)
        assert (result.returncode, cause in result.stderr) == (1, True), result.stderr
        assert "Traceback" not in result.stderr
        assert not list(new.stack.folder.iterdir())
    assert "is not empty" in recover(old, store).stderr
    check_ownership(store, Home(old.stack.home))


def test_a_drill_leaves_the_store_to_the_running_server(running, new):
    old, store, _ = running
    listed = recover(new, store, "--list").stdout.split()
    options = ("--drill", "--move-taken-ports", "--no-start", "--state", listed[0])

    assert (result := recover(new, store, *options)).returncode == 0, result.stderr

    assert new.stack.query(support.PEOPLE) == old.stack.query(support.PEOPLE)
    check_ownership(store, Home(old.stack.home))
    with pytest.raises(NotOwnerError):
        check_ownership(store, Home(new.stack.home))


def test_a_damaged_copy_of_the_state_is_skipped(running, new):
    _, store, _ = running
    newest = state_copies.list_copies(store)[0]
    damaged = replace(newest, number=newest.number + 1000)
    store.bucket.write(store._key(damaged.object_name), b"age-encryption.org/v1\n")
    try:
        result = recover(new, store, "--drill", "--move-taken-ports", "--no-start")
    finally:
        store.delete([damaged.object_name])

    assert result.returncode == 0, result.stderr
    assert f"{damaged.name} of the state is damaged" in result.stdout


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
            stored = list_stored(store)
            old.run(subject, "Backup")
            wait_for("a mail", lambda: any("Another copy" in mail for mail in old.stack.mail()))
            assert list_stored(store) == stored
            support.destroy(old)

            new.launch(*arguments, **support.recover_environment(moved))
            assert "The recovery is complete." in new.await_report()
            new.await_phase(subject.service, "Ready")
            wait_for("another port", lambda: new.login(subject.binding)["port"] != before["port"])
            login = new.login(subject.binding)
            assert login["password"] == before["password"]
            support.require_rows(subject, login, backed_up)
            support.back_up(new, subject)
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
