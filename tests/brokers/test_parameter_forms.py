"""Parameter values survive the round trip through a form in a browser."""

import json

import pytest
from django import forms

from catalog.brokered import load_broker_catalog
from chandlery.contract.kinds import ManagedService
from chandlery.contract.rules.brokers import brokered_services
from chandlery.contract.rules.brokers.schemas import sanitize_schema
from chandlery.contract.rules.diffs import ABSENT, FieldChange
from chandlery.core.mirror.models import Service
from services.backends.edits import validate_broker_edit
from services.commands.edits import DryRunResult
from services.forms.brokered import BrokeredSettingsForm
from services.forms.order import OrderForm
from tests.brokers.test_pages import schema_form
from tests.helpers import brokered, catalog
from tests.helpers.broker_manifests import broker, catalog_manifests, preset

TEXT, COUNT = {"type": "string"}, {"type": "integer"}
LIMITS = {"properties": {"limits": {"properties": {"rate": COUNT, "burst": COUNT}}}}


def untouched(form):
    """Returns what a browser submits for a form in which nothing was typed."""
    sent = {}
    for name, field in form.fields.items():
        value, widget = form[name].value(), field.widget
        text = "" if value is None else str(value)
        if isinstance(widget, forms.Select):
            text = text if text in dict(field.choices) else ""
        elif isinstance(widget, forms.NumberInput):
            text = text if text.lstrip("-")[:1].isdigit() else ""
        sent[name] = text.replace("\n", "\r\n" if isinstance(widget, forms.Textarea) else "")
    return sent


@pytest.mark.parametrize(
    ("described", "value"),
    [
        (TEXT, "-----BEGIN-----\nAAAA\n-----END-----\n"),
        (TEXT, " padded "),
        (TEXT, ""),
        (TEXT, None),
        (TEXT, 5),
        (COUNT, 0),
        (COUNT, "auto"),
        (COUNT, 2**60),
        (COUNT, 1.5),
        ({"type": "number"}, 2**60 + 1),
        ({"type": "boolean"}, False),
        ({"enum": ["new"]}, "no longer offered"),
        ({"enum": [1.0, 2.5]}, 1),
        ({"enum": ["", "a"]}, ""),
        ({"properties": {"b": TEXT}}, {}),
        ({"properties": {"b": TEXT}}, "plain"),
        ({}, []),
    ],
)
def test_a_field_that_nobody_touched_keeps_its_value(described, value):
    schema, initial = {"properties": {"a": described}}, {"a": value}
    form = schema_form(schema, untouched(schema_form(schema, None, initial)), initial)
    assert (form.errors, json.dumps(form.schema.values())) == ({}, json.dumps(initial))


@pytest.mark.parametrize(
    ("described", "typed", "value"),
    [({"enum": ["", "a"]}, '""', ""), ({}, '""', ""), (TEXT, "c\r\nd", "c\nd")],
)
def test_what_is_chosen_or_typed_is_what_is_sent(described, typed, value):
    form = schema_form({"properties": {"a": described}}, {"param_a": typed}, {"a": "a\nb"})
    assert form.schema.values() == {"a": value}


@pytest.mark.parametrize(
    ("described", "typed"),
    [
        ({}, '["\\u0000"]'),
        ({}, '{"\\u0000": 1}'),
        ({}, "[1e999]"),
        ({}, "9" * 400),
        ({"enum": ["\0"]}, '"\\u0000"'),
    ],
)
def test_what_cannot_be_stored_is_refused_on_its_field(described, typed):
    assert list(schema_form({"properties": {"a": described}}, {"param_a": typed}).errors) == [
        "param_a"
    ]


@pytest.mark.parametrize(
    "schema",
    [
        {"patternProperties": {"^b": COUNT}, "additionalProperties": False},
        {"properties": {"a": TEXT}, "required": ["b"]},
        {"properties": {"a": TEXT}, "allOf": [{"properties": {"b": COUNT}}]},
        {"properties": {"a": TEXT}, "dependencies": {"a": {"oneOf": [{"required": ["b"]}]}}},
        {"properties": {"a": {"properties": {"c": TEXT}, "required": ["b"]}}},
    ],
    ids=range(5),
)
def test_parameters_that_fields_could_not_give_are_typed_as_json(schema):
    [field] = schema_form(schema, None).schema.fields()
    typed = {"a": {"b": 1}, "b": 1}
    form = schema_form(
        schema, {field.name: json.dumps(typed["a"] if field.label == "a" else typed)}
    )
    assert form.schema.values() in (typed, {"a": typed["a"]})


def test_a_choice_between_fields_leaves_them_fields():
    schema = {"properties": {"a": TEXT, "b": TEXT}, "oneOf": [{"required": [e]} for e in "ab"]}
    assert list(schema_form(schema, None).fields) == ["param_a", "param_b"]


@pytest.fixture
def limited(pages):
    """A service whose preset gave it a rate, and whose own spec a burst."""
    owner = broker("post-office")
    objects = catalog_manifests(owner, plans=["small"], schema=LIMITS)
    objects[1]["spec"]["schemas"]["update"] = sanitize_schema(LIMITS)
    service = brokered.service("inbox", owner, *objects)
    service.spec.parameters = {"limits": {"burst": 2}}
    service.status.brokered.terms.parameters = {"limits": {"burst": 2, "rate": 1}}
    steady = preset("steady", objects[1]["metadata"]["name"], parameters={"limits": {"rate": 1}})
    pages.put(owner, *objects, steady, catalog.to_manifest(service))
    return Service.objects.get(name="inbox")


def test_settings_show_a_group_as_the_broker_has_it_and_leave_it_alone(limited):
    shown = BrokeredSettingsForm(limited, None)
    assert [field.value() for field in shown.schema.fields()] == [1, 2]
    form = BrokeredSettingsForm(limited, untouched(shown))
    assert form.is_valid()
    assert form.build_manifest()["spec"]["parameters"] == {"limits": {"burst": 2}}


def test_the_review_of_a_presets_parameter_begins_from_the_presets_value(limited):
    dry_run = DryRunResult({}, {}, [FieldChange("spec.parameters.limits.rate", ABSENT, "5")], [])
    shown = BrokeredSettingsForm(limited, None).describe_changes(dry_run)
    assert shown == [FieldChange("limits.rate", "1", "5")]


def test_an_edit_says_that_the_broker_keeps_what_is_taken_out_of_a_group(limited):
    after = ManagedService.parse(limited.manifest)
    after.spec.parameters = {"limits": {"rate": 1}}
    [warning] = validate_broker_edit(limited.resource, after)
    assert "keeps limits.burst" in warning


def test_an_order_does_not_seem_to_drop_what_its_preset_sets(pages, limited):
    shown = pages.client("tenant").get("/p/acme-shop/create/mailbox:steady/").context["form"]
    rate, _ = (field.name for field in shown.schema.fields())
    for typed, wrong in (("1", []), ("", [rate])):
        form = OrderForm(shown.project_catalog, shown.offer, untouched(shown) | {rate: typed})
        assert list(form.errors) == wrong


def movable(**versions):
    """Builds a broker with one offering, whose plans are at these maintenance versions."""
    owner = broker("relay")
    offering, *plans = catalog_manifests(owner, plans=tuple(versions))
    for plan in plans:
        version = versions[plan["spec"]["externalName"]]
        plan["spec"] |= {"planUpdatable": True, "maintenanceVersion": version}
    return owner, offering, *plans


def test_a_plan_that_was_replaced_under_its_name_can_be_left_for_the_new_one(pages):
    owner, offering, old, new = movable(small="1.0.0", next="1.0.0")
    old["status"]["removedFromBrokerCatalog"] = True
    new["spec"] |= {key: old["spec"][key] for key in ("externalName", "displayName")}
    pages.put(
        owner, offering, old, new, catalog.to_manifest(brokered.service("q", owner, offering, old))
    )
    assert BrokeredSettingsForm(Service.objects.get(), None).fields["plan"].choices == [
        ("small", "small (no longer offered)"),
        (new["metadata"]["name"], "small"),
    ]


@pytest.mark.parametrize(("listed_at", "reached"), [("1.5.0", "1.0.0"), ("2.0.0", "2.0.0")])
def test_a_version_named_on_an_earlier_plan_is_taken_once_this_one_has_it(
    pages, listed_at, reached
):
    pages.put(*(objects := movable(small=listed_at)))
    service = brokered.service("q", *objects)
    terms = service.status.brokered.terms
    service.spec.engine_version, terms.version_ref, terms.version = "2.0.0", "2.0.0", "1.0.0"
    assert (
        brokered_services.validate_update(service, load_broker_catalog("acme-shop")).terms.version
        == reached
    )
