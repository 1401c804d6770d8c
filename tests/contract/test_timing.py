"""When a request starts: approved windows, a provider's time, consent and change freezes."""

from datetime import UTC, datetime, timedelta

import pytest

from chandlery.contract.kinds import ChangeFreeze, ServiceOperation
from chandlery.contract.kinds.change_freeze import ChangeFreezePeriod
from chandlery.contract.kinds.common import OperationType, Risk, Window
from chandlery.contract.kinds.operation import ApprovalLapse
from chandlery.contract.kinds.service_status import ServiceCondition
from chandlery.contract.rules.freezes import freezes_for_organization, is_disruptive
from chandlery.contract.rules.queue import evaluate_operation
from chandlery.contract.rules.schedules import format_timestamp
from chandlery.contract.rules.timing import current_window, next_window
from chandlery.controller.families.postgresql.blueprint import BLUEPRINT
from tests.helpers import catalog, fleet, manifests, scheduling
from tests.helpers.manifests import APPROVED, CANCEL, WINDOW
from tests.helpers.scheduling import APPROVED_WINDOW, CANCEL_NOTE, CONSENT, DECIDED_AGAIN, RUN_AT

MONDAY = datetime(2026, 1, 5, 12, tzinfo=UTC)
SUNDAY = datetime(2026, 1, 11, 3, tzinfo=UTC)
HOUR, WEEK = timedelta(hours=1), timedelta(weeks=1)
SUNDAYS = Window(day="Sun", start_hour=3, duration_minutes=60)
MONDAYS = Window(day="Mon", start_hour=12, duration_minutes=60)
FOR_SUNDAY = {APPROVED: "true", APPROVED_WINDOW: format_timestamp(SUNDAY)}
DEFERRED = FOR_SUNDAY | {WINDOW: "NextPlanWindow"}
LAPSED, STARTS = "AwaitingApproval/ApprovalLapsed", "Accepted/Accepted"
IN_WINDOW = "Pending/AwaitingMaintenanceWindow"


@pytest.fixture
def service():
    return fleet.service(maintenance={"window": SUNDAYS.to_json()})


def request(service, annotations, window="Immediate", type_="Resize", **status):
    parameters = {"Resize": {"memory": "4Gi"}, "Scale": {"instances": 4}}.get(type_, {})
    manifest = manifests.operation(
        service.manifest(),
        type_,
        dict(annotations),
        parameters=parameters,
        execution={"window": window},
    )
    return ServiceOperation.parse(catalog.stored(manifest, **status))


def evaluate(operation, service, now=MONDAY, others=(), freezes=()):
    plan = service.status.pins.plan
    return evaluate_operation(operation, service, plan, BLUEPRINT, others, now, freezes=freezes)


def phase_and_reason(*arguments, **options):
    result = evaluate(*arguments, **options)
    return f"{result.phase}/{result.reason}"


def period(starts, ends):
    return ChangeFreezePeriod(starts_at=starts, ends_at=ends, reason="The sale")


@pytest.mark.parametrize(
    ("annotations", "window", "status"),
    [
        (DEFERRED, "Immediate", {}),
        (FOR_SUNDAY, "NextPlanWindow", {}),
        # With kubectl, it is the window that the status showed.
        ({APPROVED: "true"}, "NextPlanWindow", {"windowOpensAt": format_timestamp(SUNDAY)}),
    ],
)
def test_an_approval_holds_for_its_own_window_only(service, annotations, window, status):
    approved = request(service, annotations, window, **status)
    assert phase_and_reason(approved, service) == IN_WINDOW
    assert phase_and_reason(approved, service, SUNDAY) == STARTS
    assert phase_and_reason(approved, service, SUNDAY + HOUR) == LAPSED
    service.spec.maintenance.window = MONDAYS
    assert phase_and_reason(approved, service) == LAPSED
    service.spec.maintenance.window = Window(day="Any", start_hour=3, duration_minutes=1440)
    assert phase_and_reason(approved, service) == IN_WINDOW


def test_an_auto_approved_operation_follows_a_changed_window(service):
    backup = request(
        service, {}, "NextPlanWindow", "Backup", windowOpensAt=format_timestamp(SUNDAY)
    )
    service.spec.maintenance.window = MONDAYS
    assert phase_and_reason(backup, service) == STARTS


def test_an_earlier_releases_approval_holds_for_the_window_that_its_status_named(service):
    old = request(
        service,
        {APPROVED: "true", WINDOW: "NextPlanWindow"},
        phase="Pending",
        message="Waiting for the maintenance window on Sun 11 Jan at 03:00 UTC.",
    )
    assert (phase_and_reason(old, service), evaluate(old, service).window_opens) == (
        IN_WINDOW,
        SUNDAY,
    )
    assert phase_and_reason(old, service, SUNDAY) == STARTS
    service.spec.maintenance.window = MONDAYS
    assert phase_and_reason(old, service) == LAPSED


def test_hurrying_an_edit_does_not_bring_its_approval_forward(service):
    edit = request(service, FOR_SUNDAY, "NextPlanWindow")
    edit.metadata.labels["services.kube-dc.com/managed-by"] = "chandlery"
    change = {"operation": edit.name, "field": "x", "type": "Resize", "parameters": {}}
    service.status = service.status.model_validate(
        service.status.to_json() | {"pendingChanges": [change]}
    )
    service.spec.maintenance.apply_immediately = True
    assert phase_and_reason(edit, service) == IN_WINDOW
    # The tenant wants it at once, so a provider needs no further consent.
    edit.metadata.annotations[RUN_AT] = format_timestamp(MONDAY)
    assert phase_and_reason(edit, service) == STARTS


def test_a_lapsed_approval_waits_for_a_new_decision_and_expires_afresh(service):
    late = MONDAY + 2 * WEEK
    lapsed = request(service, DEFERRED, phase="AwaitingApproval", phaseSince=format_timestamp(late))
    lapsed.status.lapse = ApprovalLapse(count=1, schedule=lapsed.schedule_digest)
    assert (lapsed.awaits_decision, phase_and_reason(lapsed, service, late)) == (True, LAPSED)
    assert phase_and_reason(lapsed, service, late + WEEK) == "Rejected/ApprovalExpired"
    assert phase_and_reason(lapsed, service, SUNDAY) == LAPSED
    lapsed.metadata.annotations[DECIDED_AGAIN] = "1"
    assert phase_and_reason(lapsed, service, SUNDAY) == STARTS


def test_a_provider_moves_what_they_deferred_without_asking(service):
    moved = request(service, DEFERRED | {RUN_AT: format_timestamp(MONDAY + HOUR)})
    assert phase_and_reason(moved, service) == "Pending/AwaitingScheduledTime"
    assert phase_and_reason(moved, service, MONDAY + HOUR) == STARTS
    assert phase_and_reason(moved, service, MONDAY + 3 * HOUR) == LAPSED


def test_bringing_the_tenants_window_forward_needs_consent_to_that_very_time(service):
    operation = request(service, FOR_SUNDAY | {RUN_AT: format_timestamp(MONDAY)}, "NextPlanWindow")
    assert phase_and_reason(operation, service) == IN_WINDOW
    assert phase_and_reason(operation, service, SUNDAY) == STARTS
    operation.metadata.annotations[CONSENT] = format_timestamp(MONDAY + HOUR)
    assert phase_and_reason(operation, service) == IN_WINDOW
    operation.metadata.annotations[CONSENT] = format_timestamp(MONDAY)
    assert phase_and_reason(operation, service) == STARTS


def test_a_later_window_needs_no_consent_but_a_later_time_outside_one_does(service):
    later = request(
        service, FOR_SUNDAY | {RUN_AT: format_timestamp(SUNDAY + WEEK)}, "NextPlanWindow"
    )
    assert phase_and_reason(later, service, SUNDAY) == "Pending/AwaitingScheduledTime"
    assert phase_and_reason(later, service, SUNDAY + WEEK) == STARTS
    assert phase_and_reason(later, service, SUNDAY + WEEK + HOUR) == LAPSED
    later.metadata.annotations[RUN_AT] = format_timestamp(MONDAY + WEEK)
    for now in (SUNDAY, MONDAY + WEEK):
        assert phase_and_reason(later, service, now) == "Pending/AwaitingConsent"
    assert phase_and_reason(later, service, MONDAY + WEEK + 2 * HOUR) == LAPSED


def test_a_providers_cancellation_carries_its_note(service):
    cancelled = request(service, DEFERRED | {CANCEL: "true", CANCEL_NOTE: "Not needed."})
    assert evaluate(cancelled, service).message == "A provider cancelled it: Not needed."


@pytest.mark.parametrize("type_", ["Failover", "Scale", "Resize"])
def test_a_request_behind_a_running_one_is_decided_first_and_then_waits(service, type_):
    running = request(service, {}, phase="Running")
    service.status.effective_configuration.memory = "4Gi"
    result = evaluate(request(service, {}, type_=type_), service, others=[running])
    assert result.phase == "AwaitingApproval"
    assert f"queued behind {running.name}" in result.message
    approved = request(service, {APPROVED: "true"}, type_=type_)
    assert phase_and_reason(approved, service, others=[running]) == "Pending/OperationConflict"


def test_a_freeze_holds_even_what_a_provider_runs_now(service):
    now = request(service, DEFERRED | {RUN_AT: format_timestamp(MONDAY)})
    freezes = [period(MONDAY, MONDAY + HOUR)]
    assert phase_and_reason(now, service, freezes=freezes) == "Pending/ChangeFreeze"
    assert phase_and_reason(now, service, MONDAY + HOUR, freezes=freezes) == STARTS


def test_windows_that_freezes_cover_are_skipped_and_the_next_is_never_past():
    freezes = [period(MONDAY, SUNDAY + HOUR / 2), period(SUNDAY, SUNDAY + WEEK + HOUR / 2)]
    assert current_window(SUNDAYS, freezes, MONDAY).starts == SUNDAY + WEEK
    assert current_window(SUNDAYS, [], SUNDAY + HOUR / 2).starts == SUNDAY
    assert next_window(SUNDAYS, [], SUNDAY + HOUR / 2).starts == SUNDAY + WEEK


def test_a_freeze_spares_the_harmless_a_failover_and_the_repair_of_a_service_that_is_down(service):
    def held(type_, risk=Risk.MEDIUM):
        return is_disruptive(OperationType(type_), risk, service)

    assert held("Resize")
    assert not held("Backup", Risk.LOW)
    assert not held("Failover", Risk.HIGH)
    service.set_condition(ServiceCondition.MEMBER_FAILING, True, "OutOfMemory", "")
    assert held("Resize")
    service.set_condition(ServiceCondition.CONNECTIVITY_READY, False, "ProbeFailed", "")
    assert (held("Resize"), held("MinorUpgrade")) == (False, True)


def test_a_freeze_covers_the_fleet_or_its_own_organization_until_it_ends():
    freezes = [
        ChangeFreeze.parse(scheduling.freeze(*arguments))
        for arguments in (
            ("fleet",),
            ("ours", "acme", 1),
            ("theirs", "globex"),
            ("over", None, -3, -2),
        )
    ]
    periods = freezes_for_organization(freezes, "acme", datetime.now(UTC))
    assert [freeze.reason for freeze in periods] == ["The fleet", "The ours"]
