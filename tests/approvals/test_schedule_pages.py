"""What pages and the API say about windows, the queue and freezes, on a filled mirror."""

import re

import pytest
from django.utils import timezone

from chandlery.contract.rules.schedules import format_timestamp
from tests.helpers import catalog, fleet, manifests, scheduling
from tests.helpers.rest import SHOP, ApiClient, status_and_reason

APPROVED = {manifests.APPROVED: "true"}
FORM = "/p/acme-shop/services/orders/operations/new/"


@pytest.fixture
def orders(pages):
    service = fleet.service(maintenance={"window": scheduling.open_window()})
    pages.put(catalog.to_manifest(service))
    return service


def page_text(response):
    return " ".join(re.sub(r"<[^>]+>", " ", response.text).split())


def test_an_open_window_is_never_called_the_next(pages, orders):
    pages.put(fleet.request(orders, name="grow"))
    page = pages.client("provider").get("/approvals/acme-shop/grow/")
    [shown] = re.findall(r'The next window is <time[^>]* datetime="([^"]+)"', page.text)
    assert shown > timezone.now().isoformat()
    form = {"param_instances": "5", "window": "NextPlanWindow", "preview": ""}
    assert "window that is open now, until" in page_text(
        pages.client("tenant").post(f"{FORM}Scale/", form)
    )


def test_a_window_that_moved_while_the_provider_read_is_not_approved(pages, orders):
    pages.put(fleet.request(orders, name="grow"))
    client, several = pages.client("provider"), "/approvals/several/?uid=grow"
    window = format_timestamp(client.get("/approvals/").context["item"].next_window)
    assert all(window[:-1] in client.get(url).text for url in ("/approvals/", several))
    orders.spec.maintenance.window = orders.window.model_validate(manifests.distant_window())
    pages.put(catalog.to_manifest(orders))
    form = {"uid": "grow", "decision": "approved-for-window", "window-grow": window}
    assert "window has changed" in client.post("/approvals/acme-shop/grow/", form).text
    assert "window has changed" in client.post(several, form, follow=True).text
    body = {"inWindow": True, "windowToApprove": window}
    response = ApiClient.of(pages, "provider")("post", "/approvals/acme-shop/grow/approve", body)
    assert status_and_reason(response) == (409, "ApprovalLapsed")


def test_a_request_behind_a_running_one_is_listed_and_marked(pages, orders):
    running = {"phase": "Running", "startedAt": scheduling.in_hours(0)}
    pages.put(
        fleet.request(orders, type_="Resize", **running),
        fleet.request(orders, type_="Failover", name="urgent"),
    )
    inbox = pages.client("provider").get("/approvals/")
    assert 'id="approve"' in inbox.text
    assert page_text(inbox).count("Queued behind “Resize”") == 2


def test_tenants_see_their_own_freezes_before_they_ask_and_no_others(pages, orders):
    pages.put(
        scheduling.stored_freeze("sale", "acme"), scheduling.stored_freeze("merger", "globex")
    )
    pages.put(scheduling.stored_freeze("audit", None, 48, 72))
    tenant, api = pages.client("tenant"), ApiClient.of(pages, "tenant")
    overview, resize = (
        tenant.get(url) for url in ("/p/acme-shop/services/orders/", f"{FORM}Resize/")
    )
    assert ("The sale" in overview.text, "The audit" in overview.text) == (True, True)
    assert "Not before the change freeze ends" in page_text(resize)
    assert "The operation cannot start during “The sale”" in page_text(resize)
    assert "merger" not in overview.text + resize.text
    assert "The sale" not in tenant.get(f"{FORM}Failover/").text
    listed = api.get(f"{SHOP}/freezes")["items"]
    assert [freeze["reason"] for freeze in listed] == ["The sale", "The audit"]
    body = {"type": "Resize", "parameters": {"memory": "4Gi"}}
    preview = api("post", f"{SHOP}/services/orders/preview", body).json()
    assert preview["startsAt"] == listed[0]["endsAt"]


@pytest.mark.parametrize(
    ("name", "verb", "body", "expected"),
    [
        ("shrink", "run-now", {}, (409, "ChangeFreeze")),
        ("shrink", "reschedule", {"runAt": "2020-01-01T00:00:00Z"}, (422, "InvalidInput")),
        ("shrink", "reschedule", {"runAt": "9999-12-31T23:00:00-12:00"}, (422, "InvalidInput")),
        ("shrink", "cancel", {"note": " "}, (422, "InvalidInput")),
        ("undecided", "run-now", {}, (409, "OperationConflict")),
        ("started", "cancel", {"note": "Stop."}, (409, "OperationConflict")),
    ],
)
def test_invalid_schedule_changes_are_refused(pages, orders, name, verb, body, expected):
    pages.put(
        scheduling.stored_freeze("sale"),
        fleet.request(orders, 2, APPROVED, name="shrink", phase="Pending"),
        fleet.request(orders, name="undecided"),
        fleet.request(orders, name="started", phase="Running", startedAt=scheduling.in_hours(0)),
    )
    response = ApiClient.of(pages, "provider")("post", f"/approvals/acme-shop/{name}/{verb}", body)
    assert status_and_reason(response) == expected


@pytest.mark.parametrize(
    "change",
    [
        {"reason": " "},
        {"organization": "nobody"},
        {"endsAt": "2020-01-01T00:00:00Z"},
        {"endsAt": "2999-01-01T00:00:00Z"},
        {"startsAt": "0001-01-01T00:00:00+12:00"},
        {"startsAt": "9999-12-30T00:00:00Z", "endsAt": "9999-12-31T23:00:00-12:00"},
    ],
)
def test_an_invalid_freeze_is_refused(pages, change):
    body = {"reason": "The sale", "endsAt": scheduling.in_hours(5)} | change
    assert status_and_reason(ApiClient.of(pages, "provider")("post", "/freezes", body))[0] == 422
