from datetime import UTC, datetime, timedelta

import pytest

from chandlery.contract.kinds import ServiceDataPlane, ServiceOperation
from chandlery.contract.kinds.blueprint import CheckKind, Impact, OperationBlueprint
from chandlery.contract.kinds.common import OperationType, Risk
from chandlery.contract.meta import utc_now
from chandlery.contract.redaction import redact
from chandlery.contract.rules.approval_checks import run_approval_checks
from chandlery.contract.rules.preconditions import promotion_candidates
from chandlery.contract.rules.preview import build_preview, previous_values
from chandlery.contract.rules.queue import outdated_approval_problems, stuck_at
from chandlery.controller.families.postgresql.blueprint import BLUEPRINT
from tests.helpers import catalog, fleet
from tests.helpers.manifests import APPROVED

SCALE = BLUEPRINT.operation("Scale")
FRIDAY = datetime(2026, 12, 25, 12, tzinfo=UTC)
PRICED = catalog.snapshot(
    catalog.plan(pricing={"currency": "EUR", "rates": {"instance-hours": "0.10"}})
)
# No family has this yet: the preview must need nothing but its blueprint.
RESIZE = OperationBlueprint(
    type="Resize",
    title="Resize",
    description="",
    impact=Impact(risk="High", interruption="Each member restarts.", data_loss="Open work."),
    parameters={"type": "object", "properties": {"force": {"type": "boolean", "title": "Force"}}},
    sets={"memory": "memory"},
    checks=list(CheckKind),
    deadline_minutes=5,
)


def rows(preview):
    return [(change.label, change.before, change.after) for change in preview.changes]


def test_growing_shows_the_shape_usage_and_cost_before_and_after():
    preview = build_preview(SCALE, {"instances": 4}, fleet.service(within=PRICED), FRIDAY)
    assert rows(preview) == [
        ("Members", "3", "4"),
        ("CPU in all", "3 vCPU", "4 vCPU"),
        ("Memory in all", "6 GiB", "8 GiB"),
        ("Storage in all", "60 GiB", "80 GiB"),
        ("Cost a month", "219.00 EUR", "292.00 EUR"),
    ]
    assert (preview.cost_change, preview.impact.risk, preview.needs_approval) == (
        "73.00 EUR more",
        "Low",
        True,
    )


def test_shrinking_has_its_own_impact():
    preview = build_preview(SCALE, {"instances": 2}, fleet.service(within=PRICED), FRIDAY)
    assert (preview.cost_change, preview.impact.risk) == ("73.00 EUR less", "Medium")


def test_a_new_operation_is_previewed_from_its_blueprint_alone():
    preview = build_preview(RESIZE, {"memory": "4Gi", "force": True}, fleet.service(), FRIDAY)
    assert rows(preview) == [
        ("Memory each", "2 GiB", "4 GiB"),
        ("Force", "\N{EN DASH}", "true"),
        ("Memory in all", "6 GiB", "12 GiB"),
    ]


@pytest.mark.parametrize(
    ("offered", "parameters"),
    [
        (SCALE, {"instances": "many"}),
        (SCALE, {}),
        (RESIZE, {"memory": "lots"}),
        (RESIZE, {"memory": [1]}),
    ],
)
def test_parameters_that_make_no_sense_change_nothing(offered, parameters):
    assert not build_preview(offered, parameters, fleet.service(), FRIDAY).resizes


def test_a_whole_number_written_with_a_point_is_previewed_as_it_runs():
    assert rows(build_preview(SCALE, {"instances": 4.0}, fleet.service(), FRIDAY))[0] == (
        "Members",
        "3",
        "4",
    )


def test_the_preview_of_a_finished_operation_shows_the_previous_values():
    service = fleet.service()
    result = previous_values(SCALE, service.status.effective_configuration)
    service.status.effective_configuration.instances = 5
    preview = build_preview(SCALE, {"instances": 4}, service, FRIDAY, result=result)
    assert rows(preview)[0] == ("Members", "3", "4")


def test_the_preview_uses_the_services_maintenance_window():
    window = {"day": "Mon", "startHour": 23, "durationMinutes": 60}
    service = fleet.service(maintenance={"window": window})
    opens = [
        build_preview(SCALE, {}, service, FRIDAY, in_window=in_window).window_opens
        for in_window in (False, True)
    ]
    assert opens == [None, datetime(2026, 12, 28, 23, tzinfo=UTC)]


def approval_checks(service, offered=SCALE, budget=None, reserved_gib=60):
    manifest = catalog.plane_manifest(status={"bookedBytes": {"local": reserved_gib * 2**30}})
    manifest["spec"]["storageBudgets"] = {"local": budget} if budget else {}
    preview = build_preview(offered, {"instances": 4}, service, utc_now())
    checks = run_approval_checks(
        offered, service, preview, ServiceDataPlane.parse(manifest), utc_now()
    )
    return {check.label: (check.verdict, check.words) for check in checks}


def test_a_healthy_service_passes_every_check():
    assert {verdict for verdict, _ in approval_checks(fleet.service()).values()} == {"good"}


def test_a_member_that_is_down_shows_in_health_and_lag():
    checks = approval_checks(fleet.degraded(fleet.service()))
    assert checks["Health"] == ("warn", "Serving, but orders-3 is starting.")
    assert checks["Replication lag"] == ("warn", "Not streaming: orders-3.")


def test_with_no_primary_a_failover_prefers_the_replica_known_to_be_foremost():
    service = fleet.service()
    members = service.status.topology.members
    for member, lag in zip(members, (None, 4096, 0), strict=True):
        member.role, member.ready, member.state = "replica", False, "connecting"
        member.lag_bytes = lag
    assert promotion_candidates(OperationType.FAILOVER, service) == members[::-1]
    assert (
        approval_checks(service)["Replication lag"][1]
        == "Not streaming: orders-1, orders-2, orders-3."
    )


def test_the_replica_furthest_behind_is_named():
    service = fleet.service()
    service.status.topology.members[1].lag_bytes = 40 * 2**20
    assert approval_checks(service)["Replication lag"] == (
        "warn",
        "orders-2 is furthest behind, by 40 MiB.",
    )


def test_an_old_observation_is_not_taken_for_health():
    service = fleet.service()
    service.status.last_observed_at -= timedelta(minutes=5)
    assert [approval_checks(service)[label][0] for label in ("Health", "Replication lag")] == [
        "bad",
        "warn",
    ]


def test_an_old_backup_warns_and_none_is_worse_when_data_can_be_lost():
    service = fleet.service()
    service.status.last_backup.completed_at -= timedelta(days=1)
    assert approval_checks(service)["Last backup"][0] == "warn"
    service.status.last_backup = None
    assert [
        approval_checks(service, blueprint)["Last backup"][0] for blueprint in (SCALE, RESIZE)
    ] == [
        "warn",
        "bad",
    ]


@pytest.mark.parametrize(
    ("budget", "expected"),
    [
        ("200Gi", ("good", "120 GiB of local storage would be left.")),
        ("85Gi", ("warn", "5 GiB of local storage would be left.")),
        ("70Gi", ("bad", "The operation needs 20 GiB of local storage, and 10 GiB is left.")),
    ],
)
def test_capacity_counts_what_the_operation_would_reserve(budget, expected):
    assert approval_checks(fleet.service(), budget=budget)["Capacity"] == expected


@pytest.mark.parametrize(
    ("more", "minutes"),
    [
        ({}, 24 * 60),
        ({"type_": "Failover"}, 15),
        ({"phase": "Running", "startedAt": "2026-01-01T00:00:00Z"}, 60),
        ({"phase": "Pending", "reason": "OperationConflict"}, 15),
        ({"phase": "Pending", "reason": "AwaitingMaintenanceWindow"}, None),
        ({"phase": "Failed"}, None),
    ],
)
def test_how_long_an_operation_may_stand_before_it_is_stuck(more, minutes):
    operation = ServiceOperation.parse(fleet.request(fleet.service(), **more))
    assert stuck_at(operation) == (minutes and operation.created_at + timedelta(minutes=minutes))


def test_what_looks_like_a_secret_is_redacted_and_names_of_secrets_are_not():
    document = {
        "a": [{"dbPassword": "x", "secretName": "owner"}],
        "uri": "use pg://app:p@ss@host/db",
    }
    assert redact(document) == {
        "a": [{"dbPassword": "(redacted)", "secretName": "owner"}],
        "uri": "use pg://app:(redacted)@host/db",
    }


@pytest.mark.parametrize(
    ("annotations", "risk_now", "reasons"),
    [
        ({APPROVED: "true"}, "Medium", ["ApprovalOutdated"]),
        ({APPROVED: "true"}, "Low", []),
        ({}, "Medium", []),
    ],
)
def test_an_approval_does_not_stretch_to_a_riskier_change(annotations, risk_now, reasons):
    operation = ServiceOperation.parse(fleet.request(fleet.service(), 4, annotations, risk="Low"))
    assert [
        problem.reason for problem in outdated_approval_problems(operation, Risk(risk_now))
    ] == reasons
