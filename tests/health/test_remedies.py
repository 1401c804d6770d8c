"""Tests, through the whole stack, how an engine recovers after a change brought it down."""

import subprocess

import psutil
import pytest

from chandlery.adapters.files import subprocess_user_options
from chandlery.adapters.home import Home
from chandlery.adapters.service_users import ensure_account
from chandlery.contract.quantities import GIB
from tests.conformance.conftest import ServiceUnderTest
from tests.health.stack_support import every_connection_used, patch_status, start
from tests.helpers import manifests
from tests.helpers.database import Database
from tests.helpers.kubectl import object_args
from tests.helpers.waiting import eventually

# It passes the trial, which the controller runs without the member's limit.
OVERSIZED_SETTINGS = {"max_connections": "2000", "max_locks_per_transaction": "1024"}


@pytest.fixture
def db(tenant, provider, admin, stack):
    """Yields a database whose member has little address space to spare."""
    database = Database(tenant, provider)
    [folder] = stack.files_of(database.service)
    member = psutil.Process(stack.supervisor.state(f"{folder.name}.member-1").pid)
    [patroni] = member.children()
    limit = GIB
    command = ["prlimit", f"--pid={patroni.pid}", f"--as={limit}"]
    account = ensure_account(Home(stack.home), folder.name)
    subprocess.run(command, check=True, **subprocess_user_options(account))
    yield database
    admin.destroy(database.service)


def until_down(db):
    stored = db.tenant.until_reason(db.service, "MemberFailing", "OutOfMemory")
    assert stored["status"]["phase"] == "Failed"
    assert (
        "could not map anonymous shared memory" in manifests.condition(stored, "Ready")["message"]
    )
    return stored


def until_recovered(db):
    assert manifests.condition(db.tenant.until_phase(db.service, "Ready"), "MemberFailing") == {}
    assert db.is_intact()


@pytest.mark.long
def test_a_smaller_resize_supersedes_the_one_that_broke_the_engine(db):
    stuck = start(db, "Resize", memory="4Gi")
    until_down(db)
    db.run("Resize", memory="1Gi")
    assert db.sql("SHOW shared_buffers") == "256MB"
    status = db.tenant.find(stuck)["status"]
    assert (status["phase"], status["reason"]) == ("Failed", "Superseded")
    until_recovered(db)


@pytest.mark.long
def test_settings_that_prevent_startup_are_rolled_back(db, admin):
    stuck = start(db, "UpdateParameters", parameters=OVERSIZED_SETTINGS)
    until_down(db)
    db.tenant.attempt("wait", *object_args(stuck), "--for=jsonpath={.status.completedAt}")
    status = db.tenant.until_phase(stuck, "Failed")["status"]
    assert status["reason"] == "OutOfMemory"
    until_recovered(db)
    assert db.sql("SHOW max_connections") == "100"
    assert not db.status.get("overriddenSettings")


@pytest.mark.long
def test_an_edit_repairs_the_engine_without_waiting_for_the_window(db):
    def declare(settings, **maintenance):
        parameters = {"postgresql": {"parameters": settings}}
        db.tenant.patch(
            db.service, {"spec": {"parameters": parameters, "maintenance": maintenance}}
        )

    declare(OVERSIZED_SETTINGS, applyImmediately=True)
    until_down(db)
    smaller = {"max_connections": "150", "max_locks_per_transaction": None, "work_mem": "8MB"}
    declare(smaller, applyImmediately=False, window=manifests.distant_window())
    until_recovered(db)
    eventually(lambda: db.sql("SHOW max_connections; SHOW work_mem").split() == ["150", "8MB"])


@pytest.mark.long
def test_at_its_connection_limit_it_is_backed_up_rotated_and_given_more(db):
    db.run("UpdateParameters", parameters={"max_connections": "25"})
    with every_connection_used(db.login):
        stored = db.tenant.until_reason(db.service, "Ready", "AtConnectionLimit")
        assert stored["status"]["phase"] == "Degraded"
        db.run("Backup")
        db.run("RotateCredentials")
        db.run("UpdateParameters", parameters={"max_connections": "50"})
    db.login = db.tenant.secret(db.binding)
    until_recovered(db)


@pytest.mark.long
@pytest.mark.parametrize(
    ("class_name", "key", "value"),
    [("valkey", "maxmemory-policy", "sometimes"), ("mysql", "sql_mode", "NO_SUCH_MODE")],
)
def test_resetting_a_refused_setting_brings_it_back(stack, admin, class_name, key, value):
    db = ServiceUnderTest(stack, class_name)
    try:
        # No request could pass with it, but an upgrade of the engine can leave such a value.
        configuration = {"settings": {key: value}}
        patch_status(
            admin, db.service, effectiveConfiguration=configuration, overriddenSettings=[key]
        )
        stored = db.tenant.until_reason(db.service, "MemberFailing", "SettingRefused")
        assert key in manifests.condition(stored, "Ready")["message"]
        [folder] = stack.files_of(db.service)
        stack.supervisor.stop(f"{folder.name}.member-1")
        db.tenant.until_reason(db.service, "EngineReady", "EngineUnavailable")
        db.run("UpdateParameters", resetParameters=[key])
        db.tenant.until_phase(db.service, "Ready")
        assert db.client.read(db.login) == ["first"]
    finally:
        admin.destroy(db.service)
