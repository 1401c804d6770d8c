"""Dry runs, idempotency keys and preconditions, against the real API server."""

from datetime import timedelta

import pytest
from django.utils import timezone

from chandlery.core.audit.models import AuditEvent
from chandlery.core.mirror.models import Binding, Operation, Service
from chandlery.core.rest.models import IdempotencyRecord
from tests.helpers import manifests
from tests.helpers.concurrency import run_concurrently
from tests.helpers.postgres import psql
from tests.helpers.rest import SHOP, ApiClient, status_and_reason
from tests.helpers.waiting import eventually

LEDGER = f"{SHOP}/services/ledger"
GROW = {
    "type": "Scale",
    "parameters": {"instances": 4},
    "reason": "Reads are slow.",
    "window": "NextPlanWindow",
}


@pytest.fixture
def api(console):
    return ApiClient.of(console, "tenant")


@pytest.fixture
def idle(console, create_service):
    """The path of a service that no data plane takes, so that no engine starts."""
    service = create_service(placement=manifests.UNPLACEABLE)
    console.catch_up()
    return f"{SHOP}/services/{service['metadata']['name']}"


def done_by_api():
    return list(
        AuditEvent.objects.filter(source="api", outcome="done").values_list("action", flat=True)
    )


def test_dry_runs_answer_with_the_outcome_and_leave_no_trace(console, api, tenant, waiting):
    name = waiting()["metadata"]["name"]
    console.catch_up()
    provider, kinds = ApiClient.of(console, "provider"), "msvc,servicebindings,serviceoperations"

    def everything():
        cluster = {
            item["metadata"]["uid"]: (item["spec"], item["metadata"].get("annotations"))
            for item in tenant.items(kinds)
            if "deletionTimestamp" not in item["metadata"]
            if "ledger" in item["metadata"]["name"] or "unborn" in item["metadata"]["name"]
        }
        return cluster, [list(t.objects.values("manifest")) for t in (Service, Binding, Operation)]

    def dry(caller, method, path, body=None):
        response = caller(method, f"{path}{'&' if '?' in path else '?'}dry_run=true", body)
        assert response.status_code == 200, response.text
        return response.json()

    before, new = everything(), {"name": "unborn", "plan": "postgresql-development"}
    created = dry(api, "post", f"{SHOP}/services", new | {"storage": {"size": "3Gi"}})
    assert created["spec"]["storage"] == {"size": "3Gi"}
    edited = dry(api, "patch", LEDGER, {"deletionProtection": True})
    assert (edited["deletionProtection"], edited["changes"][0]["after"]) == (True, "true")
    gone = dry(api, "delete", f"{LEDGER}?confirmation=ledger&policy=SnapshotAndDelete")
    assert (gone["phase"], gone["deletionPolicy"]) == ("Deleting", "SnapshotAndDelete")
    preview = dry(api, "post", f"{LEDGER}/operations", GROW | {"parameters": {"instances": 5}})[
        "preview"
    ]
    assert {"label": "Members", "before": "3", "after": "5"} in preview["changes"]
    assert dry(api, "post", f"{LEDGER}/bindings", {"name": "unborn"})["role"] == "owner"
    assert dry(api, "delete", f"{LEDGER}/bindings/ledger-owner")["state"] == "Removing"
    assert dry(api, "post", f"{SHOP}/operations/{name}/cancel")["state"] == "Cancelling"
    for verb, decision in (("approve", "approved"), ("reject", "rejected")):
        path = f"/approvals/acme-shop/{name}/{verb}"
        assert dry(provider, "post", path, {"note": "Seen."})["decision"] == decision
    assert (everything(), done_by_api()) == (before, [])


def test_a_dry_run_is_refused_by_what_only_the_api_server_checks(api, console, ledger):
    console.catch_up()
    refused = api("patch", f"{LEDGER}?dry_run=true", {"parameters": {"database": "other"}})
    assert status_and_reason(refused) == (422, "Invalid")


def test_the_same_request_from_four_callers_at_once_is_made_once(api, console, waiting):
    console.catch_up()
    responses = run_concurrently(*[lambda: api("post", f"{LEDGER}/operations", GROW)] * 4)
    created = [response.json()["name"] for response in responses if response.status_code == 202]
    for name in created:
        api("post", f"{SHOP}/operations/{name}/cancel")
    assert sorted(response.status_code for response in responses) == [202, 409, 409, 409]
    assert all(created[0] in response.text for response in responses)


def test_one_key_sent_four_times_at_once_makes_one_service(api, tenant):
    name, key = manifests.unique("db"), {"Idempotency-Key": "first"}
    new = {"name": name, "plan": "postgresql-development", "deletionPolicy": "Delete"}
    try:
        responses = run_concurrently(*[lambda: api("post", f"{SHOP}/services", new, **key)] * 4)
        responses.append(api("post", f"{SHOP}/services", new, **key))
        assert {
            (response.status_code, response.text, response["Location"]) for response in responses
        } == {(201, responses[0].text, f"/api/v1{SHOP}/services/{name}")}
        assert sum("Idempotency-Replayed" in response for response in responses) == 4
        assert done_by_api() == ["service.create"]
        other = api("post", f"{SHOP}/services", new | {"name": "other"}, **key)
        assert status_and_reason(other) == (422, "IdempotencyKeyReused")
        assert status_and_reason(api("post", f"{SHOP}/services", new)) == (409, "NameTaken")
    finally:
        tenant.destroy(manifests.service(name))


def test_a_retry_whose_idempotency_record_was_lost_returns_the_same_operation(
    api, console, waiting
):
    console.catch_up()
    first = api("post", f"{LEDGER}/operations", GROW, **{"Idempotency-Key": "k"}).json()
    IdempotencyRecord.objects.update(status=None, claimed_at=timezone.now() - timedelta(minutes=3))
    again = api("post", f"{LEDGER}/operations", GROW, **{"Idempotency-Key": "k"})
    assert ("Idempotency-Replayed" in again, again.json()["uid"]) == (False, first["uid"])
    assert api("post", f"{SHOP}/operations/{first['name']}/cancel").status_code == 200


def test_an_edit_is_a_merge_patch_and_needs_the_present_etag(api, idle):
    first = api("get", idle)["ETag"]
    window = {"day": "Sun", "startHour": 3, "durationMinutes": 60}
    patch = {"displayName": "<b>Café</b>", "maintenance": {"window": window}}
    edited = api("patch", idle, patch, **{"If-Match": first})
    assert (edited.json()["displayName"], edited.json()["maintenanceWindow"]) == (
        "<b>Café</b>",
        window,
    )
    assert first != edited["ETag"] == api("get", idle)["ETag"]
    stale = {"If-Match": first}
    assert status_and_reason(api("patch", idle, {"displayName": "B"}, **stale)) == (412, "Changed")
    confirmed = f"{idle}?confirmation={idle.rpartition('/')[2]}"
    assert status_and_reason(api("delete", confirmed, **stale)) == (412, "Changed")
    cleared = api("patch", idle, {"maintenance": {"window": None}}).json()
    assert (cleared["displayName"], cleared["maintenanceWindow"]) == ("<b>Café</b>", None)
    deleting = api("delete", confirmed, **{"If-Match": cleared["etag"]})
    assert (deleting.status_code, deleting.json()["phase"]) == (202, "Deleting")


def test_an_edit_that_the_mirror_has_not_seen_is_not_overwritten(api, idle, tenant):
    fetched = api("get", idle)
    name = fetched.json()["name"]
    tenant.patch(manifests.service(name), {"spec": {"deletionProtection": True}})
    late = api("patch", idle, {"displayName": "Mine"}, **{"If-Match": fetched["ETag"]})
    assert status_and_reason(late) == (412, "Changed")
    protected = api("delete", f"{idle}?confirmation={name}")
    assert status_and_reason(protected) == (409, "DeletionProtected")


def test_of_two_decisions_the_first_counts(console, waiting):
    path = f"/approvals/acme-shop/{waiting()['metadata']['name']}"
    console.catch_up()
    first, second = (ApiClient.of(console, who) for who in ("provider", "provider2"))
    precondition = {"If-Match": second("get", path)["ETag"]}
    assert status_and_reason(first("post", f"{path}/reject", {"note": " "})) == (
        422,
        "InvalidInput",
    )
    rejected = first("post", f"{path}/reject", {"note": "Not this week."}).json()
    assert (rejected["decision"], rejected["decisionNote"]) == ("rejected", "Not this week.")
    assert status_and_reason(second("post", f"{path}/approve", **precondition)) == (412, "Changed")
    assert status_and_reason(second("post", f"{path}/approve")) == (409, "AlreadyDecided")


def test_a_credential_is_read_at_the_chosen_endpoint_and_audited(api, console, tenant, ledger):
    console.catch_up()
    secret = tenant.secret("ledger-owner")
    read = api("post", f"{LEDGER}/credential?endpoint=read-only", **{"Idempotency-Key": "k"}).json()
    port = str(read["connection"]["port"])
    assert (read["password"], read["values"]["port"]) == (secret["password"], port)
    assert port != secret["port"]
    assert psql(read["values"], "SELECT pg_is_in_recovery()") == "t"
    [event] = AuditEvent.objects.filter(action="credential.reveal")
    assert (event.source, event.detail["binding"]) == ("api", "ledger-owner")
    assert secret["password"] not in str(event.detail)
    assert not IdempotencyRecord.objects.exists()


def test_a_binding_is_made_changed_and_removed(api, console, tenant, ledger):
    console.catch_up()
    name = manifests.unique("jobs")
    created = api(
        "post", f"{LEDGER}/bindings", {"name": name, "role": "readonly", "endpoint": "read-only"}
    )
    assert (created.status_code, created.json()["endpoint"]) == (201, "read-only")
    assert tenant.secret(name)["username"] != tenant.secret("ledger-owner")["username"]
    steps = [{"renameKey": {"from": "password", "to": "PGPASSWORD"}}]
    api("patch", created["Location"], {"secretTransforms": steps})
    eventually(lambda: "PGPASSWORD" in tenant.secret(name))
    edited = api("patch", created["Location"], {"workload": {"name": "web"}})
    stored = tenant.named("servicebinding.services.kube-dc.com", name)["spec"]
    assert (stored["secretTransforms"], stored["workload"]["name"]) == (steps, "web")
    assert api("delete", created["Location"], **{"If-Match": created["ETag"]}).status_code == 412
    assert api("delete", created["Location"], **{"If-Match": edited["ETag"]}).status_code == 202
    eventually(
        lambda: name not in [secret["metadata"]["name"] for secret in tenant.items("secrets")]
    )


def test_a_binding_that_is_being_removed_is_not_taken_for_a_new_one(api, console, admin, ledger):
    console.catch_up()
    body = {"name": manifests.unique("jobs")}
    created = api("post", f"{LEDGER}/bindings", body)
    binding = admin.named("servicebinding.services.kube-dc.com", body["name"])
    admin.patch(binding, {"metadata": {"finalizers": ["example.com/slow"]}})
    assert api("delete", created["Location"]).status_code == 202
    again = api("post", f"{LEDGER}/bindings", body)
    admin.patch(binding, {"metadata": {"finalizers": None}})
    assert status_and_reason(again) == (409, "NameTaken")
    assert "still being removed" in again.json()["detail"]


def test_a_deleted_services_empty_binding_is_replaced_by_one_of_the_same_name(
    api, console, tenant, ledger
):
    console.catch_up()
    leftover = manifests.binding(ledger, "owner")
    leftover["spec"]["serviceUID"] = "5f0c1f0e-0000-4000-8000-000000000000"
    leftover = tenant.until_reason(tenant.create(leftover), "Ready", "ServiceIdentityChanged")
    console.catch_up()
    body = {"name": leftover["metadata"]["name"]}
    assert api("post", f"{LEDGER}/bindings?dry_run=true", body).json()["state"] == "Applying"
    assert tenant.find(leftover)["metadata"]["uid"] == leftover["metadata"]["uid"]
    created = api("post", f"{LEDGER}/bindings", body)
    assert created.status_code == 201, created.text
    assert tenant.secret(body["name"])["password"] == tenant.secret("ledger-owner")["password"]
    api("delete", created["Location"])


@pytest.mark.parametrize(
    "use",
    [
        {"workload": {"name": "web"}},
        {"secretTransforms": [{"addKeysFrom": {"secretRef": {"name": "other"}}}]},
    ],
)
def test_only_a_token_that_reads_credentials_passes_them_on(console, api, ledger, use):
    console.catch_up()
    writer = ApiClient.of(console, "tenant", "read", "write")
    for method, path, body in (
        ("post", "bindings", {"name": "passed-on"} | use),
        ("patch", "bindings/ledger-owner", use),
    ):
        refused = writer(method, f"{LEDGER}/{path}?dry_run=true", body)
        assert (refused.status_code, "“credentials”" in refused.json()["detail"]) == (403, True)
        assert api(method, f"{LEDGER}/{path}?dry_run=true", body).status_code == 200


@pytest.mark.parametrize("nothing", [None, " "])
def test_a_display_name_is_removed_and_other_annotations_stay(api, console, tenant, idle, nothing):
    service = tenant.named("msvc", idle.rpartition("/")[2])
    tenant.annotate(service, {"chandlery.internal/changed-by": tenant.subject})
    assert api("patch", idle, {"displayName": "Café"}).json()["displayName"] == "Café"
    removed = api("patch", idle, {"displayName": nothing})
    assert removed.status_code == 200, removed.text
    assert list(tenant.find(service)["metadata"]["annotations"].values()) == [tenant.subject]
