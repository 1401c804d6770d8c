"""`chandlery recover` with wrong input and as a drill, while the old server runs."""

from dataclasses import replace

import pytest

from chandlery.adapters.home import Home
from chandlery.adapters.recovery_key import RecoveryKey
from chandlery.adapters.store_ownership import NotOwnerError, check_ownership
from chandlery.stack.recovery import state_copies
from tests.chaos.environment import open_environment
from tests.chaos.waiting import wait_for
from tests.helpers.stack import free_port
from tests.recovery import support

pytestmark = [pytest.mark.slow, pytest.mark.long]


def recover(env, store, *options):
    arguments = (*support.recover_arguments(store), *options)
    return env.stack.run(*arguments, **support.recover_environment(store))


@pytest.fixture(scope="module")
def running():
    with open_environment() as env, support.open_store(env) as (store, spare):
        support.add_person(env, store, "someone@example.com")
        yield env, store, spare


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


def test_the_doctor_says_when_the_state_was_last_copied(running):
    old, _, _ = running
    line = "People, catalog, audit record and keys: The last copy is from 20"

    wait_for(line, lambda: line in " ".join(old.stack.run("doctor").stdout.split()))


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
