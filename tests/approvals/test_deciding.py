import pytest

from audit.models import Event
from tests.support.manifests import APPROVED, CANCEL, DECIDED_BY, NOTE, REJECTED, REQUESTED_BY
from tests.support.together import together


@pytest.fixture
def deciding(console):
    def prepare(who, request, decision="approved", **more):
        console.catch_up()
        metadata, client = request["metadata"], console.client(who)
        form = {"uid": metadata["uid"], "decision": decision, **more}
        return lambda: client.post(f"/approvals/acme-shop/{metadata['name']}/", form)

    return prepare


def annotations(who, request):
    return who.find(request)["metadata"].get("annotations", {})


def test_of_two_providers_at_once_one_wins_and_the_other_is_told_who(waiting, deciding, provider):
    request = waiting()
    approval, rejection = together(
        deciding("provider", request), deciding("provider2", request, "rejected", note="No.")
    )
    stored = annotations(provider, request)
    if APPROVED in stored:
        assert (approval.status_code, REJECTED in stored) == (302, False)
        assert "Demo provider has already approved it." in rejection.text
    else:
        assert (rejection.status_code, stored[NOTE]) == (302, "No.")
        assert "Demo provider2 has already rejected it." in approval.text


def test_an_approval_sent_twice_at_once_is_one_decision(waiting, deciding, provider):
    request = waiting()
    answers = together(deciding("provider", request), deciding("provider", request))
    assert [answer.status_code for answer in answers] == [302, 302]
    assert annotations(provider, request) == {APPROVED: "true", DECIDED_BY: provider.subject}
    assert (
        Event.objects.filter(
            action="operation.decision.approved", uid=request["metadata"]["uid"]
        ).count()
        == 1
    )


def test_a_request_withdrawn_meanwhile_is_not_approved(waiting, deciding, tenant):
    request = waiting()
    approve = deciding("provider", request)
    tenant.annotate(request, {CANCEL: "true"})
    assert "has been withdrawn" in approve().text
    assert APPROVED not in annotations(tenant, request)


def test_a_provider_cannot_decide_their_own_request(waiting, deciding, provider):
    request = waiting(provider, {REQUESTED_BY: provider.subject})
    assert "Nobody decides their own request" in deciding("provider", request)().text
    assert deciding("provider2", request)().status_code == 302


def test_a_decision_is_for_the_request_that_was_read(waiting, deciding):
    assert (
        "Another request has taken" in deciding("provider", waiting(), uid="an-earlier-one")().text
    )


def test_a_note_of_the_full_length_passes_with_a_browsers_line_breaks(waiting, deciding, provider):
    request, note = waiting(), "é\n" * 499 + "ok"
    assert "at most 1000" in deciding("provider", request, "rejected", note=note + "!")().text
    deciding("provider", request, "rejected", note=note.replace("\n", "\r\n"))()
    assert annotations(provider, request)[NOTE] == note
