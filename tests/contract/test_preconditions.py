import pytest
from hypothesis import given
from hypothesis import strategies as st

from chandlery.contract.kinds import ServiceOperation
from chandlery.contract.kinds.service_status import ServiceCondition
from chandlery.contract.meta import utc_now
from chandlery.contract.rules import edits
from chandlery.contract.rules.preview import build_preview
from chandlery.contract.rules.queue import evaluate_operation
from chandlery.controller.families.postgresql.blueprint import BLUEPRINT
from tests.helpers import catalog, fleet, manifests

OLD, NOW, NEXT = (f"postgresql:{version}" for version in ("17.9", "17.10", "18.6"))


def operation(service, type_, parameters, **status):
    manifest = manifests.operation(
        service.manifest(), type_, {manifests.APPROVED: "true"}, parameters=parameters
    )
    return ServiceOperation.parse(catalog.stored(manifest, **status))


def evaluate(service, type_, parameters, others=()):
    plan = service.status.pins.plan
    return evaluate_operation(
        operation(service, type_, parameters), service, plan, BLUEPRINT, others, utc_now()
    )


@pytest.mark.parametrize(
    ("type_", "parameters", "reason"),
    [
        ("Resize", {"cpu": 2}, "Accepted"),
        ("Resize", {"cpu": "1000m", "memory": "4Gi"}, "Accepted"),
        ("Resize", {"cpu": "1000m", "memory": "2048Mi"}, "NoChange"),
        ("Resize", {}, "InvalidParameters"),
        ("Resize", {"memory": "4 gigs"}, "InvalidParameters"),
        ("Resize", {"memory": "64Gi"}, "PlanLimitExceeded"),
        ("ExpandStorage", {"size": "20G"}, "InvalidParameters"),
        ("ExpandStorage", {"size": "20Gi"}, "NoChange"),
        ("ExpandStorage", {"size": "1Ti"}, "PlanLimitExceeded"),
        ("Switchover", {"targetInstance": "orders-3"}, "Accepted"),
        ("Switchover", {"targetInstance": "orders-1"}, "NoReplica"),
        ("RotateCredentials", {"role": "postgres"}, "InvalidParameters"),
        ("MinorUpgrade", {"imageName": NOW}, "NoChange"),
        ("MinorUpgrade", {"imageName": OLD}, "InvalidParameters"),
        ("MinorUpgrade", {"imageName": NEXT}, "MajorVersionChange"),
        ("MinorUpgrade", {"imageName": "postgresql:17.11"}, "ImageNotAllowed"),
        ("MajorUpgrade", {"imageName": NEXT}, "Accepted"),
        ("MajorUpgrade", {"imageName": OLD}, "InvalidParameters"),
        ("UpdateParameters", {"parameters": {"work_mem": "8MB"}}, "Accepted"),
        ("UpdateParameters", {"parameters": {}}, "NoChange"),
        ("UpdateParameters", {"parameters": {"work_mem": 8}}, "InvalidParameters"),
        ("UpdateParameters", {"parameters": {"archive_command": "id"}}, "InvalidParameters"),
        ("UpdateParameters", {"parameters": {"work_mem": "8MB\n"}}, "InvalidParameters"),
        ("UpdateParameters", {"parameters": {"work_mem": "8MB'\nfsync='off"}}, "InvalidParameters"),
        ("UpdateParameters", {"parameters": {"timezone": "Etc/../../x"}}, "InvalidParameters"),
        (
            "UpdateParameters",
            {"parameters": {"work_mem": "8MB"}, "resetParameters": ["work_mem"]},
            "InvalidParameters",
        ),
        ("Hibernate", {}, "Accepted"),
        ("Resume", {}, "NoChange"),
    ],
)
def test_each_request_gets_the_contracts_reason(type_, parameters, reason):
    assert evaluate(fleet.service(), type_, parameters).reason == reason


def test_only_a_failover_runs_without_a_primary():
    service = fleet.service()
    for condition in (ServiceCondition.ENGINE_READY, ServiceCondition.CONNECTIVITY_READY):
        service.set_condition(condition, False, "EngineUnavailable", "")
    for member in service.status.topology.members:
        member.ready, member.state = False, "connecting"
    assert [evaluate(service, type_, {}).reason for type_ in ("Failover", "Switchover")] == [
        "Accepted",
        "ClusterNotHealthy",
    ]


def test_on_a_synchronous_plan_a_switchover_goes_only_to_the_synchronous_replica():
    service = fleet.service(plan_name="postgresql-platform-ha")
    service.status.topology.members[2].role = "synchronous"
    assert (
        "Only orders-3 can"
        in evaluate(service, "Switchover", {"targetInstance": "orders-2"}).message
    )


def test_a_request_waits_for_what_another_operation_has_taken_down():
    service = fleet.degraded(fleet.service())
    restarting = operation(service, "UpdateParameters", {}, phase="Running")
    assert evaluate(service, "Scale", {"instances": 4}, [restarting]).phase == "Pending"


def test_a_spec_that_an_upgrade_has_overtaken_asks_for_nothing():
    plan = catalog.plan(operations={"declarativeChanges": True}).spec
    assert edits.upgrade_for_edit("17.10", "18.6", plan) is None


def test_the_preview_tells_a_setting_that_restarts_from_one_that_does_not():
    offered, service = BLUEPRINT.operation("UpdateParameters"), fleet.service()
    previews = [
        build_preview(offered, {"parameters": {key: "64"}}, service, utc_now())
        for key in ("work_mem", "max_connections")
    ]
    assert [preview.impact.risk for preview in previews] == ["Low", "Medium"]
    assert [(change.label, change.before, change.after) for change in previews[1].changes] == [
        ("max_connections", "default", "64")
    ]


_KEYS = st.sampled_from(
    [
        "instances",
        "cpu",
        "memory",
        "size",
        "imageName",
        "role",
        "targetInstance",
        "parameters",
        "resetParameters",
        "work_mem",
    ]
)
_PLAIN = st.one_of(
    st.none(),
    st.booleans(),
    st.integers(),
    st.floats(allow_nan=False, allow_infinity=False),
    st.text(max_size=8),
    st.sampled_from(["4Gi", "2", NEXT, "work_mem"]),
)
_SERVICE = fleet.service()


@given(
    st.sampled_from(BLUEPRINT.operations),
    st.dictionaries(_KEYS, _PLAIN | st.lists(_PLAIN) | st.dictionaries(_KEYS, _PLAIN), max_size=2),
)
def test_no_parameters_make_the_queue_or_the_preview_fail(offered, parameters):
    assert evaluate(_SERVICE, offered.type, parameters).phase in ("Accepted", "Rejected")
    assert build_preview(offered, parameters, _SERVICE, utc_now()).impact.interruption
