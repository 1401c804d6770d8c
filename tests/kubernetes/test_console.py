"""The console's pages on the Kubernetes plane. SCREENSHOTS names a folder for screenshots."""

import os

import pytest
from playwright.sync_api import expect

from chandlery.contract.kinds import ManagedService, ManagedServicePlan, ServiceOffering
from chandlery.core.mirror.connection import get_cluster
from tests.console.test_accessibility import AXE
from tests.helpers.console_fixtures import Console
from tests.kubernetes.environment import PROJECT
from tests.kubernetes.fake_operators import clickhouse, postgresql
from tests.kubernetes.subject import Subject
from tests.kubernetes.test_lifecycle import CASES
from tests.services.test_edits import Editor
from tests.story.journey import press

pytestmark = pytest.mark.long

_LARGEST = {case.family: case for case in CASES}
_TABS = ("", "metrics/", "backups/", "access/", "operations/", "settings/", "yaml/", "delete/")


@pytest.fixture
def published(env):
    def annotate(value):
        changes = {"metadata": {"annotations": {"services.kube-dc.com/console": value}}}
        for case in CASES:
            env.admin.patch(ManagedServicePlan.API, case.plan, "", changes)

    annotate("enabled")
    yield
    annotate("disabled")
    env.until(lambda: env.reconcile_catalog() or not env.admin.items(ServiceOffering.API, PROJECT))


@pytest.fixture
def console(env, published, transactional_db, settings, monkeypatch):
    # The mirror is filled from the thread in which Playwright has its event loop.
    monkeypatch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "true")
    settings.KUBECONFIG = env.home.kubeconfig("console")
    get_cluster.cache_clear()
    instance = Console({})
    instance.catch_up()
    yield instance
    get_cluster.cache_clear()


@pytest.mark.parametrize("case", _LARGEST.values(), ids=_LARGEST)
def test_a_plan_is_ordered_and_its_service_is_shown(case, env, console, live_server, browser):
    def check_page(name):
        violations = page.evaluate("async () => (await axe.run()).violations.map((v) => v.id)")
        assert violations == [], name
        if folder := os.environ.get("SCREENSHOTS"):
            page.screenshot(path=f"{folder}/{case.family}-{name}.png", full_page=True)

    page, name = browser.page(live_server.url, reduced_motion="reduce"), f"ordered-{case.family}"
    page.add_init_script(AXE)
    cookies = console.client("tenant").cookies.items()
    page.context.add_cookies(
        [{"name": key, "value": cookie.value, "url": live_server.url} for key, cookie in cookies]
    )
    page.goto(f"/p/{PROJECT}/catalog/?family={case.family}")
    check_page("catalog")
    page.goto(f"/p/{PROJECT}/create/?plan={case.plan}")
    press(page, "Continue")
    expect(page.get_by_label("Storage", exact=True)).to_be_visible()
    check_page("create")
    press(page, "Continue")
    page.get_by_label("Name", exact=True).fill(name)
    expect(page.locator("#manifest")).to_contain_text(f"name: {name}\n")
    check_page("create-last")
    press(page, "Create service")
    expect(page.get_by_role("heading", level=1)).to_have_text(name)

    subject = Subject(env, case, env.admin.get(ManagedService.API, name, PROJECT)).ready()
    login = env.secret(f"{name}-{subject.workload.blueprint.roles[0]}")
    env.run_rounds(2)
    console.catch_up()
    expect(page.locator("#status")).to_have_text("Ready")
    expect(page.locator("#connect-host")).to_contain_text(f"{env.simulator.namespace}.svc")
    for tab in _TABS:
        assert page.goto(f"/p/{PROJECT}/services/{name}/{tab}").ok, tab
        assert login["password"] not in page.content()
        check_page(tab.strip("/") or "overview")
    browser.close_pages()
    subject.delete()


def test_query_nodes_are_among_the_settings_where_the_plan_has_them(console, create):
    assert (
        "queryNodes"
        not in Editor(console, create(clickhouse.DEVELOPMENT).service, "settings").values
    )
    subject = create(clickhouse.PRODUCTION)
    editor = Editor(console, subject.service, "settings")
    assert "allows 2" in editor.apply(queryNodes="3").context["form"].errors["queryNodes"][0]
    assert editor.apply(queryNodes="1").status_code == 302
    assert subject.env.find(subject.service)["spec"]["parameters"] == {"queryNodes": 1}


def test_a_load_balancer_is_asked_for_with_its_addresses(console, create, patch_catalog, env):
    plain = postgresql.DEVELOPMENT
    assert "expose_type" not in Editor(console, create(plain).service, "settings").values
    patch_catalog(
        ManagedServicePlan, plain.plan, revision="open", exposure={"allowPublicLoadBalancer": True}
    )
    subject = create(plain)
    editor = Editor(console, subject.service, "settings")
    refused = editor.apply(expose_type="loadbalancer", expose_allowedCIDRs="office")
    assert "IPv4 range" in refused.context["form"].errors["expose_allowedCIDRs"][0]
    assert editor.apply(expose_allowedCIDRs=" 198.51.100.0/24,203.0.113.9/32, ").status_code == 302
    assert env.find(subject.service)["spec"]["parameters"]["expose"] == {
        "type": "loadbalancer",
        "allowedCIDRs": ["198.51.100.0/24", "203.0.113.9/32"],
    }
    assert "Nothing has been changed" in Editor(console, subject.service, "settings").review().text
