"""Runs the installed command end to end against the running stack."""

import json
import stat
import subprocess
import sysconfig
from io import StringIO
from pathlib import Path

import pytest
import yaml
from dotenv import dotenv_values

from tests.brokers.registration import registered
from tests.helpers import manifests, postgres
from tests.helpers.stack import CHECKOUT, FROM_CHECKOUT, clean_environment
from tests.helpers.tokens import demo_token
from tests.helpers.waiting import eventually

_INSTALLED = Path(sysconfig.get_path("scripts"), "chandlery")
# With only the requirements installed, there is no such script.
CHANDLERY = (_INSTALLED,) if _INSTALLED.exists() else FROM_CHECKOUT


class Terminal:
    def __init__(self, stack, who, folder, token=None):
        self.folder = folder
        self.environment = clean_environment(
            XDG_CONFIG_HOME=str(folder / who),
            PATH=postgres.PATH,
            PYTHONPATH=str(CHECKOUT),
            # Stray libpq settings, which the command must override.
            PGSERVICE="elsewhere",
            PGSSLMODE="disable",
        )
        self("login", stack.url, typed=token or demo_token(stack, who))

    def start(self, *arguments):
        return subprocess.Popen(
            [*CHANDLERY, *arguments],
            cwd=self.folder,
            env=self.environment,
            text=True,
            **dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE),
        )

    def __call__(self, *arguments, typed="", exits=0):
        with self.start(*arguments) as process:
            printed, self.stderr = process.communicate(typed, timeout=300)
        assert process.returncode == exits, self.stderr
        return printed


@pytest.fixture
def name(admin):
    yield (chosen := manifests.unique("shop"))
    admin.destroy(manifests.service(chosen))


@pytest.mark.long
def test_a_database_is_ordered_used_changed_and_deleted(stack, admin, name, tmp_path):
    tenant, provider = (Terminal(stack, who, tmp_path) for who in ("tenant", "provider"))
    plan = "postgresql-production"
    assert plan in tenant("marketplace", "postgresql")

    order = ("create", name, "--plan", plan, "--members=2", "--set", "database=sales")
    tenant(*order, "--dry-run")
    assert admin.find(manifests.service(name)) is None
    service = json.loads(tenant(*order, "--wait", "-o", "json"))
    assert (service["ready"], len(service["members"])) == (True, 2)
    assert "Creating" in tenant.stderr

    tenant("env", name, "--prefix=db", "--file=.env")
    assert stat.S_IMODE((tmp_path / ".env").stat().st_mode) == 0o600
    values = dotenv_values(tmp_path / ".env")
    login = {"uri": values["DB_URI"], "ca.crt": values["DB_CA_CRT"]}
    assert postgres.attempt(login, "CREATE TABLE sold AS SELECT 'rope' AS what").returncode == 0
    from_a_shell = ["sh", "-c", '. ./.env; cd /; psql "$DB_URI" -XAtc "TABLE sold"']
    assert (
        subprocess.check_output(from_a_shell, cwd=tmp_path, env={"PATH": postgres.PATH})
        == b"rope\n"
    )

    assert (
        json.loads(tenant("env", name, "--role=readonly", "-o", "json"))["username"] == "readonly"
    )
    assert f"Made the binding {name}-readonly" in tenant.stderr

    script = "SELECT what, ssl FROM sold, pg_stat_ssl WHERE pid = pg_backend_pid();\n"
    script += "\\! echo $PGSSLMODE $PGSSLROOTCERT; xargs -0 < /proc/$PPID/cmdline"
    row, settings, argv = tenant("connect", name, "--", "-XAt", typed=script).splitlines()
    assert (row, settings.split()[0]) == ("rope|t", "verify-full")
    assert argv.endswith("psql -XAt")
    assert not Path(settings.split()[1]).exists()

    scale = ("operate", name, "scale", "instances=3", "--reason", "Spring sale", "--wait")
    with tenant.start(*scale, "-o", "yaml") as waiting:
        assert any("Awaiting approval" in line for line in waiting.stderr)
        queue = json.loads(provider("approvals", "list", "-o", "json"))
        [request] = [item["name"] for item in queue if item["service"] == name]
        provider("approvals", "approve", request, "--note", "Good luck")
        operation = yaml.safe_load(waiting.communicate(timeout=300)[0])
    assert (waiting.returncode, operation["phase"]) == (0, "Succeeded")
    assert f"{name}-3" in tenant("describe", name)

    tenant("delete", name, "--policy=delete", exits=2)
    tenant("delete", name, "--policy=delete", "--yes", "--wait")
    assert admin.find(manifests.service(name)) is None
    audit_query = "SELECT action FROM audit_event WHERE name = ? AND detail ->> 'token' IS NOT NULL"
    assert {"service.create", "credential.reveal", "service.delete"} <= {
        action for (action,) in stack.query(audit_query, name)
    }


@pytest.mark.long
def test_a_project_tokens_request_is_repeated_timed_out_and_rejected(stack, ledger, tmp_path):
    issued = stack.run("manage", "issue_token", "--project=acme/shop", "--name=CI", "--scope=write")
    tenant = Terminal(stack, "pipeline", tmp_path, issued.stdout)
    provider = Terminal(stack, "provider", tmp_path)
    tenant("env", "ledger", exits=4)
    assert "lacks the scope “credentials”" in tenant.stderr
    scale = ("operate", "ledger", "scale", "instances=5", "-r", "Growth", "--idempotency-key=one")
    request = json.loads(tenant(*scale, "-o", "json"))["name"]
    assert tenant(*scale, "--wait", "--timeout=1s", "-o", "json", exits=8) == ""
    assert request in tenant.stderr
    shown = provider("approvals", "show", f"acme-shop/{request}")
    assert ("3 → 5" in shown, "CI (token)" in shown) == (True, True)
    provider("approvals", "reject", request, "--note", "Not this week")
    tenant(*scale, "--wait", exits=7)
    assert "Not this week" in tenant.stderr
    tenant("operate", "ledger", "failover", "-r", "Drill", exits=2)
    assert "are lost. Add --yes" in tenant.stderr


@pytest.mark.long
def test_a_brokered_service_is_ordered_and_its_broker_refuses_to_delete_it(
    stack, provider, admin, tmp_path
):
    tenant, name = Terminal(stack, "tenant", tmp_path), manifests.unique("jobs")
    with registered(provider, admin) as registration:
        registration.made.append(manifests.service(name))
        plan = f"{registration.offering}:large"
        eventually(lambda: plan in tenant("marketplace"))
        assert "25.00 EUR monthly" in tenant("marketplace", plan)
        tenant("create", name, "--plan", plan, exits=6)
        assert "region: This is required." in tenant.stderr
        tenant("create", name, "--plan", plan, "--set=region=eu", "--set=retention=7", "--wait")
        [instance] = registration.broker.instances.values()
        assert instance.parameters == {"region": "eu", "retention": 7}

        [credentials] = instance.bindings.values()
        values = dotenv_values(stream=StringIO(tenant("env", name, "--prefix=")))
        assert values["PASSWORD"] == credentials["password"]
        assert json.loads(values["PRIMARY"]) == credentials["primary"]
        tenant("connect", name, exits=127)

        registration.broker.refusal = "Messages are [b]unread[/b]."
        for _ in range(2):
            tenant("delete", name, "--yes", "--wait", exits=7)
            assert registration.broker.refusal in tenant.stderr
        assert registration.broker.refusal in tenant("describe", name)
        registration.broker.reset()
        tenant("delete", name, "--yes", "--wait")
        assert registration.broker.instances == {}

        registration.made.append(manifests.service(other := manifests.unique("jobs")))
        registration.broker.intercept(
            "PUT", "bindings", lambda _: ({"description": "No seats left."}, 400)
        )
        tenant("create", other, "--plan", plan, "--set=region=eu", "--wait", exits=7)
        assert "has no credential" in tenant.stderr
        assert "No seats left." in tenant.stderr
        # The broker created the binding before refusing, and deletes no bound instance.
        for leftover in registration.broker.instances.values():
            leftover.bindings.clear()


@pytest.mark.long
def test_a_database_is_restored_both_ways_and_its_copy_is_connected_to(
    stack, admin, name, tmp_path
):
    tenant = Terminal(stack, "tenant", tmp_path)
    tenant("create", name, "--plan", "postgresql-development", "--wait")
    tenant("connect", name, "--", "-c", "CREATE TABLE sold AS SELECT 'rope' AS what")
    tenant("operate", name, "backup", "--wait")
    backup = eventually(lambda: json.loads(tenant("describe", name, "-o", "json"))["lastBackup"])
    in_place = ("restore-in-place", f"backup={backup['name']}", "acknowledgeDataLoss=true")
    tenant("operate", name, *in_place, "--dry-run")
    try:
        tenant("operate", name, "restore-to-new", f"name={name}-copy", "--wait")
        tenant("describe", f"{name}-copy", "--wait")
        assert tenant("connect", f"{name}-copy", "--", "-XAtc", "TABLE sold") == "rope\n"
    finally:
        admin.destroy(manifests.service(f"{name}-copy"))
