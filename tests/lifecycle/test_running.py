"""Restarts, upgrades and systemd's units, with a client that writes to a real database."""

import re
import signal
import socket
import subprocess
import threading
from contextlib import contextmanager

import psutil
import psycopg
import pytest
import urllib3

from chandlery.adapters.polling import poll_until
from tests.helpers import catalog, manifests, systemctl
from tests.helpers.postgres import psql, session, walsenders
from tests.helpers.stack import Stack, free_port, temporary_folder
from tests.helpers.waiting import eventually

pytestmark = pytest.mark.slow


@pytest.fixture
def new_stack():
    with temporary_folder() as folder, Stack(folder) as stack:
        try:
            yield stack
        finally:
            if (stack.home / "supervisor/passing/adoptable").exists():
                stack.run("down")


def succeed(stack, *arguments):
    result = stack.run(*arguments)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def create_database(stack, plan="postgresql-development"):
    tenant = stack.kubectl("tenant")
    return tenant.credential(tenant.create(manifests.service("orders", plan)))


@contextmanager
def writing_without_a_failure(credential):
    """Writes numbered rows, each on a new connection, while one session stays open."""
    done, starts, errors = threading.Event(), [], []

    def write():
        try:
            with session(credential) as connection:
                insert = "INSERT INTO numbered VALUES (%s) RETURNING pg_postmaster_start_time()"
                starts.append(connection.execute(insert, [len(starts)]).fetchone())
        except psycopg.Error as error:
            errors.append(error)

    def keep_writing():
        while not done.wait(0.2):
            write()

    with session(credential) as lasting:
        lasting.execute("CREATE TABLE numbered (number int PRIMARY KEY)")
        write()
        (writer := threading.Thread(target=keep_writing)).start()
        try:
            yield
        finally:
            done.set()
            writer.join()
        write()
        assert errors == []
        assert len(set(starts)) == 1, "The postmaster was restarted."
        assert lasting.execute("SELECT count(*) FROM numbered").fetchone() == (len(starts),)


def sign_up_is_open(stack):
    page = urllib3.request("GET", f"{stack.url}/accounts/signup/")
    return b'name="email"' in page.data


def write_settings(stack, text):
    (stack.home / "chandlery.env").write_text(text)
    (stack.home / "chandlery.env").chmod(0o600)


def test_a_restart_applies_a_setting_while_a_client_writes(new_stack):
    new_stack.start("--demo")
    with writing_without_a_failure(create_database(new_stack)):
        write_settings(new_stack, "CHANDLERY_OPEN_SIGN_UP=maybe\n")
        assert "must be on or off" in new_stack.run("restart").stderr
        assert not sign_up_is_open(new_stack)
        write_settings(new_stack, "CHANDLERY_OPEN_SIGN_UP=on\n")
        succeed(new_stack, "restart")
        assert sign_up_is_open(new_stack)
    assert new_stack.stop() == 0
    assert new_stack.processes() == []


@pytest.mark.long
def test_engines_outlive_a_killed_up_and_a_failed_start_and_fail_over_alone(new_stack):
    new_stack.popen["env"]["CHANDLERY_OPEN_SIGN_UP"] = "on"
    new_stack.start("--demo")
    credential = create_database(new_stack, "postgresql-production")
    with writing_without_a_failure(credential):
        new_stack.stop(signal.SIGKILL)
        del new_stack.popen["env"]["CHANDLERY_OPEN_SIGN_UP"]
        with socket.create_server(("127.0.0.1", taken := free_port())):
            refused = new_stack.run("up", "--port", str(taken))
        assert (refused.returncode, "still serving" in refused.stdout) == (1, True)
        new_stack.start("--demo")
        assert not sign_up_is_open(new_stack)
        eventually(lambda: walsenders(credential) == 2)
        assert "still serving" in succeed(new_stack, "down", "--keep-databases")
    assert new_stack.process.wait() == 0
    assert "controller" not in new_stack.supervisor.states()

    port = psql(credential, "SELECT inet_server_port()")
    [primary] = [
        file.parents[1]
        for file in new_stack.home.glob("engines/*/member-*/data/postmaster.pid")
        if file.read_text().splitlines()[3] == port
    ]
    new_stack.supervisor.stop(f"{primary.parent.name}.{primary.name}")

    def another_member_takes_a_write():
        try:
            with session(credential) as connection:
                insert = "INSERT INTO numbered SELECT max(number) + 1 FROM numbered"
                [taken_by] = connection.execute(f"{insert} RETURNING inet_server_port()").fetchone()
        except psycopg.Error:
            return False
        return str(taken_by) != port

    assert poll_until(another_member_takes_a_write, 120, 0.5)
    succeed(new_stack, "down")
    assert new_stack.processes() == []


@pytest.mark.long
def test_an_upgrade_backs_up_first_and_a_rollback_returns_to_that(new_stack):
    new_stack.start("--demo")
    admin, plan = new_stack.kubectl("admin"), catalog.plan_manifest("postgresql-production")

    def read_state():
        plans = {item["metadata"]["name"] for item in admin.items("managedserviceplans")}
        people = new_stack.query("SELECT email FROM account_emailaddress")
        return plan["metadata"]["name"] in plans, ("new@demo.example",) in people

    with writing_without_a_failure(create_database(new_stack)):
        backup = re.search("before the upgrade is in (.*).", succeed(new_stack, "upgrade"))[1]
        admin("delete", "managedserviceplan", plan["metadata"]["name"])
        succeed(new_stack, "manage", "add_user", "new@demo.example", "--project=acme/shop")
        assert read_state() == (False, True)
        assert f"Put back the state from {backup}." in succeed(new_stack, "rollback")
        assert new_stack.process.wait() == 0
        new_stack.start("--demo")
        assert read_state() == (True, False)
        tenant = new_stack.kubectl("tenant")
        [service] = tenant.items("msvc")
        assert service["status"]["phase"] == "Ready"

    tenant.until_phase(
        tenant.create(manifests.operation(service, "RotateCredentials")), "Succeeded"
    )
    assert "acme-shop/orders has new passwords" in new_stack.run("rollback").stderr
    assert new_stack.process.poll() is None


@pytest.mark.long
def test_the_units_start_restart_and_stop_the_stack(new_stack):
    stack, folder = new_stack, new_stack.folder
    stack.popen["env"] |= systemctl.install(folder, runs=True)
    stack.popen["env"]["CHANDLERY_METRICS_ADDRESS"] = metrics = f"127.0.0.1:{free_port()}"
    succeed(stack, "systemd", "install", "--demo", "--port", str(stack.port))
    assert urllib3.request("GET", f"{stack.url}/readyz").status == 200
    assert b"chandlery_database_up" in urllib3.request("GET", f"http://{metrics}/metrics").data

    # Under systemd, a process is in the control group of the unit that it descends from.
    manager = systemctl.Manager(folder)
    assert psutil.Process(manager.pid("chandlery.service")).children() == []
    assert psutil.Process(manager.pid("chandlery-engines.service")).children()

    def call(*arguments):
        command = [folder / "bin/systemctl", *arguments]
        subprocess.run(command, env=stack.popen["env"], check=True)

    with writing_without_a_failure(credential := create_database(stack)):
        assert re.search("ok +Units +chandlery.service is enabled and", stack.run("doctor").stdout)
        call("stop", "chandlery.service")
        assert "systemd runs the databases" in stack.run("up").stderr
        write_settings(stack, "CHANDLERY_OPEN_SIGN_UP=on\n")
        assert "before the upgrade is in" in succeed(stack, "upgrade")
        assert sign_up_is_open(stack)

    # As after a boot at which a mistake in the settings keeps `up` from starting.
    call("stop", "chandlery-engines.service")
    write_settings(stack, "a mistake\n")
    call("start", "chandlery-engines.service")
    eventually(lambda: psql(credential, "INSERT INTO numbered VALUES (-1) RETURNING number"))
    assert "controller" not in stack.supervisor.states()

    succeed(stack, "systemd", "uninstall")
    assert (stack.processes(), list((folder / "units").iterdir())) == ([], [])
    [data] = stack.home.glob("engines/*/member-1/data")
    assert not (data / "postmaster.pid").exists()
    # The state in pg_control: 1 is "shut down", as against "in production" after a crash.
    assert (data / "global/pg_control").read_bytes()[16] == 1
