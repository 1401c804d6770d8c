"""Who may decide or cancel an operation, as the real API server enforces it."""

import pytest

from tests.helpers import manifests
from tests.helpers.kubectl import merge_patch_args, object_args
from tests.helpers.manifests import (
    APPROVED,
    CANCEL,
    DECIDED_BY,
    NOTE,
    REASON,
    REJECTED,
    REQUESTED_BY,
)


def refusal(who, operation, annotations):
    return who.refused(
        "patch",
        *object_args(operation),
        *merge_patch_args({"metadata": {"annotations": annotations}}),
    )


def test_only_a_provider_decides(waiting, tenant, support, provider):
    operation = waiting()
    for annotations in ({APPROVED: "true"}, {REJECTED: "true"}, {NOTE: "Fine."}):
        assert "Only a provider" in refusal(tenant, operation, annotations)
    assert "Forbidden" in refusal(support, operation, {APPROVED: "true"})
    provider.annotate(operation, {APPROVED: "true"})
    assert (
        tenant.until_phase(operation, "Pending")["status"]["reason"] == "AwaitingMaintenanceWindow"
    )


def test_an_operation_cannot_be_created_already_approved(tenant, provider, ledger):
    for who in (tenant, provider):
        manifest = manifests.scale(ledger, 4, {APPROVED: "true", REQUESTED_BY: who.subject})
        assert "chandlery-operations" in who.refused("create", "-f", "-", body=manifest)


def test_a_provider_cannot_decide_their_own_request_but_another_can(waiting, provider, provider2):
    operation = waiting(provider, {REQUESTED_BY: provider.subject})
    assert "their own request" in refusal(provider, operation, {APPROVED: "true"})
    assert "denied" in refusal(provider, operation, {APPROVED: "true", REQUESTED_BY: None})
    provider2.annotate(operation, {APPROVED: "true"})


def test_whoever_may_approve_must_sign_their_requests(provider, admin, ledger):
    for who in (provider, admin):
        assert "must sign" in who.refused("create", "-f", "-", body=manifests.scale(ledger, 4))


def test_nobody_signs_with_anothers_name(waiting, tenant, provider, provider2, ledger):
    forged = manifests.scale(ledger, 4, {REQUESTED_BY: provider.subject})
    assert "must name you" in tenant.refused("create", "-f", "-", body=forged)
    assert "must name you" in refusal(
        provider, waiting(), {APPROVED: "true", DECIDED_BY: provider2.subject}
    )


@pytest.mark.parametrize(
    "later", [{APPROVED: None}, {REJECTED: "true"}, {DECIDED_BY: None}, {NOTE: "Oops."}]
)
def test_a_decision_is_written_once(waiting, provider, later):
    operation = waiting()
    provider.annotate(operation, {APPROVED: "true", DECIDED_BY: provider.subject})
    assert "already been decided" in refusal(provider, operation, later)


def test_an_ambiguous_decision_is_refused(waiting, provider):
    operation = waiting()
    for unclear in ({APPROVED: "yes"}, {APPROVED: "true", REJECTED: "true"}, {NOTE: "Hm."}):
        assert "Decide by setting" in refusal(provider, operation, unclear)


def test_a_requests_reason_and_spec_cannot_be_edited(waiting, tenant):
    operation = waiting(annotations={REASON: "One more."})
    assert REASON in refusal(tenant, operation, {REASON: "Two more."})
    for spec in ({"parameters": {"instances": 5}}, {"parameters": None}, {"type": "Backup"}):
        assert "cannot be edited" in tenant.refused(
            "patch", *object_args(operation), *merge_patch_args({"spec": spec})
        )


def test_a_withdrawn_request_stays_withdrawn(waiting, tenant, provider):
    operation = waiting()
    assert "tell them why" in refusal(provider, operation, {CANCEL: "true"})
    tenant.annotate(operation, {CANCEL: "true"})
    assert "no longer waits" in refusal(provider, operation, {APPROVED: "true"})
    assert "cannot be taken back" in refusal(tenant, operation, {CANCEL: None})


def test_only_a_finished_operation_can_be_deleted(waiting, tenant):
    operation = waiting()
    assert "Only a finished operation" in tenant.refused("delete", *object_args(operation))
    tenant.annotate(operation, {CANCEL: "true"})
    tenant.until_phase(operation, "Cancelled")
    tenant("delete", *object_args(operation))
