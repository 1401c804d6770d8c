"""Browser steps of the main workflow: create, connect, back up, scale and delete."""

import re
import subprocess
from pathlib import Path

from playwright.sync_api import expect

from tests.helpers import postgres


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def follow(page, name):
    page.get_by_role("link", name=name, exact=True).first.click()


def start_creating(page, tier):
    follow(page, "Catalog")
    follow(page, f"Choose {tier}")
    expect(page.locator("[aria-current=step]")).to_contain_text("Size")


def finish_creating(page, name):
    press(page, "Continue")
    page.get_by_label("Name", exact=True).fill(name)
    press(page, "Create service")
    expect(page).to_have_url(re.compile(f"/services/{name}/$"))


def reveal(page, folder):
    press(page, "Reveal password")
    with page.expect_download() as download:
        follow(page, "CA certificate")
    ca = Path(folder) / download.value.suggested_filename
    download.value.save_as(ca)
    return {
        "password": page.locator("#connect-password").inner_text(),
        "uri": page.locator("#connect-uri").inner_text().replace(f"={ca.name}", f"={ca}"),
        "ca.crt": ca.read_text(),
    }


def run_snippet(command, password, folder, statement=""):
    environment = {"PATH": postgres.PATH, "PGPASSWORD": password}
    result = subprocess.run(
        command,
        input=statement,
        cwd=folder,
        env=environment,
        capture_output=True,
        text=True,
        check=False,
    )
    assert result.returncode == 0, result.stderr
    return result.stdout


def back_up(page):
    follow(page, "Back up")
    press(page, "Back up")
    expect(page.get_by_role("row", name="Backup")).to_contain_text("Succeeded")


def request_scale(page, members, reason):
    follow(page, "Scale")
    page.get_by_label("Members").fill(str(members))
    page.get_by_label("Reason").fill(reason)
    press(page, "Request approval")
    expect(page.get_by_role("row", name=f"Scale to {members} members").first).to_contain_text(
        "Awaiting approval"
    )


def open_request(page, service):
    page.goto("/approvals/")
    page.locator(".queue-item", has_text=f"/ {service}").click()
    return page.locator(".review")


def delete(page, name):
    follow(page, "Settings")
    follow(page, "Delete…")
    page.get_by_label("Delete at once").check()
    page.get_by_label(f"Type {name} to confirm").fill(name)
    press(page, "Delete service")
    # A list that has not loaded yet would pass for one that lacks the service.
    expect(page.get_by_role("heading", level=1)).to_have_text("Services")
    page.wait_for_load_state()


def run_main_workflow(browser, stack, folder):
    """Runs a short form of the workflow, as a smoke test of an installation."""
    tenant, provider = browser.sign_in(stack, "tenant"), browser.sign_in(stack, "provider")
    start_creating(tenant, "Production")
    tenant.get_by_label("Members", exact=True).fill("2")
    finish_creating(tenant, "orders")
    expect(tenant.locator("#status")).to_have_text("Ready")
    credential = reveal(tenant, folder)
    assert (
        postgres.psql(credential, "SELECT ssl FROM pg_stat_ssl WHERE pid = pg_backend_pid()") == "t"
    )
    back_up(tenant)
    request_scale(tenant, 3, "More reads.")
    open_request(provider, "orders")
    press(provider, "Approve")
    expect(tenant.get_by_role("row", name="Scale to 3 members")).to_contain_text("Succeeded")
    assert postgres.walsenders(credential) == 2
    assert any("More reads." in text for text in stack.mail())
    delete(tenant, "orders")
    expect(tenant.get_by_text("No services yet")).to_be_visible()
    assert list((stack.home / "engines").iterdir()) == []
