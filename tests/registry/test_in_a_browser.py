import json

import pytest
from playwright.sync_api import expect

from tests.helpers import manifests, mysql_server
from tests.registry.customers import entry, template


@pytest.mark.long
def test_from_a_table_to_tenants_and_to_their_confirmed_removal(stack, browser, admin, mysql):
    name = manifests.unique("web")
    table, uids = name.replace("-", "_"), [f"{name}-{number}" for number in range(5)]
    mysql.run(f"CREATE TABLE {table} (id TEXT, url TEXT, active TEXT, plan TEXT)")
    mysql.insert(
        table, *((uid, f"{uid}.example", "1", "" if uid == uids[4] else "gold") for uid in uids)
    )
    page = browser.sign_in(stack, "tenant")

    def press(label, role="button"):
        page.get_by_role(role, name=label, exact=True).first.click()

    press("Registries", "link")
    press("Create registry", "link")
    for label, value in {
        "Name": name,
        "Host": mysql.host,
        "Port": str(mysql.port),
        "Username": mysql_server.USERNAME,
        "Password": mysql_server.PASSWORD,
        "Database": mysql_server.DATABASE,
        "Table or view": table,
        "ID column": "id",
        "Host or URL column": "url",
        "Active column": "active",
        "More variables": "tier: plan",
        "Read the table every": "1h",
    }.items():
        page.get_by_label(label, exact=True).fill(value)
    press("Create registry")
    expect(page.locator("#status")).to_have_text("Synced")

    press("Add template", "link")
    press("Preview")
    expect(page.locator("#object-1")).to_contain_text("name: oak-db")
    tier = {
        "data": {"tier": '{{ if .tier }}{{ .tier | upper }}{{ else }}{{ fail "no tier" }}{{ end }}'}
    }
    entries = [entry("kept", body={}, deletionPolicy="Retain"), entry("tier", body=tier)]
    page.get_by_label("Manifest").fill(json.dumps(template(name, name, configMaps=entries)))
    press("Create template")
    expect(page.locator("#tally-Ready strong")).to_have_text("4")
    expect(page.locator("#tally-Failed strong")).to_have_text("1")
    page.locator("#tenants tbody a").first.click()
    expect(page.locator("#resources .stands-out")).to_contain_text("no tier")
    press("Preview its objects")
    expect(page.locator("#rendered")).to_contain_text("no tier")
    page.get_by_label("Tenant's name, or row ID").fill(uids[0])
    press("Preview")
    expect(page.locator("#object-2")).to_contain_text("tier: GOLD")

    mysql.run(f"UPDATE {table} SET active = '0' WHERE plan = 'gold'")
    press(name, "link")
    press("Sync now")
    press("Review removals", "link")
    expect(page.locator("#removal-effects tbody tr")).to_contain_text(["Deleted", "Retained"])
    page.get_by_label(f"Type {name} to confirm").fill(name)
    press("Remove 4 tenants")
    expect(page.locator("#tenants tbody tr")).to_have_count(1)
    remaining = [admin.named("configmap", f"{uids[0]}-{suffix}") for suffix in ("kept", "tier")]
    assert [item is not None for item in remaining] == [True, False]
    actions = stack.query(f"SELECT action FROM audit_event WHERE name LIKE '{name}%'")
    assert {"tenant.reveal", "registry.confirm-removals"} <= {action for (action,) in actions}
    admin("delete", "tenantregistry,tenanttemplate", name, "-n=acme-shop", "--wait=false")
