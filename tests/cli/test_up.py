"""Whole stacks, started and stopped as a user would."""

import json
import re
import signal
import subprocess
import sys

import psutil
import pytest
import urllib3
from playwright.sync_api import expect

from chandlery.adapters.home import Home
from tests.helpers import catalog, manifests
from tests.helpers.authentication import PASSWORD, set_up_second_factor
from tests.helpers.bare_cluster import bare_cluster_in
from tests.helpers.postgres import psql, walsenders
from tests.helpers.stack import CHECKOUT, Stack, clean_environment, free_port, temporary_folder
from tests.helpers.waiting import eventually
from tests.story import journey

pytestmark = pytest.mark.slow


@pytest.fixture
def new_stack():
    with temporary_folder() as folder, Stack(folder) as unstarted:
        yield unstarted


def status_of(url):
    try:
        return urllib3.request("GET", url, retries=False).status
    except urllib3.exceptions.HTTPError:
        return None


def test_the_demo_is_as_documented(stack):
    demo = stack.home / "demo.json"
    assert (demo.stat().st_mode & 0o777, json.loads(demo.read_text())["url"]) == (0o600, stack.url)
    assert list(stack.accounts) == [
        "tenant",
        "viewer",
        "outsider",
        "provider",
        "provider2",
        "support",
    ]
    assert all(
        account["email"] in stack.output and account["password"] in stack.output
        for account in stack.accounts.values()
    )
    assert status_of(f"{stack.url}/readyz") == 200


def test_everything_listens_on_loopback_and_etcd_wants_a_certificate(stack, ledger):
    pids = {process.pid for process in stack.processes()}
    listening = {
        connection.laddr.ip
        for connection in psutil.net_connections()
        if connection.pid in pids and connection.status == psutil.CONN_LISTEN
    }
    assert listening == {"127.0.0.1"}
    for name in ("etcd", "patroni-etcd"):
        with Home(stack.home).locked_state() as state:
            url = f"https://127.0.0.1:{state[f'port.{name}']}/health"
        with (
            urllib3.PoolManager(ca_certs=stack.home / name / "ca.crt", retries=False) as http,
            pytest.raises(urllib3.exceptions.HTTPError),
        ):
            http.request("GET", url)


@pytest.mark.long
def test_everything_is_still_there_after_a_stop_and_after_a_kill(new_stack, browser):
    new_stack.start("--demo")
    tenant, accounts = new_stack.kubectl("tenant"), new_stack.accounts
    credential = tenant.credential(
        tenant.create(manifests.service("kept", "postgresql-production"))
    )
    psql(credential, "CREATE TABLE rows AS SELECT 1 AS id")
    page = browser.sign_in(new_stack, "tenant")
    page.goto("about:blank")

    admin = new_stack.kubectl("admin")
    admin("delete", "managedserviceplan", "postgresql-platform-ha")
    admin.patch(catalog.plan_manifest("postgresql-development"), {"spec": {"description": "Ours."}})
    new_stack.run(
        "manage", "add_user", "viewer@demo.example", "--project=acme/shop", "--role=developer"
    )
    assert new_stack.stop(signal.SIGINT) == 0
    assert new_stack.processes() == []
    new_stack.start("--demo")
    assert new_stack.kubectl("viewer").items("secrets")
    plans = [plan["spec"] for plan in admin.items("managedserviceplans")]
    assert [
        plan["description"][:5] for plan in plans if plan["classRef"]["name"] == "postgresql"
    ] == ["Ours.", "Repli"]
    assert new_stack.accounts == accounts
    assert psql(credential, "INSERT INTO rows VALUES (2); SELECT count(*) FROM rows") == "2"
    assert walsenders(credential) == 2

    # As in a power cut, but for a few survivors that the next start must clear away.
    survivors = {new_stack.supervisor.states()[name].pid for name in ("web", "etcd")}
    for process in new_stack.processes():
        if process.pid not in survivors and process.is_running():
            subprocess.run(["kill", "-KILL", str(process.pid)], check=False)
    new_stack.process.wait()
    new_stack.start("--demo")
    assert psql(credential, "INSERT INTO rows VALUES (3); SELECT count(*) FROM rows") == "3"
    page.goto("/p/acme-shop/services/kept/")
    expect(page.locator("#connect-port")).to_have_text(credential["port"])
    page.close()
    assert new_stack.stop() == 0
    assert new_stack.processes() == []


@pytest.mark.long
def test_an_interrupted_start_leaves_nothing_running(new_stack):
    new_stack.launch()
    eventually((new_stack.home / "logs" / "kube-apiserver.log").exists)
    assert new_stack.stop(signal.SIGINT) == 0
    assert new_stack.processes() == []


@pytest.fixture
def bare_cluster():
    with temporary_folder() as folder, bare_cluster_in(folder) as (home, _):
        yield home.kubeconfig("admin")


@pytest.mark.long
def test_the_main_workflow_runs_on_an_existing_cluster(bare_cluster, new_stack, browser):
    new_stack.start("--demo", "--kubeconfig", bare_cluster)
    assert "kube-apiserver" not in new_stack.supervisor.states()
    journey.run_main_workflow(browser, new_stack, new_stack.folder)
    browser.close_pages()
    new_stack.stop()
    assert (
        "belongs to the cluster given with --kubeconfig"
        in new_stack.run("up", "--port", str(new_stack.port)).stderr
    )


@pytest.mark.long
def test_without_demo_a_one_time_link_makes_the_first_provider(new_stack, browser):
    link = re.search(r"http\S+/setup/\S+", new_stack.start().output)[0]
    assert not (new_stack.home / "demo.json").exists()
    assert status_of(f"{new_stack.url}/setup/guessed/") == 404
    page = browser.page(new_stack.url)
    page.goto(link)
    page.get_by_label("Email").fill("provider@demo.example")
    page.get_by_label("Password").fill(PASSWORD)
    journey.press(page, "Create account")
    expect(page.get_by_text("Staff need one before they can go on")).to_be_visible()
    set_up_second_factor(page)
    page.get_by_role("link", name="Continue to the console").click()
    expect(page.get_by_text("Nothing is waiting")).to_be_visible()
    assert status_of(link) == 404
    added = new_stack.run("manage", "add_user", "tenant@demo.example", "--project", "acme/shop")
    assert "is admin of acme-shop" in added.stdout
    (new_stack.home / "tenant.kubeconfig").write_text(
        new_stack.run("manage", "kubeconfig", "tenant@demo.example").stdout
    )
    assert new_stack.kubectl("tenant").items("msvc") == []


@pytest.mark.parametrize("against", ["a running stack", "a given kubeconfig"])
@pytest.mark.long
def test_it_is_an_ordinary_django_project(stack, ledger, browser, tmp_path, against):
    manage, port = [sys.executable, CHECKOUT / "manage.py"], free_port()
    environment, account = (
        clean_environment(CHANDLERY_HOME=str(stack.home)),
        stack.accounts["support"],
    )
    if against == "a given kubeconfig":
        environment = clean_environment(
            CHANDLERY_HOME=str(tmp_path), KUBECONFIG=str(stack.home / "admin.kubeconfig")
        )
    environment["CHANDLERY_STAFF_SECOND_FACTOR"] = "off"
    subprocess.run([*manage, "migrate"], env=environment, check=True)
    if against == "a given kubeconfig":
        output = subprocess.check_output(
            [*manage, "add_user", account["email"], "--staff", "support"],
            env=environment,
            text=True,
        )
        account = account | {"password": output.split()[-1]}
    with subprocess.Popen(
        [*manage, "runserver", "--noreload", str(port)], env=environment
    ) as server:
        try:
            eventually(lambda: status_of(f"http://127.0.0.1:{port}/readyz") == 200)
            page = browser.sign_in_at(f"http://127.0.0.1:{port}", account)
            expect(page.get_by_role("link", name="ledger", exact=True)).to_be_visible()
            page.close()
        finally:
            server.terminate()
