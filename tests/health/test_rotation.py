"""However a rotation ends, the bound Secret logs in."""

from contextlib import contextmanager

import pytest

from tests.health.stack_support import patch_status, start
from tests.helpers import manifests, postgres
from tests.helpers.database import Database
from tests.helpers.kubectl import object_args
from tests.helpers.waiting import eventually


@pytest.fixture(scope="module")
def shared(tenant, provider, admin):
    database = Database(tenant, provider)
    yield database
    admin.destroy(database.service)


@pytest.fixture
def db(shared):
    shared.login = shared.tenant.secret(shared.binding)
    return shared


def logs_in(login):
    return postgres.attempt(login, "SELECT 1").returncode == 0


def assert_rotated(db):
    def delivered():
        secret = db.tenant.secret(db.binding)
        return secret["password"] != db.login["password"] and secret

    assert logs_in(eventually(delivered))
    assert "password authentication failed" in postgres.attempt(db.login, "SELECT 1").stderr


@contextmanager
def stuck_rotation(db):
    """The owner's open transaction holds the row of its role, so no password can be set."""
    with postgres.session(db.login) as session, session.transaction(force_rollback=True):
        session.execute("ALTER ROLE CURRENT_USER PASSWORD 'never committed'")
        operation = start(db, "RotateCredentials")
        yield db.tenant.until(operation, lambda stored: stored["status"].get("checkpoints"))


def test_a_rotation_succeeds_while_the_login_is_allowed_no_connection(db):
    limit = f"ALTER DATABASE {db.login['dbname']} CONNECTION LIMIT "
    with postgres.session(db.login) as session:
        session.execute(limit + "1")
        try:
            assert "too many connections" in postgres.attempt(db.login, "SELECT 1").stderr
            db.run("RotateCredentials")
        finally:
            session.execute(limit + "-1")
    assert_rotated(db)


def test_a_rotation_that_misses_its_deadline_is_finished_afterwards(db, admin):
    with stuck_rotation(db) as operation:
        patch_status(admin, operation, deadline="2020-01-01T00:00:00Z")
        status = db.tenant.until_phase(operation, "Failed")["status"]
        assert "even if that is after this operation's deadline" in status["message"]
        assert logs_in(db.tenant.secret(db.binding))
    assert_rotated(db)


def test_a_password_that_the_engine_took_just_before_a_crash_is_delivered(db, admin):
    metadata = db.service["metadata"]
    secret = f"{db.name}-{metadata['uid']}", f"--namespace={db.status['instanceNamespace']}"
    db.sql("ALTER ROLE CURRENT_USER PASSWORD 'taken'")
    admin("patch", "secret", *secret, "-p", '{"stringData": {"owner-next": "taken"}}')
    assert_rotated(db)
    assert db.tenant.secret(db.binding)["password"] == "taken"


def test_no_rotation_begins_while_a_bound_secret_cannot_be_rewritten(db):
    binding = db.tenant.create(manifests.binding(db.service))
    name = binding["metadata"]["name"]
    db.tenant.secret(name)
    broken = [{"addKey": {"key": "url", "jsonPathExpression": "{.absent}"}}]
    db.tenant.patch(binding, {"spec": {"secretTransforms": broken}})
    db.tenant.until_reason(binding, "Ready", "TransformFailed")
    status = db.request("RotateCredentials")
    assert (status["reason"], name in status["message"]) == ("PreflightFailed", True)
    assert logs_in(db.tenant.secret(name))
    db.tenant("delete", *object_args(binding))
    db.run("RotateCredentials")
    assert_rotated(db)


@pytest.mark.long
def test_an_engine_is_retained_only_once_its_secret_has_the_new_password(tenant, provider):
    db = Database(tenant, provider, deletionPolicy="Retain")
    with stuck_rotation(db):
        tenant("delete", *object_args(db.service), "--wait=false")
        waiting = "Finishing a password rotation first."
        tenant.until(db.service, lambda s: manifests.condition(s, "Ready")["message"] == waiting)
    tenant.until_gone(db.service)
    assert_rotated(db)
    for record in tenant.items("deletedservices", "--namespace=acme-shop"):
        if record["spec"]["serviceRef"]["name"] == db.name:
            tenant.patch(record, {"spec": {"keepEngine": False}})


@pytest.mark.long
def test_a_replica_that_missed_a_rotation_gets_the_password_when_it_takes_over(
    tenant, provider, admin
):
    db = Database(tenant, provider, plan="postgresql-production")
    try:
        db.run("RotateCredentials")
        rotated = tenant.secret(db.binding)
        # This leaves every member as a replica would be that had not received the rotation.
        postgres.psql(rotated, f"ALTER ROLE CURRENT_USER PASSWORD '{db.login['password']}'")
        db.run("Switchover")
        eventually(lambda: logs_in(rotated))
        assert not logs_in(db.login)
    finally:
        admin.destroy(db.service)
