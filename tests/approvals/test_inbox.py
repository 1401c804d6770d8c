import re

import pytest

from approvals.queries import get_next_in_queue, list_pending_approvals
from chandlery.contract.kinds.common import OperationType
from chandlery.core.audit.models import AuditEvent
from chandlery.core.mirror import store
from chandlery.core.mirror.models import Operation
from tests.helpers import catalog, fleet, manifests


@pytest.fixture
def queue(pages):
    orders, web = fleet.service(), fleet.service("sessions", "globex-web")
    cache = fleet.service("cache")
    cache.spec.class_ref.name = "another"
    pages.put(
        *map(catalog.to_manifest, (orders, web, cache)),
        fleet.request(orders, name="new", hours_ago=1),
        fleet.request(web, 2, name="old", hours_ago=5, risk="Medium"),
        fleet.request(cache, name="urgent", type_="Failover", hours_ago=0, risk="High"),
    )
    pages.orders = orders
    return pages


def listed(pages, query=""):
    return [
        item.row.name
        for item in pages.client("provider").get(f"/approvals/?{query}").context["queue"]
    ]


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("", ["urgent", "old", "new"]),
        ("organization=acme", ["urgent", "new"]),
        ("family=postgresql", ["old", "new"]),
        ("type=Failover", ["urgent"]),
        ("risk=Medium&organization=globex", ["old"]),
        ("risk=Medium&organization=acme", []),
        ("risk=nonsense", []),
    ],
)
def test_urgent_comes_first_then_the_oldest_within_the_filters(queue, query, expected):
    assert listed(queue, query) == expected


def test_a_decision_opens_the_next_request_in_the_queue(queue):
    rows = list(list_pending_approvals())
    assert [get_next_in_queue(row, list_pending_approvals()) for row in rows] == [*rows[1:], None]


def preview_in(response):
    [html] = re.findall(r'<table class="table card-table changes">.*?</ul>', response.text, re.S)
    return " ".join(re.sub(r"<[^>]+>", " ", html).split())


def test_provider_and_tenant_see_the_same_preview(queue):
    form = queue.client("tenant").post(
        "/p/acme-shop/services/orders/operations/new/Scale/",
        {"param_instances": "4"},
        headers={"HX-Request": "true"},
    )
    before_asking = preview_in(form)
    assert before_asking == preview_in(queue.client("provider").get("/approvals/acme-shop/new/"))
    for text in (
        "Members 3 4",
        "Data loss None.",
        "As soon as it is approved.",
        "Every replica is up",
    ):
        assert text in before_asking


def test_a_request_shows_the_others_on_its_service(queue):
    queue.put(fleet.request(queue.orders, name="earlier", type_="Backup", phase="Running"))
    others = queue.client("support").get("/approvals/acme-shop/new/").context["others"]
    assert [other.row.name for other in others] == ["earlier"]


def test_the_open_request_stays_open_when_an_urgent_one_arrives(queue):
    client = queue.client("provider")
    poll = client.get("/approvals/?organization=globex").context["poll"]
    assert poll.url == "/approvals/globex-web/old/?organization=globex"
    queue.put(catalog.to_manifest(fleet.degraded(fleet.service("sessions", "globex-web"))))
    renewed = client.get(poll.url, headers={"HX-Request": "true", "X-Live-Version": poll.version})
    assert 'id="request-details" hx-swap-oob="true"' in renewed.text
    assert "<form" not in renewed.text


def test_the_sidebar_count_updates_on_a_page_without_a_live_region(queue, monkeypatch):
    monkeypatch.setattr("chandlery.core.ui.live.current_minute", lambda: 0)
    client = queue.client("provider")
    [version] = re.findall(r"Version&quot;: &quot;(\w+)", client.get("/usage/").text)
    headers = {"HX-Request": "true", "X-Live-Version": version}
    assert client.get("/frame/", headers=headers).status_code == 204
    queue.put(fleet.request(queue.orders, 5))
    assert '.waiting-count">4<' in client.get("/frame/", headers=headers).text


def test_a_request_past_its_time_cannot_be_approved_while_the_controller_is_away(queue):
    queue.put(fleet.request(queue.orders, name="stale", hours_ago=169))
    form = {"uid": "stale", "decision": "approved"}
    assert "has expired" in queue.client("provider").post("/approvals/acme-shop/stale/", form).text


def test_the_history_shows_every_outcome_and_outlives_the_operations(queue):
    provider, tenant = (queue.users[who].subject for who in ("provider", "tenant"))
    for name, annotations, status in (
        ("yes", {manifests.APPROVED: "true", manifests.DECIDED_BY: provider}, {}),
        ("no", {manifests.REJECTED: "true", manifests.NOTE: "Not today."}, {}),
        ("gone", {manifests.CANCEL: "true", manifests.CANCELLED_BY: tenant}, {}),
        ("late", {}, {"phase": "Rejected", "reason": "ApprovalExpired"}),
        ("wrong", {}, {"phase": "Rejected", "reason": "NoChange"}),
    ):
        queue.put(fleet.request(queue.orders, 4, annotations, name=name, **status))
    AuditEvent.objects.create(
        actor=queue.users["provider2"].subject,
        source="kubectl",
        action="operation.decide",
        uid="no",
    )
    store.remove(Operation, ["yes"])
    entries = queue.client("support").get("/approvals/decided/").context["entries"]
    assert {
        entry.event.name: (entry.badge.label, entry.closed_by, entry.via_kubectl)
        for entry in entries
        if entry.closed_by
    } == {
        "yes": ("Approved", "Demo provider", False),
        "no": ("Rejected", "Demo provider2", True),
        "gone": ("Withdrawn", "Demo tenant", False),
    }
    assert [entry.event.name for entry in entries if entry.badge.label == "Expired"] == ["late"]


def test_the_schedule_gives_each_window_in_utc_and_the_readers_zone(queue):
    window = {"day": "Wed", "startHour": 22, "durationMinutes": 90}
    night = fleet.service("night", maintenance={"window": window})
    deferred = {manifests.APPROVED: "true", manifests.WINDOW: "NextPlanWindow"}
    queue.put(
        catalog.to_manifest(night),
        fleet.request(night, 4, deferred, name="planned", phase="Pending"),
        fleet.request(night, 5, deferred | {manifests.CANCEL: "true"}, phase="Pending"),
    )
    client = queue.client("support")
    client.cookies["zone"] = "Asia%2FTokyo"
    page = client.get("/approvals/schedule/")
    [slot] = page.context["page"]
    assert [request.row.name for request in slot.requests] == ["planned"]
    assert re.search(r"Wed \d+ \w+, 22:00 to 23:30 UTC", page.text)
    assert re.search(r"Thu \d+ \w+, 07:00 to 08:30 in Asia/Tokyo", page.text)
    client.get("/approvals/schedule/?zone=Asia/Kolkata")
    assert "03:30 to 05:00 in Asia/Kolkata" in client.get("/approvals/schedule/?zone=../etc").text


def comment(pages, who, text, key="a" * 32, **more):
    form = {"uid": "new", "request_key": key, "text": text, **more}
    return pages.client(who).post("/p/acme-shop/operations/new/comment/", form)


def test_both_sides_read_one_thread_and_a_comment_sent_twice_is_one(queue):
    for _ in range(2):
        back = comment(queue, "provider", "Why <b>now</b>?", next="/approvals/acme-shop/new/")
    comment(queue, "tenant", "The sale.")
    assert back.url == "/approvals/acme-shop/new/#thread"
    for who, url in (("viewer", "/p/acme-shop/operations/new/"), ("support", back.url)):
        text = queue.client(who).get(url).text
        assert re.findall(r"<blockquote>(.*)</blockquote>", text) == [
            "Why &lt;b&gt;now&lt;/b&gt;?",
            "The sale.",
        ]
    assert AuditEvent.objects.filter(action="operation.comment").count() == 2


def test_a_comment_renews_only_the_thread_so_a_half_typed_decision_stays(queue):
    htmx = queue.client("provider")
    htmx.defaults["HTTP_HX_REQUEST"] = "true"
    form = {"uid": "new", "request_key": "a" * 32, "text": "Why?"}
    thread = htmx.post("/p/acme-shop/operations/new/comment/", form).text
    assert thread.strip().startswith('<section class="card" id="thread">')
    assert thread.count("Why?") == 1
    assert "a" * 32 not in thread
    assert "hx-swap-oob" not in thread


def test_a_comment_past_a_limit_is_refused_and_kept_in_its_form(queue, monkeypatch):
    refused = comment(queue, "tenant", "x" * 1001)
    assert ("at most 1000" in refused.text, "x" * 1001 in refused.text) == (True, True)
    monkeypatch.setattr("services.models.Comment.MAX_PER_THREAD", 1)
    comment(queue, "tenant", "One.")
    assert "at most 1 comments" in comment(queue, "tenant", "Two.").text


@pytest.mark.parametrize(
    ("who", "change", "why"),
    [
        ("viewer", lambda service: None, "Your role cannot request operations."),
        (
            "tenant",
            lambda service: service.status.pins.plan.operations.allowed.remove("Scale"),
            "plan does not allow Scale.",
        ),
        ("tenant", fleet.degraded, "orders is not healthy enough for this."),
        (
            "tenant",
            lambda service: fleet.with_problem(
                service, "Provisioning", "EngineReady", "Updating", "Resize is running."
            ),
            "Not yet. Resize is running.",
        ),
        (
            "tenant",
            lambda service: service.status.pins.plan.operations.allowed.append(
                OperationType.CUSTOM
            ),
            "which this class cannot run",
        ),
    ],
)
def test_a_disabled_operation_button_says_why(pages, who, change, why):
    service = fleet.service()
    change(service)
    pages.put(catalog.to_manifest(service))
    assert why in pages.client(who).get("/p/acme-shop/services/orders/operations/").text
