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
from tests.fuzz.inputs import altered, fuzz, spoilt, value_of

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
ANSWER = {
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


@fuzz(altered({"services": [OFFERING]}))
def test_a_catalog(document):
    if listing := value_of(RefusedError, parse_catalog, BROKER, json.dumps(document).encode()):
        assert {each.class_ref.name for each in listing.plans.values()} == listing.classes.keys()
        assert all(map(can_be_stored, [*listing.classes.values(), *listing.plans.values()]))


@fuzz(
    st.sampled_from(BrokerAction),
    st.sampled_from(BrokerCallStage),
    st.sampled_from([200, 201, 202, 400, 410, 422, 500, 999]),
    altered(ANSWER),
)
def test_an_answer(action, stage, status, document):
    call = BrokerCall(id="1", action=action, stage=stage, started_at=NOW, sent=1)
    outcome = advance_call(
        call, BrokerResponse(status, json.dumps(document).encode()), NOW, CALL_TIMEOUT
    )
    assert outcome.message.isprintable()
    assert can_be_stored(BrokerCall.model_validate(call.to_json()))


@fuzz(
    st.sampled_from(DRAFTS),
    altered(SCHEMA, KEYWORDS),
    altered({"size": 3, "group": {"ratio": 0.5}}),
)
def test_a_schema_that_is_kept_makes_a_form_and_judges_it(draft, schema, given):
    if (text := schemas.sanitize_schema(draft | schema)) is None:
        return
    shown = SchemaForm()
    shown.schema = SchemaFields(shown, text, given)
    sent = SchemaForm({each.name: each.value() for each in shown.schema.fields()})
    sent.schema = SchemaFields(sent, text, given)
    sent.is_valid()
    for judge in (text, json.dumps(_relax_schema(schemas.parse_schema(text)))):
        problems = schemas.schema_problems(judge, sent.schema.values())
        assert all(each.field.startswith("parameters") for each in problems)


@fuzz(st.sampled_from(DRAFTS), altered(SCHEMA, KEYWORDS), spoilt("1", "a,b"))
def test_a_schema_that_is_kept_can_be_typed_to(draft, schema, typed):
    schema = schemas.parse_schema(schemas.sanitize_schema(draft | schema))
    for each in parameters.list_parameters(schema):
        assert isinstance(parameters.describe_accepted_values(each.schema), str)
        value_of(
            CliError, parameters.read_parameters, schema, [f"{each.group}{each.key}={typed}"], None
        )


@fuzz(spoilt("spec.externalName notin (gpu, two words)", "spec.free=true", words=["!=", " in "]))
def test_a_restriction_is_written_as_it_is_read(text):
    rule = Restriction.parse(text)
    assert rule is None or Restriction.parse(str(rule)) == rule
