"""A provider's control of a request until it starts, with the real API server and controller."""

import json
from datetime import datetime, timedelta

import pytest
from django.conf import settings
from playwright.sync_api import expect
from typer.testing import CliRunner

from chandlery.cli.client.logins import PROJECT_VARIABLE, TOKEN_VARIABLE, URL_VARIABLE
from chandlery.cli.main import app
from chandlery.core.audit.models import AuditEvent
from console.notifications import fanout
from console.notifications.models import Notice
from tests.helpers import manifests, scheduling
from tests.helpers.concurrency import run_concurrently
from tests.helpers.kubectl import merge_patch_args, object_args
from tests.helpers.manifests import APPROVED, CANCEL, REJECTED, REQUESTED_BY
from tests.helpers.rest import ApiClient
from tests.helpers.scheduling import (
    APPROVED_WINDOW,
    CANCEL_NOTE,
    CONSENT,
    CONSENTED_BY,
    DECIDED_AGAIN,
    RUN_AT,
    SCHEDULED_BY,
    in_hours,
)
from tests.helpers.tokens import personal_token


def until_reason(who, operation, reason):
    return who.until(operation, lambda stored: stored.get("status", {}).get("reason") == reason)


def annotation_patch(annotations):
    return merge_patch_args({"metadata": {"annotations": annotations}})


def refusal(who, operation, annotations):
    return who.refused("patch", *object_args(operation), *annotation_patch(annotations))


def actions_on(operation):
    events = AuditEvent.objects.filter(uid=operation["metadata"]["uid"], outcome="done")
    return list(events.order_by("id").values_list("action", flat=True))


@pytest.fixture
def move_window(tenant, ledger, waiting):
    def move(window):
        tenant.patch(ledger, {"spec": {"maintenance": {"window": window}}})

    yield move
    move(manifests.distant_window())


@pytest.fixture
def backup(tenant, ledger, waiting):
    """A request that the tenant wants in a distant window, and that is harmless to run."""
    manifest = manifests.operation(ledger, "Backup", execution={"window": "NextPlanWindow"})
    return until_reason(tenant, tenant.create(manifest), "AwaitingMaintenanceWindow")


@pytest.fixture
def freeze_cleanup(admin):
    yield
    admin("delete", "changefreezes", "--all")


@pytest.fixture
def chandlery(console, live_server, tmp_path):
    """Returns a function that runs the command line as a demo user."""

    def run(who, *arguments):
        console.catch_up()
        login = {
            URL_VARIABLE: live_server.url,
            TOKEN_VARIABLE: personal_token(console.users[who]),
            PROJECT_VARIABLE: None,
        }
        result = CliRunner().invoke(app, arguments, env=login | {"XDG_CONFIG_HOME": str(tmp_path)})
        assert result.exit_code == 0, result.output
        return result

    return run


@pytest.fixture
def sessions(console):
    name = settings.SESSION_COOKIE_NAME
    return {who: console.client(who).cookies[name].value for who in ("provider", "tenant")}


@pytest.fixture
def open_page(console, sessions, live_server, browser):
    def load(who, path):
        run_concurrently(
            console.catch_up
        )  # Django refuses its database beside Playwright's event loop.
        page = browser.page(live_server.url, timezone_id="Asia/Tokyo")
        cookie = {"name": settings.SESSION_COOKIE_NAME, "value": sessions[who]}
        page.context.add_cookies([cookie | {"url": live_server.url}])
        page.goto(path)
        return page

    yield load
    browser.close_pages()


def test_a_moved_window_sends_the_request_back_to_be_decided_again(
    waiting, move_window, console, provider
):
    request = waiting(window="Immediate")
    api, path = (
        ApiClient.of(console, "provider"),
        f"/approvals/acme-shop/{request['metadata']['name']}",
    )

    def decide(verb, body, reason):
        console.catch_up()
        assert api.get(path)["awaitsDecision"]
        response = api("post", f"{path}/{verb}", body)
        assert response.status_code == 200, response.text
        until_reason(provider, request, reason)
        console.catch_up()

    decide("approve", {"inWindow": True}, "AwaitingMaintenanceWindow")
    for verb, body, reason in (
        ("approve", {"inWindow": True}, "AwaitingMaintenanceWindow"),
        ("reject", {"note": "No."}, "ApprovalDenied"),
    ):
        move_window(scheduling.open_window())
        assert (
            "has been moved"
            in until_reason(provider, request, "ApprovalLapsed")["status"]["message"]
        )
        move_window(manifests.distant_window())
        decide(verb, body, reason)
    actions = actions_on(request)
    assert actions.count("operation.decision.approved") == 2
    assert actions.count("operation.phase.AwaitingApproval") == 3
    assert "operation.decision.rejected" in actions


def test_with_kubectl_an_approval_holds_for_the_window_in_the_status(
    waiting, move_window, provider, tenant
):
    provider.annotate(request := waiting(), {APPROVED: "true"})
    status = until_reason(provider, request, "AwaitingMaintenanceWindow")["status"]
    assert status["windowOpensAt"] == request["status"]["windowOpensAt"]
    assert "already been decided" in refusal(provider, request, {APPROVED_WINDOW: in_hours(0)})
    move_window(manifests.distant_window() | {"startHour": 5})
    until_reason(provider, request, "ApprovalLapsed")
    moved = status["windowOpensAt"].replace("T03", "T05")
    again = {DECIDED_AGAIN: "1", APPROVED_WINDOW: moved}
    assert "Only a provider" in refusal(tenant, request, again)
    provider.annotate(request, again)
    assert (
        until_reason(provider, request, "AwaitingMaintenanceWindow")["status"]["windowOpensAt"]
        == moved
    )


def test_admission_restricts_who_sets_a_time_and_who_consents(waiting, tenant, provider, provider2):
    request, own_request = waiting(), waiting(provider, {REQUESTED_BY: provider.subject})
    time = in_hours(20)
    for who, operation, annotations, why in (
        (tenant, request, {RUN_AT: time}, "Only a provider may set"),
        (provider, own_request, {RUN_AT: time}, "their own request"),
        (provider, request, {RUN_AT: "tomorrow"}, "Write a time in UTC"),
        (provider, request, {RUN_AT: "2030-02-31T00:00:00Z"}, "chandlery-operations"),
        (provider, request, {RUN_AT: time, SCHEDULED_BY: provider2.subject}, "must name you"),
        (provider, request, {RUN_AT: time, CONSENT: time}, "Only the project's"),
        (tenant, request, {CONSENT: time}, "must be the time that a provider set"),
        (tenant, request, {CANCEL: "true", CANCEL_NOTE: "As a provider."}, "Only a provider sets"),
        (provider, request, {CANCEL: "true", CANCEL_NOTE: " "}, "tell them why"),
    ):
        assert why in refusal(who, operation, annotations)
    provider.annotate(request, {APPROVED: "true", RUN_AT: time})
    assert "must be the time" in refusal(tenant, request, {CONSENT: in_hours(21)})
    assert "must name" in refusal(tenant, request, {CONSENT: time, CONSENTED_BY: provider.subject})
    tenant.annotate(request, {CONSENT: time})
    until_reason(tenant, request, "AwaitingScheduledTime")
    provider.annotate(request, {CANCEL: "true", CANCEL_NOTE: "Not needed."})
    assert "Not needed." in until_reason(tenant, request, "Cancelled")["status"]["message"]
    assert "can no longer change" in refusal(provider, request, {RUN_AT: in_hours(1)})
    provider2.annotate(own_request, {REJECTED: "true"})


def test_a_tenant_may_agree_to_a_time_for_an_edit_and_change_nothing_else_in_it(
    stack, ledger, waiting, tenant, provider
):
    manifest = manifests.scale(ledger, 4, execution={"window": "NextPlanWindow"})
    manifest["metadata"]["labels"] = {
        "services.kube-dc.com/managed-by": "chandlery",
        "chandlery.internal/policy-uid": "keeps-it-waiting",
    }
    until_reason(tenant, stack.kubectl("controller").create(manifest), "ApprovalRequired")
    provider.annotate(manifest, {RUN_AT: (time := in_hours(20))})
    assert "the controller made" in refusal(tenant, manifest, {CONSENT: time, "example.com/a": "b"})
    tenant.annotate(manifest, {CONSENT: time})
    provider.annotate(manifest, {CANCEL: "true"})
    until_reason(tenant, manifest, "Cancelled")


@pytest.mark.long
@pytest.mark.slow
def test_run_now_in_a_browser_starts_once_the_tenant_agrees(backup, console, open_page, tenant):
    name, uid = backup["metadata"]["name"], backup["metadata"]["uid"]
    page = open_page("provider", "/approvals/schedule/")
    page.locator(f"#run-now-{uid}").click()
    page.get_by_label("Note to the tenant").click()
    page.keyboard.type("Before the migration.")
    page.get_by_role("button", name="Ask to run now").click()
    expect(page.locator("main")).to_contain_text("You asked the project to agree")
    expect(page.locator("#agree")).to_have_count(0)
    assert tenant.find(backup)["status"]["reason"] == "AwaitingMaintenanceWindow"

    page = open_page("tenant", "/p/acme-shop/services/ledger/")
    page.locator(f"#proposal-{uid}").click()
    expect(page.locator("#rescheduled")).to_contain_text("Before the migration.")
    page.get_by_role("button", name="Agree to this time").click()
    expect(page.locator("main")).to_contain_text("Demo tenant agreed to that time")
    tenant.until_phase(backup, "Succeeded")

    def notified():
        fanout.process_new_events()
        notices = Notice.objects.filter(notification__event__name=name)
        return set(notices.values_list("recipient__name", "notification__type"))

    assert run_concurrently(notified)[0] >= {
        ("Demo tenant", "operation.consent-asked"),
        ("Demo provider", "operation.consented"),
    }


@pytest.mark.long
@pytest.mark.slow
def test_reschedule_and_cancel_in_a_browser(waiting, provider, open_page):
    request = waiting(window="Immediate")
    provider.annotate(request, {APPROVED: "true", manifests.WINDOW: "NextPlanWindow"})
    until_reason(provider, request, "AwaitingMaintenanceWindow")
    page = open_page("provider", f"/p/acme-shop/operations/{request['metadata']['name']}/")
    page.get_by_role("link", name="Reschedule").click()
    wanted = datetime.fromisoformat(in_hours(30)).replace(second=0)
    page.get_by_label("Start at").fill(f"{wanted + timedelta(hours=9):%Y-%m-%dT%H:%M}")
    page.get_by_role("button", name="Reschedule").click()
    status = until_reason(provider, request, "AwaitingScheduledTime")["status"]
    assert f"{wanted:%d %b at %H:%M} UTC" in status["message"]

    page.get_by_role("link", name="Cancel").click()
    page.get_by_role("button", name="Cancel request").click()
    expect(page.locator("#errors")).to_contain_text("Say why")
    page.get_by_label("Note to the tenant").click()
    page.keyboard.type("The host is being replaced.")
    page.get_by_role("button", name="Cancel request").click()
    expect(page.locator("main")).to_contain_text("Demo provider cancelled it")
    assert "being replaced" in until_reason(provider, request, "Cancelled")["status"]["message"]


@pytest.mark.long
def test_the_command_line_reschedules_agrees_and_cancels(backup, chandlery, tenant):
    name, time = backup["metadata"]["name"], in_hours(20)
    assert f"acme-shop/{name}" in chandlery("provider", "approvals", "schedule").stdout
    assert "Dry run" in chandlery("provider", "approvals", "run-now", name, "--dry-run").stderr
    assert RUN_AT not in tenant.find(backup)["metadata"].get("annotations", {})
    result = chandlery("provider", "approvals", "reschedule", name, "--at", time[:-1])
    assert "Asked the project to agree" in result.stderr
    assert f"consent {name}" in chandlery("tenant", "describe", "ledger").stdout
    chandlery("tenant", "consent", name)
    until_reason(tenant, backup, "AwaitingScheduledTime")
    chandlery("provider", "approvals", "cancel", name, "--note", "Not needed.")
    until_reason(tenant, backup, "Cancelled")
    assert {"operation.consent-asked", "operation.consented", "operation.withdrawn"} <= set(
        actions_on(backup)
    )


def test_a_freeze_holds_a_disruptive_operation_until_it_is_lifted(
    create_service, freeze_cleanup, chandlery, tenant, provider, support
):
    service = create_service()
    theirs = scheduling.freeze("merger", "globex")
    for who in (tenant, support):
        assert "Forbidden" in who.refused("create", "-f", "-", body=theirs)
    backwards = scheduling.freeze("backwards", None, 2, 1)
    assert "must be after" in provider.refused("create", "-f", "-", body=backwards)
    provider.create(theirs)
    options = "--reason", "The sale", "--until", in_hours(5), "--organization", "acme", "-o", "json"
    name = json.loads(chandlery("provider", "freezes", "declare", *options).stdout)["name"]
    tenant.until_phase(service, "Ready")
    assert "Forbidden" in tenant.refused("get", "changefreezes")
    offering = tenant.until(
        tenant.named("serviceoffering", "postgresql-development"),
        lambda stored: "changeFreezes" in stored["status"],
    )
    assert [freeze["reason"] for freeze in offering["status"]["changeFreezes"]] == ["The sale"]
    listed = chandlery("tenant", "freezes", "list").stdout
    assert ("The sale" in listed, "merger" in listed) == (True, False)

    resize = tenant.create(manifests.operation(service, "Resize", parameters={"memory": "1536Mi"}))
    assert "The sale" in until_reason(tenant, resize, "ChangeFreeze")["status"]["message"]
    tenant.until_phase(tenant.create(manifests.operation(service, "Backup")), "Succeeded")
    assert resize["metadata"]["name"] in chandlery("provider", "approvals", "schedule").stdout
    chandlery("provider", "freezes", "lift", name)
    tenant.until_phase(resize, "Succeeded")
    recorded = AuditEvent.objects.filter(name=name, organization="acme").order_by("id")
    assert [event.action for event in recorded] == ["freeze.create", "freeze.delete"]


@pytest.mark.slow
def test_a_freeze_is_declared_and_lifted_in_a_browser(freeze_cleanup, provider, open_page):
    page = open_page("provider", "/approvals/schedule/")
    page.get_by_role("link", name="Freezes").click()
    page.get_by_role("link", name="Declare a freeze").click()
    page.get_by_label("Reason").click()
    page.keyboard.type("<b>Year end</b>")
    page.get_by_label("Ends").fill(in_hours(48)[:16])
    page.keyboard.press("Enter")
    expect(page.locator("tbody")).to_contain_text("<b>Year end</b>")
    [stored] = provider.items("changefreezes")
    assert "organization" not in stored["spec"]
    page.get_by_role("link", name="Lift").click()
    page.get_by_role("button", name="Lift freeze").click()
    expect(page.locator("main")).to_contain_text("No change freeze")
    assert provider.items("changefreezes") == []
