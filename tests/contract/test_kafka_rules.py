"""The rules that only Kafka uses so far: `Custom` operations, and upgrades by version."""

import pytest

from chandlery.contract.kinds import ServiceOperation
from chandlery.contract.kinds.common import OperationType
from chandlery.contract.rules import operations, pins, queue
from chandlery.contract.rules.offerings import build_offering_status
from chandlery.contract.rules.operation_validation import request_problems
from chandlery.contract.rules.plans import find_plan_problems
from chandlery.controller.families.kafka.blueprint import BLUEPRINT
from chandlery.controller.families.registry import blueprints_for_driver
from tests.helpers import catalog, kafka, manifests

_BALANCED = {"rebalance": {"enabled": True, "autoOnScale": True}}


def spec_of(service, type_, parameters):
    return ServiceOperation.parse(
        manifests.operation(service.manifest(), type_, parameters=parameters)
    ).spec


def problem_text(service, type_, parameters):
    problems = request_problems(spec_of(service, type_, parameters), service, BLUEPRINT)
    return " ".join(f"{problem.reason} {problem}" for problem in problems)


@pytest.mark.parametrize(
    ("type_", "parameters", "told"),
    [
        ("Custom", {}, "parameters.kind: Choose one of CreateTopic, UpdateTopic"),
        ("Custom", {"kind": "Scale", "instances": 4}, "Choose one of"),
        ("Custom", {"kind": ["CreateTopic"]}, "Choose one of"),
        ("Custom", {"kind": "CreateTopic"}, "'topic' is a required"),
        ("Custom", {"kind": "CreateTopic", "topic": "a\n"}, "parameters.topic: Use up to"),
        ("Custom", {"kind": "DeleteTopic", "topic": "__consumer_offsets"}, "a digit first"),
        (
            "Custom",
            {"kind": "CreateTopic", "topic": "strimzi.cruisecontrol.metrics"},
            "for Cruise Control",
        ),
        ("Custom", {"kind": "CreateTopic", "topic": "a", "retentionHours": 0}, "-1 for no limit"),
        ("Custom", {"kind": "UpdateTopic", "topic": "a"}, "something to change"),
        ("Custom", {"kind": "UpdateTopic", "topic": "a", "replicas": 2}, "Unknown: replicas"),
        ("Custom", {"kind": "RebootNode", "member": "orders-1"}, "Choose events-broker-0 or"),
        ("Custom", {"kind": "SetQuotas", "role": "nobody"}, "parameters.role: Choose admin"),
        ("Custom", {"kind": "Rebalance"}, "Turn on parameters.rebalance.enabled in"),
        ("Scale", {"instances": 3}, "enabled and parameters.rebalance.autoOnScale"),
        ("MinorUpgrade", {"version": "4.3.1"}, "MajorVersionChange"),
        ("MinorUpgrade", {"version": "4.2.0"}, "NoChange"),
        ("MajorUpgrade", {"version": "4.2.1"}, "Choose a newer major version"),
        ("MajorUpgrade", {"version": "4.3.0"}, "ImageNotAllowed"),
        ("MajorUpgrade", {"version": "5.0.0"}, "Choose one of 4.2.0"),
        ("UpdateParameters", {"parameters": {"super.users": "User:x"}}, "Unknown: super.users"),
        ("UpdateParameters", {"parameters": {"num.partitions": "1\nx=y"}}, "from 1 to 100"),
    ],
)
def test_an_invalid_request_is_refused_with_its_cause(type_, parameters, told):
    service = kafka.service(engineVersion="4.2.0", topology={"instances": 4})
    service.status.pins.plan.allowed_images.remove("kafka:4.3.0")
    assert told in problem_text(service, type_, parameters)


@pytest.mark.parametrize(
    ("type_", "parameters", "headline"),
    [
        ("Custom", {"kind": "Rebalance"}, "Rebalance"),
        ("Custom", {"kind": "RebootNode", "member": "events-controller-1"}, "Reboot node"),
        ("Scale", {"instances": 3}, "Scale to 3 members"),
        ("MinorUpgrade", {"version": "4.2.1"}, "Minor upgrade to 4.2.1"),
        ("MajorUpgrade", {"version": "4.3.1"}, "Major upgrade to 4.3.1"),
    ],
)
def test_a_valid_request_passes_without_any_backup(type_, parameters, headline):
    service = kafka.service(engineVersion="4.2.0", topology={"instances": 4}, parameters=_BALANCED)
    assert problem_text(service, type_, parameters) == ""
    assert operations.availability_problem(OperationType(type_), service) is None
    assert operations.operation_title(spec_of(service, type_, parameters)) == headline


def test_custom_operations_conflict_with_scaling_but_not_rotation():
    assert queue.conflicts(OperationType.CUSTOM, OperationType.SCALE)
    assert not queue.conflicts(OperationType.CUSTOM, OperationType.ROTATE_CREDENTIALS)


def test_an_offering_names_custom_once():
    snapshot = kafka.snapshot()
    offer = build_offering_status(snapshot.plans["kafka-production"], "acme-shop", snapshot)
    assert [operation.type for operation in offer.operations].count("Custom") == 1


def test_a_plan_can_neither_promise_backups_nor_change_a_services_controllers():
    service, snapshot = kafka.service(), kafka.snapshot()
    target = snapshot.pins("kafka-production")
    assert list(pins.adoption_problems(service, target, snapshot)) == []
    target.plan.topology.ha = False
    assert [problem.field for problem in pins.adoption_problems(service, target, snapshot)] == [
        "topology.ha"
    ]
    target.plan.backup.enabled = True
    assert [problem.field for problem in find_plan_problems(target.plan, BLUEPRINT)] == [
        "backup.enabled"
    ]


def test_the_local_plane_does_not_offer_kafka():
    assert "kafka" not in blueprints_for_driver("local")
    assert "kafka" not in catalog.snapshot().classes
