from datetime import UTC, datetime, timedelta

import pytest

from chandlery.contract.kinds import ServiceOperation
from chandlery.contract.kinds.service_status import ServiceCondition
from chandlery.contract.rules.queue import evaluate_operation
from chandlery.controller.families.postgresql.blueprint import BLUEPRINT
from tests.helpers import catalog, manifests
from tests.helpers.manifests import APPROVED, CANCEL, NOTE, REJECTED

MONDAY_NOON = datetime(2026, 1, 5, 12, tzinfo=UTC)


@pytest.fixture
def service():
    return catalog.running_service()


def operation(service, type_="Scale", annotations=None, phase=None, **spec):
    spec.setdefault("parameters", {"instances": 4} if type_ == "Scale" else {})
    manifest = manifests.operation(service.manifest(), type_, annotations, **spec)
    return ServiceOperation.parse(catalog.stored(manifest, phase=phase))


def phase_and_reason(subject, service, others=(), now=MONDAY_NOON):
    result = evaluate_operation(subject, service, service.status.pins.plan, BLUEPRINT, others, now)
    return f"{result.phase}/{result.reason}"


def test_the_checks_come_in_the_contracts_order(service):
    """Everything is wrong at first. Fixing each fault shows the next."""
    plan, status = service.status.pins.plan, service.status
    subject = operation(
        service,
        annotations={CANCEL: "true"},
        serviceUID="old",
        idempotencyKey="k",
        execution={"window": "NextPlanWindow"},
    )
    others = [
        operation(service, "Resize", phase="Running"),
        operation(service, phase="Succeeded", idempotencyKey="k"),
    ]
    plan.operations.allowed.remove("Scale")
    status.topology.instances = 0
    service.set_condition(ServiceCondition.FROZEN, True, "Drift", "")

    assert phase_and_reason(subject, service, others) == "Rejected/ServiceIdentityChanged"
    subject.spec.service_uid = service.uid
    assert phase_and_reason(subject, service, others) == "Cancelled/Cancelled"
    del subject.metadata.annotations[CANCEL]
    assert phase_and_reason(subject, service, others) == "Rejected/PlanNotEntitled"
    plan.operations.allowed.append("Scale")
    assert phase_and_reason(subject, service, others) == "Rejected/OperationConflict"
    others.pop()
    assert phase_and_reason(subject, service, others) == "Preflight/PendingCommit"
    status.topology.instances = 3
    assert phase_and_reason(subject, service, others) == "Rejected/ServiceFrozen"
    service.set_condition(ServiceCondition.FROZEN, False, "Cleared", "")
    assert phase_and_reason(subject, service, others) == "AwaitingApproval/ApprovalRequired"
    subject.metadata.annotations[APPROVED] = "true"
    assert phase_and_reason(subject, service, others) == "Pending/AwaitingMaintenanceWindow"
    in_window = MONDAY_NOON + timedelta(days=5, hours=15)
    assert phase_and_reason(subject, service, others, in_window) == "Pending/OperationConflict"
    others.pop()
    assert phase_and_reason(subject, service, others, in_window) == "Accepted/Accepted"
    plan.maintenance = None
    assert phase_and_reason(subject, service, others) == "Rejected/PlanNotEntitled"


@pytest.mark.parametrize(
    ("phase", "expected"),
    [
        ("Failed", "Accepted"),
        ("Rejected", "Accepted"),
        ("Cancelled", "Rejected"),
        ("Succeeded", "Rejected"),
    ],
)
def test_only_failed_and_rejected_operations_free_their_key(service, phase, expected):
    earlier = operation(service, "Backup", phase=phase, idempotencyKey="k")
    assert phase_and_reason(
        operation(service, "Backup", idempotencyKey="k"), service, [earlier]
    ).startswith(expected)


def test_a_deleted_namesakes_operations_are_not_in_the_way(service):
    old = operation(service, "Backup", phase="Running", idempotencyKey="k", serviceUID="old")
    assert (
        phase_and_reason(operation(service, "Backup", idempotencyKey="k"), service, [old])
        == "Accepted/Accepted"
    )


@pytest.mark.parametrize(
    ("running", "expected"),
    [("Scale", "Accepted"), ("Backup", "Pending"), ("MajorUpgrade", "Pending")],
)
def test_one_operation_runs_per_group_and_some_run_alone(service, running, expected):
    assert phase_and_reason(
        operation(service, "Backup"), service, [operation(service, running, phase="Running")]
    ).startswith(expected)


def test_a_rejection_carries_its_note(service):
    subject = operation(service, annotations={REJECTED: "true", NOTE: "Not this week."})
    result = evaluate_operation(
        subject, service, service.status.pins.plan, BLUEPRINT, [], MONDAY_NOON
    )
    assert (result.reason, result.message) == (
        "ApprovalDenied",
        "A provider rejected it: Not this week.",
    )


def test_a_request_expires_unless_it_was_decided(service):
    week_later = MONDAY_NOON + timedelta(hours=168)
    assert phase_and_reason(
        operation(service), service, now=week_later - timedelta(seconds=1)
    ).startswith("Awaiting")
    assert (
        phase_and_reason(operation(service), service, now=week_later) == "Rejected/ApprovalExpired"
    )
    assert phase_and_reason(
        operation(service, annotations={APPROVED: "true"}), service, now=week_later
    ).startswith("Accepted")


def test_a_degraded_service_can_be_backed_up_but_not_scaled(service):
    service.set_condition(ServiceCondition.ENGINE_READY, False, "MembersNotReady", "")
    assert phase_and_reason(operation(service, "Backup"), service) == "Accepted/Accepted"
    assert (
        phase_and_reason(operation(service, annotations={APPROVED: "true"}), service)
        == "Rejected/ClusterNotHealthy"
    )


def test_a_type_that_the_family_lacks_is_refused_not_simulated(service):
    service.status.pins.plan.operations.allowed.append("Custom")
    assert (
        phase_and_reason(operation(service, "Custom"), service) == "Rejected/OperationNotSupported"
    )
