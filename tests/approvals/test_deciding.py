import pytest

from chandlery.core.audit.models import AuditEvent
from tests.helpers import manifests
from tests.helpers.concurrency import run_concurrently
from tests.helpers.kubectl import merge_patch_args, object_args
from tests.helpers.manifests import (
    APPROVED,
    CANCEL,
    CANCELLED_BY,
    DECIDED_BY,
    NOTE,
    REASON,
    REJECTED,
    REQUESTED_BY,
    UNPLACEABLE,
)
from tests.helpers.scheduling import APPROVED_WINDOW


@pytest.fixture
def prepare_decision(console):
    def prepare(who, request, decision="approved", **more):
        console.catch_up()
        metadata, client = request["metadata"], console.client(who)
        form = {"uid": metadata["uid"], "decision": decision, **more}
        return lambda: client.post(f"/approvals/acme-shop/{metadata['name']}/", form)

    return prepare


def annotations(who, request):
    return who.find(request)["metadata"].get("annotations", {})


def test_of_two_providers_at_once_one_wins_and_the_other_is_told_who(
    waiting, prepare_decision, provider
):
    request = waiting()
    approval, rejection = run_concurrently(
        prepare_decision("provider", request),
        prepare_decision("provider2", request, "rejected", note="No."),
    )
    stored = annotations(provider, request)
    if APPROVED in stored:
        assert (approval.status_code, REJECTED in stored) == (302, False)
        assert "Demo provider has already approved it." in rejection.text
    else:
        assert (rejection.status_code, stored[NOTE]) == (302, "No.")
        assert "Demo provider2 has already rejected it." in approval.text


def test_an_approval_sent_twice_at_once_is_one_decision(waiting, prepare_decision, provider):
    request = waiting()
    responses = run_concurrently(
        prepare_decision("provider", request), prepare_decision("provider", request)
    )
    assert [response.status_code for response in responses] == [302, 302]
    assert annotations(provider, request) == {
        APPROVED: "true",
        DECIDED_BY: provider.subject,
        APPROVED_WINDOW: request["status"]["windowOpensAt"],
    }
    assert (
        AuditEvent.objects.filter(
            action="operation.decision.approved", uid=request["metadata"]["uid"]
        ).count()
        == 1
    )


def test_a_request_withdrawn_meanwhile_is_not_approved(waiting, prepare_decision, tenant):
    request = waiting()
    approve = prepare_decision("provider", request)
    tenant.annotate(request, {CANCEL: "true"})
    assert "has been withdrawn" in approve().text
    assert APPROVED not in annotations(tenant, request)


def test_of_a_decision_and_a_withdrawal_one_wins_and_the_other_is_told_who(
    waiting, prepare_decision, console, provider
):
    request, tenant = waiting(), console.client("tenant")
    name, uid = (request["metadata"][key] for key in ("name", "uid"))
    approval, withdrawal = run_concurrently(
        prepare_decision("provider", request),
        lambda: tenant.post(f"/p/acme-shop/operations/{name}/cancel/", {"uid": uid}, follow=True),
    )
    stored = annotations(provider, request)
    assert (APPROVED in stored) != (CANCEL in stored)
    if APPROVED in stored:
        assert "Demo provider approved it first, so it was not withdrawn." in withdrawal.text
    else:
        assert "has been withdrawn by Demo tenant." in approval.text


def test_an_approved_request_is_withdrawn_only_by_someone_who_saw_the_approval(
    waiting, prepare_decision, console, tenant
):
    request = waiting()
    name, uid = (request["metadata"][key] for key in ("name", "uid"))
    prepare_decision("provider", request)()
    url, client = f"/p/acme-shop/operations/{name}/cancel/", console.client("tenant")
    assert "approved it first" in client.post(url, {"uid": uid}, follow=True).text
    client.post(url, {"uid": uid, "decision": "approved"})
    assert (
        annotations(tenant, tenant.until_phase(request, "Cancelled"))[CANCELLED_BY]
        == tenant.subject
    )


def test_a_request_approved_for_the_window_waits_and_the_next_one_opens(
    waiting, prepare_decision, console, provider
):
    request, following = waiting(window="Immediate"), waiting()
    response = prepare_decision("provider", request, "approved-for-window")()
    assert (
        console.client("provider").get(response.url).context["item"].row.uid
        == following["metadata"]["uid"]
    )
    status = provider.until_phase(request, "Pending")["status"]
    assert (status["reason"], status["risk"]) == ("AwaitingMaintenanceWindow", "Low")
    console.catch_up()
    assert request["metadata"]["name"] in console.client("support").get("/approvals/schedule/").text


def test_a_bulk_decision_reports_a_result_per_request(waiting, console, provider, provider2):
    open_, taken, own_request = (
        waiting(),
        waiting(),
        waiting(provider, {REQUESTED_BY: provider.subject}),
    )
    console.catch_up()
    provider2.annotate(taken, {APPROVED: "true", DECIDED_BY: provider2.subject})
    uids = [request["metadata"]["uid"] for request in (open_, taken, own_request)]
    url = "/approvals/several/?" + "&".join(f"uid={uid}" for uid in (*uids, "gone"))
    client = console.client("provider")
    assert "Say why" in client.post(url, {"decision": "rejected"}).text
    result = client.post(url, {"decision": "rejected", "note": "Freeze."}, follow=True)
    outcomes, rows = result.context["results"], AuditEvent.objects.count()
    [(reloaded, _)] = result.redirect_chain
    assert (client.get(reloaded).context["results"], AuditEvent.objects.count()) == (
        outcomes,
        rows,
    )
    assert [(outcome.done, outcome.words) for outcome in outcomes] == [
        (True, "Rejected."),
        (False, "Demo provider2 has already approved it."),
        (False, "Nobody decides their own request. Another provider must."),
        (False, "This request no longer exists."),
    ]
    assert "Freeze." in provider.until_phase(open_, "Rejected")["status"]["message"]


def test_a_providers_bulk_request_needs_another_providers_approval(
    console, ledger, create_service, provider
):
    unplaced = create_service(placement=UNPLACEABLE)
    console.catch_up()
    client, url = console.client("provider"), "/fleet/operate/?organization=acme&type=Scale"
    uids = [service["metadata"]["uid"] for service in (ledger, unplaced)]
    form = {
        "param_instances": "5",
        "reason": "Black Friday.",
        "request_key": "b" * 32,
        "service": uids,
    }
    for _ in range(2):
        outcomes = client.post(url, form, follow=True).context["results"]
    assert [outcome.words for outcome in outcomes] == [
        "Requested. Another provider must approve it.",
        "The service has not started yet.",
    ]
    [created] = [
        operation
        for operation in provider.items("serviceoperations", "-A")
        if operation["metadata"].get("annotations", {}).get(REASON) == "Black Friday."
    ]
    provider.until_phase(created, "AwaitingApproval")
    assert "Nobody decides" in provider.refused(
        "annotate", *object_args(created), f"{APPROVED}=true"
    )
    provider.annotate(created, {CANCEL: "true"})


def test_a_request_that_has_become_riskier_than_was_approved_does_not_run(
    waiting, ledger, tenant, provider, admin
):
    provider.annotate(request := waiting(), {APPROVED: "true"})
    tenant.until_phase(request, "Pending")
    shrink = tenant.create(manifests.scale(ledger, 2, execution={"window": "NextPlanWindow"}))
    provider.annotate(tenant.until_phase(shrink, "AwaitingApproval"), {APPROVED: "true"})
    tenant.until_phase(shrink, "Pending")
    # As if it had been a growth when it was approved.
    admin(
        "patch",
        *object_args(shrink),
        "--subresource=status",
        *merge_patch_args({"status": {"risk": "Low"}}),
    )
    assert tenant.until_phase(shrink, "Rejected")["status"]["reason"] == "ApprovalOutdated"
    assert tenant.find(request)["status"]["phase"] == "Pending"


def test_a_rejected_request_cannot_also_be_withdrawn(waiting, tenant, provider):
    provider.annotate(request := waiting(), {REJECTED: "true"})
    assert "has been rejected" in tenant.refused(
        "annotate", *object_args(request), f"{CANCEL}=true"
    )


def test_nobody_withdraws_in_anothers_name(waiting, tenant, provider):
    request, claim = waiting(), f"{CANCELLED_BY}={provider.subject}"
    assert "must name you" in tenant.refused(
        "annotate", *object_args(request), f"{CANCEL}=true", claim
    )


def test_a_provider_cannot_decide_their_own_request(waiting, prepare_decision, provider):
    request = waiting(provider, {REQUESTED_BY: provider.subject})
    assert "Nobody decides their own request" in prepare_decision("provider", request)().text
    assert prepare_decision("provider2", request)().status_code == 302


def test_a_decision_is_for_the_request_that_was_read(waiting, prepare_decision):
    assert (
        "Another request has taken"
        in prepare_decision("provider", waiting(), uid="an-earlier-one")().text
    )


def test_a_note_of_the_full_length_passes_with_a_browsers_line_breaks(
    waiting, prepare_decision, provider
):
    request, note = waiting(), "é\n" * 499 + "ok"
    assert (
        "at most 1000" in prepare_decision("provider", request, "rejected", note=note + "!")().text
    )
    prepare_decision("provider", request, "rejected", note=note.replace("\n", "\r\n"))()
    assert annotations(provider, request)[NOTE] == note
