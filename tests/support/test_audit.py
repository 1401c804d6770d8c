import base64
import csv
import io
import json
import sqlite3
from datetime import UTC, datetime

import pytest

from chandlery.core.audit.models import AuditEvent
from tests.helpers import catalog, fleet, manifests
from tests.helpers.kubectl import object_args
from tests.helpers.waiting import eventually


@pytest.fixture
def audit_log(pages):
    def add(name, day, **more):
        values = {"actor": "tenant@demo.example", "source": "console", "action": "service.create"}
        AuditEvent.objects.create(
            name=name, at=datetime(2026, 3, day, 23, 59, tzinfo=UTC), **values | more
        )

    add("ours", 1, namespace="acme-shop", request_id="abc123")
    add(
        "=cmd|'/c calc'!A1",
        2,
        organization="acme",
        action="organization.rename",
        detail={"before": {"name": "A"}, "after": {"name": "B"}},
    )
    add("theirs", 3, namespace="globex-web", outcome="refused", actor="outsider@demo.example")
    add("by-hand", 4, namespace="acme-shop", source="kubectl", actor=pages.users["tenant"].subject)
    add("staff", 5, action="user.create", actor="operator", source="command-line")
    return pages


def days(pages, url, who="support"):
    return [entry.event.at.day for entry in pages.client(who).get(url).context["entries"]]


def test_an_organizations_admins_read_theirs_and_staff_read_all(audit_log):
    assert days(audit_log, "/audit/") == [5, 4, 3, 2, 1]
    assert days(audit_log, "/o/acme/audit/", "tenant") == [4, 2, 1]
    assert days(audit_log, "/o/globex/audit/?q=ours", "outsider") == []


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("q=+Tenant@demo.example", [4, 2, 1]),
        ("q=acme+create", [4, 1]),
        ("q=ABC123", [1]),
        ("q=-", [4, 3, 1]),
        ("outcome=refused", [3]),
        ("door=kubectl", [4]),
        ("since=2026-03-02&until=2026-03-03", [3, 2]),
        ("since=yesterday", []),
    ],
)
def test_search(audit_log, query, expected):
    assert days(audit_log, f"/audit/?{query}") == expected


@pytest.mark.parametrize(("name", "source"), [("ours", "Console"), ("staff", "Command line")])
def test_the_page_shows_the_source_of_an_event(audit_log, name, source):
    page = audit_log.client("support").get(f"/audit/?q={name}").text
    assert f'<span class="caption">{source}</span>' in page
    assert ">Any source</option>" in page


def test_the_export_has_before_and_after_and_runs_no_formula(audit_log):
    text = audit_log.client("tenant").get("/o/acme/audit/export.csv?until=2026-03-04").text
    by_hand, renamed, _ = csv.DictReader(io.StringIO(text))
    assert (by_hand["who"], by_hand["door"]) == ("tenant@demo.example", "kubectl")
    assert renamed["name"] == "'=cmd|'/c calc'!A1"
    assert [json.loads(renamed[key]) for key in ("before", "after")] == [
        {"name": "A"},
        {"name": "B"},
    ]


def test_too_large_an_export_is_refused(audit_log, monkeypatch):
    monkeypatch.setattr("console.support.views.audit.MAX_EXPORT_ROWS", 4)
    assert (
        "at most 4 rows" in audit_log.client("support").get("/audit/export.csv", follow=True).text
    )


def test_an_edit_from_any_source_is_recorded_with_before_and_after(pages):
    service = fleet.service()
    pages.put(catalog.to_manifest(service))
    service.spec.deletion_protection, service.metadata.generation = True, 2
    pages.put(catalog.to_manifest(service))
    [entry] = pages.client("tenant").get("/o/acme/audit/?q=changed").context["entries"]
    assert [(change.label, change.after) for change in entry.changes] == [
        ("deletionProtection", "true")
    ]


def test_what_people_do_with_kubectl_is_recorded_under_their_name(
    stack, waiting, tenant, provider, viewer
):
    request = waiting()
    name = request["metadata"]["name"]
    tenant.refused("annotate", *object_args(request), f"{manifests.APPROVED}=true")
    path = "/metadata/annotations"
    approval = [{"op": "add", "path": path, "value": {manifests.APPROVED: "true"}}]
    provider("patch", *object_args(request), "--type=json", "-p", json.dumps(approval))
    # It changes nothing, so it is let through. It must not pass for the decision.
    tenant.patch(request, {"metadata": {"annotations": {manifests.APPROVED: "true"}}})
    viewer.refused("get", "secret", "ledger-owner")
    password = tenant.secret("ledger-owner")["password"]

    def rows(about):
        return stack.query(
            "SELECT actor, action, outcome FROM audit_event WHERE door = 'kubectl'"
            " AND name = ? ORDER BY id",
            about,
        )

    expected = {(viewer.subject, "secret.get", "refused"), (tenant.subject, "secret.get", "done")}
    eventually(lambda: expected <= set(rows("ledger-owner")))
    assert rows(name) == [
        (tenant.subject, "operation.create", "done"),
        (tenant.subject, "operation.decide", "refused"),
        (provider.subject, "operation.decide", "done"),
        (tenant.subject, "operation.patch", "done"),
    ]
    logged = "".join(path.read_text() for path in (stack.home / "api-audit").iterdir())
    assert not any(
        value in logged for value in (password, base64.b64encode(password.encode()).decode())
    )


@pytest.mark.parametrize(
    "statement", ["UPDATE audit_event SET actor = ''", "DELETE FROM audit_event"]
)
def test_the_database_itself_refuses_to_change_the_record(stack, statement):
    with pytest.raises(sqlite3.IntegrityError, match="never changed or removed"):
        stack.query(statement)
