"""What a tenant does with a running service: extensions, dumps, pooling, metrics and logs."""

import re
from contextlib import ExitStack
from string import Template

import psycopg
import pytest
import urllib3
from playwright.sync_api import expect

from chandlery.adapters.home import Home
from chandlery.adapters.telemetry import TelemetryEndpoint
from chandlery.adapters.tools import find_system_program
from chandlery.controller.families.postgresql.blueprint import BLUEPRINT
from tests.helpers import manifests, postgres
from tests.helpers.kubectl import object_args
from tests.helpers.postgres import attempt, psql
from tests.helpers.waiting import eventually
from tests.story.journey import follow, press


@pytest.fixture(scope="module")
def extensions(lab):
    lab.sql(";".join(f'CREATE EXTENSION "{name}"' for name in BLUEPRINT.extensions))
    lab.sql("CREATE TABLE items AS SELECT '[1,2]'::vector(2) AS place")
    lab.sql("CREATE INDEX ON items USING hnsw (place vector_l2_ops)")


def test_the_owner_enables_every_listed_extension_and_none_that_reaches_the_host(lab, extensions):
    assert lab.sql("SELECT place <-> '[4,6]' FROM items") == "5"
    for statement in (
        "CREATE EXTENSION file_fdw",
        "COPY kept TO PROGRAM 'true'",
        "GRANT pg_read_server_files TO app",
        "CREATE ROLE boss SUPERUSER",
        "ALTER ROLE postgres PASSWORD 'mine'",
    ):
        assert "permission denied" in attempt(lab.login, statement).stderr


def test_the_connect_cards_snippet_exports_and_imports_data(lab, extensions, tmp_path):
    (tmp_path / "ca.crt").write_text(lab.login["ca.crt"])
    [snippet] = [snippet for snippet in BLUEPRINT.snippets if snippet.title == "Import and export"]
    text = Template(snippet.template).substitute(lab.login, database="app", ca_file="ca.crt")
    setup, import_lines, export_lines = text.split("\n\n")

    def run(lines):
        command = ["sh", "-ec", f'cd "$0"\n{setup}\n{lines}', tmp_path]
        result = postgres.run(lab.login, command, PGPASSWORD=lab.login["password"])
        assert result.returncode == 0, result.stderr

    run(f"{export_lines}\nmv copy.dump old.dump")
    lab.sql("DROP TABLE kept; DROP EXTENSION vector CASCADE; DROP TABLE items")
    run(import_lines)
    assert (lab.sql("SELECT place FROM items"), lab.is_intact()) == ("[1,2]", True)


@pytest.mark.skipif(not find_system_program("pgbouncer"), reason="This system has no PgBouncer.")
def test_the_pooled_endpoint_shares_connections_and_follows_a_rotation(lab, stack):
    tenant = lab.tenant
    lab.declare(pooler={"enabled": True, "readOnly": True})
    binding = tenant.create(manifests.binding(lab.service, delivery={"endpointName": "pooled"}))
    old = tenant.secret(binding["metadata"]["name"])
    eventually(lambda: psql(old, "SELECT 1"))
    with ExitStack() as sessions:
        clients = [sessions.enter_context(postgres.session(old)) for _ in range(5)]
        assert (
            len({client.execute("SELECT pg_backend_pid()").fetchone() for client in clients}) == 1
        )
    assert attempt(
        old | {"uri": old["uri"].replace("verify-full", "disable")}, "SELECT 1"
    ).returncode

    lab.run("RotateCredentials")
    lab.login, new = tenant.secret(lab.binding), tenant.secret(binding["metadata"]["name"])
    assert (psql(new, "SELECT user"), attempt(old, "SELECT 1").returncode) == ("app", 2)
    assert {endpoint["verification"] for endpoint in lab.status["endpoints"]} == {"Verified"}

    user = manifests.user(lab.service, "leaked")
    user["spec"]["delivery"] = {"endpointName": "pooled"}
    tenant.until_reason(tenant.create(user), "Ready", "CredentialDelivered")
    with postgres.session(tenant.secret(user["metadata"]["name"])) as leaked:
        tenant("delete", *object_args(user), "--timeout=90s")
        tenant.until_reason(tenant.create(user), "Ready", "CredentialDelivered")
        with pytest.raises(psycopg.OperationalError):
            leaked.execute("SELECT 1")
    tenant("delete", *object_args(user), "--timeout=90s")
    eventually(lambda: psql(new, "SELECT 1"))

    lab.declare(pooler={"enabled": False})
    refused = tenant.until_reason(lab.service, "Accepted", "ParameterSchemaRejected")
    assert binding["metadata"]["name"] in manifests.condition(refused, "Accepted")["message"]
    assert psql(new, "SELECT 1") == "1"
    tenant("delete", *object_args(binding))
    eventually(lambda: stack.processes(f"{lab.service['metadata']['uid']}/config/pooled") == [])


@pytest.mark.long
def test_turning_backups_on_again_takes_one_at_once(lab):
    lab.declare(backup={"enabled": False})
    lab.tenant.until(lab.service, lambda stored: not manifests.condition(stored, "BackupReady"))
    lab.declare(backup={"enabled": True})
    stored = lab.tenant.until(lab.service, lambda stored: "lastBackup" in stored["status"])
    assert "resumed" in stored["status"]["lastBackup"]["name"]


def test_an_edit_that_failed_is_tried_once_more_when_retry_names_it(lab):
    def failed_attempt(other_than=None):
        def has_failed(stored):
            message = manifests.condition(stored, "Reconciled")["message"]
            return "spec.retry" in message and str(other_than) not in message

        return lab.tenant.until(lab.service, has_failed)["status"]["pendingChanges"][0]["operation"]

    lab.tenant.patch(lab.service, {"spec": {"maintenance": {"applyImmediately": True}}})
    lab.declare(postgresql={"parameters": {"max_connections": "3"}})
    first = failed_attempt()
    lab.tenant.patch(lab.service, {"spec": {"retry": first}})
    assert (
        lab.tenant.named("serviceoperation", failed_attempt(first))["status"]["phase"] == "Failed"
    )
    lab.declare(postgresql=None)
    lab.tenant.until_reason(lab.service, "Reconciled", "Applied")
    lab.tenant.patch(lab.service, {"spec": {"maintenance": None, "retry": None}})


def test_metrics_and_logs_are_served_only_with_the_consoles_token(lab, stack):
    endpoint = TelemetryEndpoint.for_home(Home(stack.home))
    url = f"http://{endpoint.host}:{endpoint.port}/metrics"
    query = {"namespace": "acme-shop", "name": lab.name, "period": "hour"}

    def status(token, uid=lab.service["metadata"]["uid"]):
        headers = {"Authorization": f"Bearer {token}"}
        return urllib3.request("GET", url, fields=query | {"uid": uid}, headers=headers).status

    assert [status(endpoint.token), status("guess"), status(endpoint.token, "another")] == [
        200,
        401,
        404,
    ]


@pytest.mark.long
def test_nearing_a_limit_warns_and_the_remedy_clears_the_warning(own_lab, stack, browser):
    own_lab.sql(
        "CREATE UNLOGGED TABLE ballast AS SELECT repeat('x', 1000) FROM generate_series(1, 110000)"
    )
    with ExitStack() as sessions:
        for _ in range(79):
            sessions.enter_context(postgres.session(own_lab.login))
        own_lab.tenant.until_reason(own_lab.service, "ConnectionPressure", "Over80Percent")
    own_lab.tenant.until_reason(own_lab.service, "StoragePressure", "Over90Percent")
    subject = f"Nearing a limit: acme-shop/{own_lab.name}"
    eventually(lambda: any(subject in mail and "Storage: 90%" in mail for mail in stack.mail()))

    support = browser.sign_in(stack, "support")
    support.goto("/fleet/?trouble=limits")
    support.get_by_role("row", name=own_lab.name).get_by_role("link", name="Storage 90%").click()
    expect(support.locator("#metric-storage canvas")).to_be_visible()
    expect(support.locator("#metric-memory tbody")).to_contain_text(re.compile(r"\d MiB"))
    expect(support.locator("#metric-transactions tbody")).to_contain_text("/s")
    expect(support.get_by_role("link", name="Logs")).to_have_count(0)

    page = browser.sign_in(stack, "tenant")
    page.goto(own_lab.page())
    follow(page, "Expand storage…")
    page.get_by_label("Storage").fill("1")
    press(page, "Expand storage")
    expect(page.get_by_role("row", name="Expand storage")).to_contain_text("Succeeded")
    expect(page.locator("#near-storage")).to_have_count(0)


@pytest.mark.long
def test_a_user_is_added_in_the_browser_and_its_mistakes_show_in_the_log(lab, stack, browser):
    page = browser.sign_in(stack, "tenant")
    page.goto(lab.page("access/"))
    follow(page, "Add user")
    page.get_by_label("Username").fill("reports")
    press(page, "Add user")
    expect(page.locator("#users").get_by_role("row", name="reports")).to_contain_text("Ready")
    follow(page, "Connect as reports")
    expect(page.locator("#connect-user")).to_have_text("reports")
    page.wait_for_load_state()
    port = page.locator("#connect-port").inner_text()
    page.get_by_label("Endpoint").select_option("read-only")
    expect(page.locator("#connect-port")).not_to_have_text(port)
    press(page, "Reveal password")
    uri = page.locator("#connect-uri").inner_text()
    login = lab.login | {"uri": uri.removesuffix(f"&sslrootcert={lab.name}-ca.crt")}
    assert f":{page.locator('#connect-port').inner_text()}/" in login["uri"]
    assert psql(login, "SELECT user") == "reports"

    attempt(login, "CREATE ROLE \"<b>x</b>\" PASSWORD 'hunter2'")
    page.goto(lab.page("logs/?q=create+role&follow=on"))
    expect(page.locator("#log")).to_contain_text('CREATE ROLE "<b>x</b>" PASSWORD (redacted)')
    attempt(login, "CREATE ROLE arrives_later")
    expect(page.locator("#log")).to_contain_text("arrives_later")
