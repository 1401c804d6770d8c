import subprocess
import sys

import pytest
import yaml
from playwright.sync_api import expect

from chandlery.controller.families.postgresql.local.releases import DEFAULT_TOOLS
from tests.helpers import postgres
from tests.helpers.waiting import eventually
from tests.story import journey
from tests.story.journey import follow, press


def test_a_database_is_created_used_scaled_and_deleted(browser, stack, tenant, tmp_path):
    page = browser.sign_in(stack, "tenant")
    follow(page, "Catalog")
    expect(page.locator(".tier-name")).to_have_text(["Dev", "ProductionRecommended", "HA"])
    rows = [
        [row.bounding_box()["y"] for row in card.locator(".tier-fact").all()]
        for card in page.locator(".tier").all()
    ]
    assert rows[0] == rows[1] == rows[2] != []

    # Creating: the sizes follow the tier, and the summary follows the sizes.
    journey.start_creating(page, "Dev")
    page.get_by_role("radio", name="Production").check()
    expect(page.get_by_label("Members", exact=True)).to_have_value("3")
    page.get_by_label("Storage", exact=True).fill("900")
    press(page, "Continue")
    expect(page.get_by_role("alert")).to_contain_text(
        "Storage: 900 GiB is outside this plan. Choose between 1 GiB and 500 GiB."
    )
    page.get_by_label("Storage", exact=True).fill("30")
    expect(page.locator("#summary")).to_contain_text("30 GiB each")
    press(page, "Continue")
    page.get_by_label("Name", exact=True).fill("orders")
    expect(page.locator("#manifest")).to_contain_text("name: orders\n")
    shown, _ = yaml.safe_load_all(page.locator("#manifest").text_content())
    press(page, "Create service")
    expect(page.get_by_role("heading", level=1)).to_have_text("orders")
    page.evaluate("window.sameDocument = true")
    expect(page.locator("#status")).to_have_text("Ready")
    assert page.evaluate("window.sameDocument")
    service = tenant.named("msvc", "orders")
    assert service["spec"] == shown["spec"]

    # Connecting, with the page's own snippets.
    expect(page.locator("#members tbody tr")).to_contain_text(["Serving", "Streaming", "Streaming"])
    password = tenant.secret("orders-owner")["password"]
    assert password not in page.content()
    credential = journey.reveal(page, tmp_path)
    assert credential["password"] == password
    psql = ["sh", "-c", page.locator("#snippet-psql").text_content()]
    assert "SSL connection" in journey.run_snippet(psql, password, tmp_path, r"\conninfo")
    by_uri = ["psql", page.locator("#connect-uri").inner_text()]
    assert "SSL connection" in journey.run_snippet(by_uri, "", tmp_path, r"\conninfo")
    python = [sys.executable, "-c", page.locator("#snippet-python").text_content()]
    assert "PostgreSQL 17" in journey.run_snippet(python, password, tmp_path)
    postgres.psql(credential, "CREATE TABLE sales AS SELECT 42 AS total")
    assert postgres.walsenders(credential) == 2

    journey.back_up(page)
    expect(page.locator("#snippet-psql")).to_be_visible()
    [store] = stack.files_of(service, "backups")
    [backup] = store.iterdir()
    [data] = backup.glob("parts/*/data")
    unpack = ["tar", "-I", DEFAULT_TOOLS.program("zstd"), "-xf", data / "base.tar.zst"]
    (unpacked := tmp_path / "backup").mkdir()
    subprocess.run(unpack, cwd=unpacked, check=True)
    verify = [DEFAULT_TOOLS.program("pg_verifybackup"), "-n", "-m", data / "backup_manifest"]
    subprocess.run([*verify, unpacked], check=True)

    # One request is rejected with a note, and the next approved.
    provider = browser.sign_in(stack, "provider")
    journey.request_scale(page, 5, "As many as <we> can get.")
    expect(journey.open_request(provider, "orders")).to_contain_text("As many as <we> can get.")
    press(provider, "Reject")
    expect(provider.get_by_role("alert")).to_contain_text("Say why")
    provider.get_by_label("Note to the tenant").fill("Four will do.")
    press(provider, "Reject")
    expect(page.get_by_role("row", name="Scale to 5 members")).to_contain_text("Four will do.")

    journey.request_scale(page, 4, "The spring sale.")
    request = journey.open_request(provider, "orders")
    expect(request).to_contain_text("tenant@demo.example")
    expect(request.get_by_role("row", name="Members")).to_have_text("Members34")
    assert postgres.walsenders(credential) == 2
    eventually(lambda: sum("The spring sale." in text for text in stack.mail()) == 2)
    press(provider, "Approve")
    expect(page.get_by_role("row", name="Scale to 4 members")).to_contain_text("Succeeded")
    assert postgres.walsenders(credential) == 3
    assert postgres.psql(credential, "TABLE sales") == "42"

    support = browser.sign_in(stack, "support")
    support.get_by_role("searchbox", name="Search").fill("orders")
    expect(support.locator("tbody tr")).to_have_count(1)
    follow(support, "orders")
    expect(support.locator("#timeline")).to_contain_text("Approved Scale to 4 members")
    follow(support, "Overview")
    expect(support.locator("#members tbody tr")).to_have_count(4)
    expect(support.locator("main button, main form, main .btn")).to_have_count(0)

    assert stack.processes(service["metadata"]["uid"])
    journey.delete(page, "orders")
    expect(page.get_by_role("link", name="orders", exact=True)).to_have_count(0)
    assert tenant.named("msvc", "orders") is None
    assert stack.processes(service["metadata"]["uid"]) == []
    assert stack.files_of(service) == []
    assert tenant.named("secret", "orders-owner") is None
    expect(support.get_by_text("orders has been deleted.")).to_be_visible()

    audit_query = "SELECT action FROM audit_event WHERE door = 'console' AND outcome = 'done'"
    audit_query += " AND name LIKE 'orders%' ORDER BY id"
    assert [action for (action,) in stack.query(audit_query)] == [
        "service.create",
        "credential.reveal",
        "operation.request",
        "operation.request",
        "operation.decide",
        "operation.request",
        "operation.decide",
        "service.delete",
    ]
    files = [*stack.home.glob("console/*"), *stack.home.glob("logs/*"), *stack.home.glob("mail/*")]
    assert [path.name for path in files if password.encode() in path.read_bytes()] == []


def test_on_a_phone_with_javascript_off(browser, stack, tenant, tmp_path):
    page = browser.sign_in(
        stack, "tenant", java_script_enabled=False, viewport={"width": 360, "height": 740}
    )
    page.get_by_text("Menu").click()
    journey.start_creating(page, "Production")
    page.get_by_role("radio", name="Dev").check()
    journey.finish_creating(page, "plain")
    service = tenant.until_phase(tenant.named("msvc", "plain"), "Ready")
    assert (service["spec"]["topology"], service["spec"]["compute"]["cpu"]) == (
        {"instances": 1},
        "500m",
    )

    def offers_password():
        page.reload()
        return page.get_by_role("button", name="Reveal password").count()

    eventually(offers_password)
    assert postgres.psql(journey.reveal(page, tmp_path), "SELECT current_user") == "app"
    journey.delete(page, "plain")
    tenant.until_gone(service)


@pytest.mark.long
def test_no_page_is_wider_than_a_phone(browser, stack, waiting):
    request = waiting(annotations={"chandlery.internal/reason": "x" * 300})["metadata"]["name"]
    project = [
        "catalog/",
        "catalog/postgresql-production/",
        "usage/",
        "create/?step=1",
        "create/?step=2",
        "create/?step=3",
        "services/",
        "operations/",
    ]
    tabs = [
        "",
        "operations/",
        "operations/new/Scale/",
        "backups/",
        "yaml/",
        "settings/",
        "delete/",
        "metrics/",
        "logs/",
    ]
    pages = {
        "tenant": [
            f"/p/acme-shop/{path}"
            for path in (
                *project,
                f"operations/{request}/",
                *(f"services/ledger/{tab}" for tab in tabs),
            )
        ],
        "provider": [
            "/fleet/",
            "/plans/",
            "/plans/postgresql-production/",
            "/approvals/",
            f"/approvals/acme-shop/{request}/",
            "/approvals/decided/",
            "/p/acme-shop/services/ledger/",
        ],
    }
    eventually(lambda: stack.query("SELECT 1 FROM mirror_operation WHERE name = ?", request))
    for who, urls in pages.items():
        page = browser.sign_in(stack, who, viewport={"width": 360, "height": 740})
        for url in urls:
            assert page.goto(url).status == 200, url
            assert page.evaluate("document.documentElement.scrollWidth") <= 360, url


def test_the_theme_follows_the_system_until_one_is_chosen(browser, stack):
    page = browser.sign_in(stack, "viewer", color_scheme="dark")
    expect(page.locator("body")).to_have_css("background-color", "rgb(15, 20, 26)")
    press(page, "Light theme")
    expect(page.locator("body")).to_have_css("background-color", "rgb(246, 247, 249)")


def test_a_page_whose_session_has_ended_goes_to_sign_in_and_back(browser, stack):
    page = browser.sign_in(stack, "viewer")
    page.goto("/p/acme-shop/operations/")
    page.context.clear_cookies()
    expect(page).to_have_url(f"{stack.url}/accounts/login/?next=/p/acme-shop/operations/")
