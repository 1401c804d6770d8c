"""What a broker sends, and the rules that narrow it."""

import json
from datetime import UTC, datetime

from hypothesis import strategies as st

from chandlery.cli.client import parameters
from chandlery.cli.client.errors import CliError
from chandlery.contract.errors import RefusedError
from chandlery.contract.kinds import ClusterServiceBroker
from chandlery.contract.kinds.brokered import BrokerAction, BrokerCall, BrokerCallStage
from chandlery.contract.rules.brokers import schemas
from chandlery.contract.rules.brokers.protocol import CALL_TIMEOUT, BrokerResponse, advance_call
from chandlery.contract.rules.brokers.restrictions import Restriction
from chandlery.controller.brokers.catalog_parser import parse_catalog
from chandlery.core.ui.schema_forms import SchemaFields, SchemaForm
from console.brokers.partial_schema import _relax_schema
from tests.fuzz.inputs import fuzz, mutated_json, mutated_text, try_parse

NOW = datetime(2026, 1, 5, tzinfo=UTC)
BROKER = ClusterServiceBroker.parse(
    {
        "metadata": {"name": "own"},
        "spec": {
            "url": "https://broker.example",
            "authInfo": {"bearer": {"secretRef": {"name": "own"}}},
        },
    }
)
SCHEMA = {
    "type": "object",
    "required": ["size"],
    "definitions": {"size": {"type": "integer", "minimum": 1, "maximum": 9, "default": 2}},
    "properties": {
        "size": {"$ref": "#/definitions/size"},
        "zone": {"type": "string", "enum": ["a", "b"], "pattern": "^[a-z]$", "title": "Zone"},
        "group": {"properties": {"ratio": {"type": ["number", "null"]}, "on": {"type": "boolean"}}},
        "list": {"type": "array", "items": {"type": "string"}},
    },
}
KEYWORDS = [
    *("$schema", "$id", "id", "$ref", "$defs", "type", "enum", "default", "items", "required"),
    *("properties", "patternProperties", "additionalProperties", "oneOf", "then", "dependencies"),
    *("minimum", "multipleOf", "format", "readOnly", "x-order"),
]
DRAFTS = [
    {},
    {"$schema": "http://json-schema.org/draft-07/schema#"},
    {"$schema": "https://json-schema.org/draft/2020-12/schema"},
]
PLAN = {
    "id": "p1",
    "name": "small",
    "description": "Small.",
    "free": False,
    "maximum_polling_duration": 60,
    "maintenance_info": {"version": "1.0.0"},
    "metadata": {"bullets": ["1 GB"], "costs": [{"amount": {"usd": 9.5}, "unit": "MONTHLY"}]},
    "schemas": {"service_instance": {"create": {"parameters": {"type": "object"}}}},
}
OFFERING = {
    "id": "s1",
    "name": "queue",
    "description": "A queue.",
    "bindable": True,
    "tags": ["amqp"],
    "metadata": {"displayName": "Queue", "documentationUrl": "https://docs.example"},
    "plans": [PLAN],
}
RESPONSE = {
    "operation": "1",
    "state": "failed",
    "description": "No room.",
    "error": "ConcurrencyError",
    "credentials": {"uri": "amqp://queue.example"},
    "instance_usable": True,
}


def can_be_stored(model):
    """PostgreSQL stores no NUL."""
    return "\\u0000" not in model.model_dump_json().replace("\\\\", "")


@fuzz(mutated_json({"services": [OFFERING]}))
def test_an_accepted_catalog_is_consistent_and_storable(document):
    if listing := try_parse(RefusedError, parse_catalog, BROKER, json.dumps(document).encode()):
        assert {plan.class_ref.name for plan in listing.plans.values()} == listing.classes.keys()
        assert all(map(can_be_stored, [*listing.classes.values(), *listing.plans.values()]))


@fuzz(
    st.sampled_from(BrokerAction),
    st.sampled_from(BrokerCallStage),
    st.sampled_from([200, 201, 202, 400, 410, 422, 500, 999]),
    mutated_json(RESPONSE),
)
def test_any_broker_response_gives_a_printable_and_storable_outcome(
    action, stage, status, document
):
    call = BrokerCall(id="1", action=action, stage=stage, started_at=NOW, sent=1)
    outcome = advance_call(
        call, BrokerResponse(status, json.dumps(document).encode()), NOW, CALL_TIMEOUT
    )
    assert outcome.message.isprintable()
    assert can_be_stored(BrokerCall.model_validate(call.to_json()))


@fuzz(
    st.sampled_from(DRAFTS),
    mutated_json(SCHEMA, KEYWORDS),
    mutated_json({"size": 3, "group": {"ratio": 0.5}}),
)
def test_an_accepted_schema_builds_and_validates_a_form(draft, schema, values):
    if (text := schemas.sanitize_schema(draft | schema)) is None:
        return
    blank = SchemaForm()
    blank.schema = SchemaFields(blank, text, values)
    sent = SchemaForm({field.name: field.value() for field in blank.schema.fields()})
    sent.schema = SchemaFields(sent, text, values)
    sent.is_valid()
    for variant in (text, json.dumps(_relax_schema(schemas.parse_schema(text)))):
        problems = schemas.schema_problems(variant, sent.schema.values())
        assert all(problem.field.startswith("parameters") for problem in problems)


@fuzz(st.sampled_from(DRAFTS), mutated_json(SCHEMA, KEYWORDS), mutated_text("1", "a,b"))
def test_an_accepted_schema_works_with_cli_parameters(draft, schema, typed):
    schema = schemas.parse_schema(schemas.sanitize_schema(draft | schema))
    for parameter in parameters.list_parameters(schema):
        assert isinstance(parameters.describe_accepted_values(parameter.schema), str)
        try_parse(
            CliError,
            parameters.read_parameters,
            schema,
            [f"{parameter.group}{parameter.key}={typed}"],
            None,
        )


@fuzz(
    mutated_text("spec.externalName notin (gpu, two words)", "spec.free=true", words=["!=", " in "])
)
def test_a_restriction_round_trips(text):
    rule = Restriction.parse(text)
    assert rule is None or Restriction.parse(str(rule)) == rule
