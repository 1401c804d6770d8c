"""Interprets each broker response as the Open Service Broker specification's tables say."""

import json
from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from chandlery.contract.kinds.brokered import BrokerAction, BrokerCall, BrokerCallStage
from chandlery.contract.rules.brokers.protocol import (
    CALL_TIMEOUT,
    BrokerCallState,
    BrokerResponse,
    advance_call,
)

NOW = datetime(2026, 1, 5, tzinfo=UTC)
PENDING, DONE, REFUSED, FAILED = BrokerCallState
NO_RESPONSE, UNSENT = (
    BrokerResponse(problem="No answer."),
    BrokerResponse(problem="Refused.", delivered=False),
)


def response(status, body=None, **more):
    return BrokerResponse(
        status, body if isinstance(body, bytes) else json.dumps(body or {}).encode(), **more
    )


def call(action, stage="Asking", sent=1):
    return BrokerCall(id="1", action=action, stage=stage, started_at=NOW, sent=sent)


@pytest.mark.parametrize("action", ["Provision", "Bind"])
@pytest.mark.parametrize(
    ("reply", "state", "orphan"),
    [
        (response(200), DONE, False),
        (response(201), DONE, False),
        (response(202), PENDING, False),
        (response(200, b"<html>"), FAILED, False),
        (response(201, b"<html>"), FAILED, True),
        (response(201, b"[]"), FAILED, True),
        (response(202, {"operation": 7}), FAILED, True),
        (response(202, {"operation": "x" * 10_001}), FAILED, True),
        (response(204), FAILED, True),
        (response(302), FAILED, True),
        (response(500), FAILED, True),
        (NO_RESPONSE, FAILED, True),
        (UNSENT, PENDING, False),
        (response(400), REFUSED, False),
        (response(401), PENDING, False),
        (response(408), PENDING, False),
        (response(409), REFUSED, False),
        (response(429), PENDING, False),
        (response(422, {"error": "RequiresApp"}), REFUSED, False),
        (response(422, {"error": "ConcurrencyError"}), PENDING, False),
    ],
)
def test_only_an_ambiguous_response_to_a_create_needs_orphan_mitigation(
    action, reply, state, orphan
):
    outcome = advance_call(call(action), reply, NOW, CALL_TIMEOUT)
    assert (outcome.state, outcome.orphan) == (state, orphan)


@pytest.mark.parametrize(
    ("action", "stage", "reply", "state", "orphan"),
    [
        ("Update", "Asking", response(500), PENDING, False),
        ("Update", "Asking", response(500, {"instance_usable": False}), FAILED, False),
        ("Update", "Polling", response(200, {"state": "failed"}), FAILED, False),
        ("Deprovision", "Asking", response(410), DONE, False),
        ("Deprovision", "Asking", response(500), PENDING, False),
        ("Deprovision", "Asking", response(422), REFUSED, False),
        ("Unbind", "Polling", response(410), DONE, False),
        ("Provision", "Polling", response(410, {"state": "succeeded"}), PENDING, False),
        ("Provision", "Polling", response(200, {"state": "pondering"}), PENDING, False),
        ("Provision", "Polling", NO_RESPONSE, PENDING, False),
        ("Provision", "Polling", response(200, {"state": "failed"}), FAILED, True),
        ("Bind", "Polling", response(200, {"state": "succeeded"}), PENDING, False),
        ("Bind", "Fetching", response(404), PENDING, False),
        ("Bind", "Fetching", response(200, {"credentials": {}}), DONE, False),
    ],
)
def test_responses_to_updates_removals_and_polls(action, stage, reply, state, orphan):
    outcome = advance_call(call(action, stage), reply, NOW, CALL_TIMEOUT)
    assert (outcome.state, outcome.orphan) == (state, orphan)


def test_retry_after_is_honoured_up_to_a_day_and_otherwise_pauses_grow():
    def pause(broker_call, reply):
        advance_call(broker_call, reply, NOW, CALL_TIMEOUT)
        return (broker_call.not_before - NOW).total_seconds()

    working = {"state": "in progress"}
    assert pause(call("Provision"), response(202, retry_after_seconds=120)) == 120
    assert pause(call("Bind", "Polling"), response(200, working, retry_after_seconds=45)) == 45
    assert pause(call("Bind"), response(429, retry_after_seconds=10**8)) == 86400
    down = call("Deprovision")
    assert [pause(down, NO_RESPONSE) for _ in range(11)] == [
        1,
        2,
        4,
        8,
        16,
        32,
        64,
        128,
        256,
        300,
        300,
    ]


def test_a_call_times_out_at_its_plans_limit_but_a_removal_is_retried_forever():
    limit, working = timedelta(minutes=5), response(200, {"state": "in progress"})
    assert advance_call(call("Provision", "Polling"), working, NOW + limit, limit).state is PENDING
    late = advance_call(call("Provision", "Polling"), working, NOW + limit * 2, limit)
    assert (late.state, late.orphan) == (FAILED, True)
    unsent = advance_call(call("Provision"), UNSENT, NOW + CALL_TIMEOUT * 2, limit)
    assert (unsent.state, unsent.orphan) == (FAILED, False)
    assert advance_call(call("Deprovision"), UNSENT, NOW + CALL_TIMEOUT * 2, limit).state is PENDING


def test_a_request_whose_answer_was_lost_still_counts_after_a_refusal():
    first, second = call("Provision"), call("Provision", sent=2)
    for broker_call in (first, second):
        advance_call(broker_call, response(400), NOW, CALL_TIMEOUT)
    assert (first.may_have_side_effects, second.may_have_side_effects) == (False, True)


_VALUES = st.recursive(
    st.none() | st.integers() | st.text() | st.sampled_from(["failed", "succeeded", "x" * 9000]),
    lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner),
    max_leaves=4,
)
_KEYS = st.sampled_from(["state", "description", "error", "operation", "credentials"])


@given(
    st.sampled_from(BrokerAction),
    st.sampled_from(BrokerCallStage),
    st.integers(100, 999),
    st.binary() | st.dictionaries(_KEYS, _VALUES),
)
def test_any_answer_leaves_a_short_printable_message(action, stage, status, body):
    broker_call = call(action, stage)
    message = advance_call(broker_call, response(status, body), NOW, CALL_TIMEOUT).message
    assert message.isprintable()
    assert len(message) <= 500
    assert BrokerCall.model_validate(broker_call.to_json()) == broker_call
