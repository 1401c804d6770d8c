"""Parses a broker's catalog, and resolves a manifest's references to a plan."""

import json

import pytest

from chandlery.contract.errors import RefusedError
from chandlery.contract.kinds import ClusterBrokerClass, ClusterBrokerPlan
from chandlery.contract.kinds.broker import Broker, CatalogRestrictions
from chandlery.contract.kinds.service_spec import ClassRef
from chandlery.contract.rules.brokers.broker_catalog import BrokerCatalog
from chandlery.contract.rules.brokers.restrictions import restriction_problems
from chandlery.contract.rules.brokers.schemas import sanitize_schema, schema_problems
from chandlery.controller.brokers.catalog_parser import parse_catalog
from tests.helpers.broker_manifests import broker, catalog_manifests


def entry(name, **more):
    return {"id": f"{name}-id", "name": name, "description": "", **more}


def offering(name="queue", plans=None, **more):
    return entry(name, bindable=True, plans=plans or [entry(f"{name}-small")], **more)


def read(*services, body=None, **restrictions):
    owner = Broker.parse(broker("relay", catalogRestrictions=restrictions))
    return parse_catalog(owner, body or json.dumps({"services": services}).encode())


@pytest.mark.parametrize(
    ("rules", "left"),
    [
        ({}, ["s", "xl", "gpu"]),
        ({"serviceClass": ["spec.externalName=queue"]}, ["s", "xl"]),
        ({"serviceClass": ["spec.externalName == Queue"]}, []),
        ({"servicePlan": ["spec.externalName notin (xl, gpu)"]}, ["s"]),
        ({"servicePlan": ["spec.externalID in (xl-id,gpu-id)", "spec.free != false"]}, ["gpu"]),
        ({"servicePlan": ["spec.serviceClass.externalName!=queue"]}, ["gpu"]),
    ],
)
def test_restrictions_all_hold_and_drop_a_class_with_no_plans(rules, left):
    plans = [entry("s"), entry("xl", free=False)]
    listing = read(offering("queue", plans), offering("farm", [entry("gpu")]), **rules)
    assert [plan.external_name for plan in listing.plans.values()] == left
    assert set(listing.classes) == {plan.class_ref.name for plan in listing.plans.values()}


@pytest.mark.parametrize("rule", ["", "spec.free", "spec.colour=red", "name in a, b", "name=a,b"])
def test_an_unparsable_restriction_is_reported(rule):
    assert len(list(restriction_problems(CatalogRestrictions(service_plan=[rule])))) == 1


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (b"<html>", "not a JSON object"),
        (b'{"services":' + b"[" * 100_000, "not a JSON object"),
        ({}, "services: Field required"),
        ({"services": [offering() | {"plans": []}]}, "services.0.plans"),
        ({"services": [offering("a\0b")]}, "services.0.id"),
        ({"services": [offering("a", [entry("s")]), offering("b", [entry("s")])]}, "s-id twice"),
        (
            {"services": [offering(f"o{n}", [entry(f"a{n}"), entry(f"b{n}")]) for n in range(251)]},
            "502",
        ),
    ],
    ids=range(7),
)
def test_an_invalid_catalog_is_refused_entirely(body, cause):
    with pytest.raises(RefusedError, match=cause):
        read(body=body if isinstance(body, bytes) else json.dumps(body).encode())


def test_invalid_metadata_is_dropped():
    costs = [{"amount": {"usd": 0.0042}, "unit": "1GB of messages"}, {"amount": "free"}, 7]
    about = {"displayName": "A\x1b[2J\n B", "bullets": ["ok", {}], "costs": costs}
    listing = read(
        offering(
            plans=[entry("s", metadata=about, bindable=False)],
            metadata={"documentationUrl": "javascript:alert(1)", "displayName": 5},
            plan_updateable=True,
        )
    )
    [described], [plan] = listing.classes.values(), listing.plans.values()
    assert (described.display_name, described.documentation_url) == ("queue", None)
    assert (plan.display_name, plan.bullets) == ("A [2J B", ["ok"])
    assert plan.costs == ["0.0042 USD 1GB of messages"]
    assert (plan.bindable, plan.plan_updatable) == (False, True)


def exponential_schema(times):
    steps = {str(n): {"allOf": [{"$ref": f"#/definitions/{n + 1}"}] * 2} for n in range(times)}
    return {"$ref": "#/definitions/0", "definitions": steps | {str(times): {"type": "object"}}}


@pytest.mark.parametrize(
    "schema",
    [
        {"$ref": "https://schemas.invalid/a.json"},
        {"$schema": "https://schemas.invalid/meta"},
        {"properties": {"a": {"$ref": "#"}}},
        {"$ref": "#/definitions/a", "definitions": {"a": {"$ref": "#/definitions/a"}}},
        {"$ref": "#/definitions/missing"},
        {"type": "nonsense"},
        {"properties": {"a": {"pattern": "("}}},
        {"description": "x" * 70_000},
        exponential_schema(40),
    ],
    ids=range(9),
)
def test_an_unusable_schema_leaves_validation_to_the_broker(schema):
    assert sanitize_schema(exponential_schema(3))
    assert sanitize_schema(schema) is None


def test_schemas_are_read_in_their_own_draft_and_patterns_cannot_run_away():
    def problems(described, value, **more):
        schema = sanitize_schema({"properties": {"a": described}, **more})
        return [problem.field for problem in schema_problems(schema, {"a": value})]

    assert problems({"maximum": 5, "exclusiveMaximum": True}, 5) == ["parameters.a"]
    later = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    assert problems({"exclusiveMaximum": 5}, 4, **later) == []
    for pattern in ("^(a+)+$", r"^(a*)*\1(?=b)"):
        assert problems({"pattern": pattern}, "a" * 200 + "!") == ["parameters.a"]


def test_a_name_that_two_brokers_use_is_not_guessed():
    owners = [broker("north"), broker("south")]
    objects = [manifest for owner in owners for manifest in catalog_manifests(owner)]
    classes, plans = (
        [kind.parse(manifest) for manifest in objects if manifest["kind"] == kind.API.kind]
        for kind in (ClusterBrokerClass, ClusterBrokerPlan)
    )
    catalog = BrokerCatalog([Broker.parse(owner) for owner in owners], classes, plans)
    with pytest.raises(RefusedError, match=r"Several brokers offer mailbox.*\(of south\)"):
        catalog.get_offering(ClassRef(kind="ClusterBrokerClass", name="mailbox"))
    for choice in catalog.choices:
        spec = catalog.minimal_spec(choice)
        assert (
            catalog.get_choice(catalog.get_offering(spec.class_ref), spec.plan_ref.name) == choice
        )
    assert catalog.get_choice(classes[0], "large-id").external_name == "large"
