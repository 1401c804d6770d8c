import pytest
from playwright.sync_api import expect

from tests.helpers import manifests, postgres
from tests.helpers.kubectl import object_args
from tests.helpers.manifests import (
    APPROVED,
    CONFIRM_DELETE,
    DECIDED_BY,
    NOTE,
    REASON,
    REJECTED,
    REQUESTED_BY,
)
from tests.story import journey


@pytest.mark.long
def test_kubectl_and_the_console_show_each_others_changes(
    browser, stack, tenant, provider, support
):
    page, provider_page = browser.sign_in(stack, "tenant"), browser.sign_in(stack, "provider")
    page.goto(
        "/p/acme-shop/create/?plan=postgresql-production&name=invoices&deletion_policy=Delete"
    )
    tenant("apply", "-f", "-", body=page.locator("#manifest").text_content())
    service = tenant.until_phase(tenant.named("msvc", "invoices"), "Ready")
    credential = tenant.secret("invoices-owner")
    assert set(credential) == {
        "username",
        "password",
        "uri",
        "ca.crt",
        "host",
        "port",
        "dbname",
        "sslmode",
        *manifests.WELL_KNOWN_KEYS,
    }
    assert postgres.walsenders(credential) == 2
    assert support("get", *object_args(service)).splitlines()[1].split()[:4] == [
        "invoices",
        "postgresql-production",
        "Ready",
        "3",
    ]
    page.goto("/p/acme-shop/services/invoices/")
    expect(page.locator("#connect-port")).to_have_text(credential["port"])

    backup = tenant.until_phase(tenant.create(manifests.operation(service, "Backup")), "Succeeded")
    record = tenant.named("servicebackup", backup["status"]["result"]["backupName"])
    assert (record["spec"]["origin"], record["status"]["backup"]["phase"]) == (
        "Manual",
        "Completed",
    )
    expect(page.get_by_role("row", name="Backup")).to_contain_text("Succeeded")

    # Asked in the console, rejected with kubectl.
    journey.request_scale(page, 5, "Just in case.")
    [request] = [
        operation
        for operation in provider.items("serviceoperations", "-A")
        if operation["metadata"]["name"].startswith("invoices-scale")
    ]
    assert request["metadata"]["annotations"] == {
        REQUESTED_BY: tenant.subject,
        REASON: "Just in case.",
    }
    provider.annotate(request, {REJECTED: "true", NOTE: "Not yet.", DECIDED_BY: provider.subject})
    assert tenant.until_phase(request, "Rejected")["status"]["reason"] == "ApprovalDenied"
    journey.follow(page, "Scale to 5 members")
    expect(page.locator("#decision")).to_have_text(
        "Demo provider rejected it Not yet.", use_inner_text=True
    )

    # Asked with kubectl, approved in the console.
    grow = tenant.create(
        manifests.scale(service, 4, {REQUESTED_BY: tenant.subject, REASON: "Year end."})
    )
    expect(journey.open_request(provider_page, "invoices")).to_contain_text("Demo tenant")
    journey.press(provider_page, "Approve")
    assert (
        tenant.until_phase(grow, "Succeeded")["metadata"]["annotations"][DECIDED_BY]
        == provider.subject
    )
    assert postgres.walsenders(credential) == 3

    # Asked and approved with kubectl, with nothing but what the contract names.
    shrink = tenant.until_phase(tenant.create(manifests.scale(service, 2)), "AwaitingApproval")
    provider.annotate(shrink, {APPROVED: "true"})
    tenant.until_phase(shrink, "Succeeded")
    assert postgres.walsenders(credential) == 1
    assert tenant.find(service)["spec"] == service["spec"]

    tenant("delete", *object_args(service), "--wait=false")
    tenant.until_reason(service, "Ready", "DeletionConfirmationNeeded")
    assert postgres.psql(credential, "SELECT 1") == "1"
    tenant.annotate(service, {CONFIRM_DELETE: "invoices"})
    tenant.until_gone(service)
    assert stack.processes(service["metadata"]["uid"]) == stack.files_of(service) == []
    assert tenant.find(record)["status"]["backup"]["phase"] == "Completed"
