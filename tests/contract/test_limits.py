"""Limits that the manual states, each at its edge. Others are tested with their feature."""

import json
import threading
from types import SimpleNamespace

import pytest
from pydantic import ValidationError

from chandlery.adapters.tables import worker
from chandlery.contract.errors import ChandleryError, RefusedError
from chandlery.contract.kinds.binding import BindingSpec
from chandlery.contract.kinds.tenant_template import TemplateSpec
from chandlery.contract.kinds.workload import Workload
from chandlery.contract.rules.brokers.schemas import sanitize_schema
from chandlery.contract.rules.registry.templates import template_problems
from chandlery.controller.background_calls import BackgroundCalls
from chandlery.controller.families.kafka.kubernetes import topics
from chandlery.controller.planes.interface import CustomOperationRequest
from tests.brokers.test_listing import entry, offering, read
from tests.helpers.waiting import WAIT_TIMEOUT_SECONDS, eventually


def binding_with(*steps):
    spec = {"serviceRef": {"name": "orders"}, "role": "owner", "secretTransforms": steps}
    return BindingSpec.model_validate(spec)


def workload_with(**lists):
    return Workload.model_validate({"kind": "Deployment", "name": "web", **lists})


@pytest.mark.parametrize(
    ("most", "make"),
    [
        (32, lambda n: binding_with(*[{"removeKey": {"key": "a"}}] * n)),
        (512, lambda n: binding_with({"addKey": {"key": "a", "jsonPathExpression": "x" * n}})),
        (32, lambda n: workload_with(containers=[f"c{i}" for i in range(n)])),
        (32, lambda n: workload_with(env=[{"name": f"V{i}", "key": "a"} for i in range(n)])),
    ],
    ids=["transforms", "expression", "containers", "variables"],
)
def test_a_bindings_lists_have_a_maximum_length(most, make):
    make(most)
    with pytest.raises(ValidationError, match=f"at most {most}"):
        make(most + 1)


def nested(levels):
    return {"not": nested(levels - 1)} if levels else {}


def patterned(count):
    return {"properties": {f"p{i}": {"pattern": "^a"} for i in range(count)}}


@pytest.mark.parametrize(("most", "make"), [(32, nested), (100, patterned)])
def test_a_brokers_schema_is_ignored_past_its_depth_or_its_patterns(most, make):
    assert (bool(sanitize_schema(make(most))), sanitize_schema(make(most + 1))) == (True, None)


def test_a_catalogs_schemas_are_counted_with_their_references_written_out():
    schema = {
        "definitions": {"a": {"description": "x" * 6000}},
        "allOf": [{"$ref": "#/definitions/a"}] * 10,
    }
    schemas = {"service_instance": {"create": {"parameters": schema}}}
    plans = [entry(f"p{i}", schemas=schemas) for i in range(150)]
    assert len(json.dumps(plans)) < 2**20
    with pytest.raises(RefusedError, match="more than 8 MiB"):
        read(offering(plans=plans))


def test_a_broker_gets_four_requests_at_a_time():
    calls, released, begun = BackgroundCalls(), threading.Event(), []

    def work():
        begun.append(threading.current_thread())
        return released.wait(WAIT_TIMEOUT_SECONDS)

    for i in range(9):
        calls.start("relay", str(i), 1, work, lambda: None)
    eventually(lambda: len(begun) >= 4)
    released.set()
    eventually(lambda: len(begun) == 9)
    assert len(set(begun)) == 4


def test_a_table_is_read_no_further_than_64_mib():
    records = iter([[bytes(2**20)]] * 70)
    with pytest.raises(ChandleryError, match="64 MiB"):
        worker._collect_rows(records)
    assert len(list(records)) == 70 - 65


@pytest.mark.parametrize(
    ("count", "length", "refused"), [(100, 1, False), (101, 1, True), (1, 256 * 1024, True)]
)
def test_a_template_that_is_too_large_is_not_even_parsed(count, length, refused):
    body = {"apiVersion": "v1", "kind": "ConfigMap", "data": {"a": "x" * length}}
    entries = [{"id": f"e{n}", "nameTemplate": "{{ .uid }}", "spec": body} for n in range(count)]
    spec, parsed = TemplateSpec.model_validate({"registryId": "crm", "manifests": entries}), []
    problems = template_problems(spec, lambda texts: parsed.extend(texts) or [""] * len(texts))
    expected = ["A template has at most 100 entries, and 256 KiB."] if refused else []
    assert ([problem.message for problem in problems], bool(parsed)) == (expected, not refused)


def test_kafka_keeps_200_topics():
    def with_one_more(count):
        state = {topics.TOPICS_KEY: {f"t{i}": {} for i in range(count)}}
        instance = SimpleNamespace(name="events", member_count=1, desired_state=state)
        nothing_live = SimpleNamespace(get=lambda *_: {})
        return topics.apply_request(
            instance, nothing_live, CustomOperationRequest("1", "CreateTopic", {"topic": "more"})
        )

    assert len(with_one_more(199)) == 200
    with pytest.raises(RefusedError, match="200 topics at most"):
        with_one_more(200)
