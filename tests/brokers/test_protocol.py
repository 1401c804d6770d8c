"""What each answer means, by the specification's tables."""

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
GOING, DONE, REFUSED, FAILED = BrokerCallState
SILENCE, UNSENT = (
    BrokerResponse(problem="No answer."),
    BrokerResponse(problem="Refused.", delivered=False),
)


def said(status, body=None, **more):
    return BrokerResponse(
        status, body if isinstance(body, bytes) else json.dumps(body or {}).encode(), **more
    )


def call(action, stage="Asking", sent=1):
    return BrokerCall(id="1", action=action, stage=stage, started_at=NOW, sent=sent)


@pytest.mark.parametrize("action", ["Provision", "Bind"])
@pytest.mark.parametrize(
    ("reply", "verdict", "orphan"),
    [
        (said(200), DONE, False),
        (said(201), DONE, False),
        (said(202), GOING, False),
        (said(200, b"<html>"), FAILED, False),
        (said(201, b"<html>"), FAILED, True),
        (said(201, b"[]"), FAILED, True),
        (said(202, {"operation": 7}), FAILED, True),
        (said(202, {"operation": "x" * 10_001}), FAILED, True),
        (said(204), FAILED, True),
        (said(302), FAILED, True),
        (said(500), FAILED, True),
        (SILENCE, FAILED, True),
        (UNSENT, GOING, False),
        (said(400), REFUSED, False),
        (said(401), GOING, False),
        (said(408), GOING, False),
        (said(409), REFUSED, False),
        (said(429), GOING, False),
        (said(422, {"error": "RequiresApp"}), REFUSED, False),
        (said(422, {"error": "ConcurrencyError"}), GOING, False),
    ],
)
def test_only_a_doubtful_answer_to_a_create_is_mitigated(action, reply, verdict, orphan):
    outcome = advance_call(call(action), reply, NOW, CALL_TIMEOUT)
    assert (outcome.state, outcome.orphan) == (verdict, orphan)


@pytest.mark.parametrize(
    ("action", "stage", "reply", "verdict", "orphan"),
    [
        ("Update", "Asking", said(500), GOING, False),
        ("Update", "Asking", said(500, {"instance_usable": False}), FAILED, False),
        ("Update", "Polling", said(200, {"state": "failed"}), FAILED, False),
        ("Deprovision", "Asking", said(410), DONE, False),
        ("Deprovision", "Asking", said(500), GOING, False),
        ("Deprovision", "Asking", said(422), REFUSED, False),
        ("Unbind", "Polling", said(410), DONE, False),
        ("Provision", "Polling", said(410, {"state": "succeeded"}), GOING, False),
        ("Provision", "Polling", said(200, {"state": "pondering"}), GOING, False),
        ("Provision", "Polling", SILENCE, GOING, False),
        ("Provision", "Polling", said(200, {"state": "failed"}), FAILED, True),
        ("Bind", "Polling", said(200, {"state": "succeeded"}), GOING, False),
        ("Bind", "Fetching", said(404), GOING, False),
        ("Bind", "Fetching", said(200, {"credentials": {}}), DONE, False),
    ],
)
def test_later_answers(action, stage, reply, verdict, orphan):
    outcome = advance_call(call(action, stage), reply, NOW, CALL_TIMEOUT)
    assert (outcome.state, outcome.orphan) == (verdict, orphan)


def test_retry_after_is_honoured_up_to_a_day_and_otherwise_pauses_grow():
    def pause(made, reply):
        advance_call(made, reply, NOW, CALL_TIMEOUT)
        return (made.not_before - NOW).total_seconds()

    working = {"state": "in progress"}
    assert pause(call("Provision"), said(202, retry_after_seconds=120)) == 120
    assert pause(call("Bind", "Polling"), said(200, working, retry_after_seconds=45)) == 45
    assert pause(call("Bind"), said(429, retry_after_seconds=10**8)) == 86400
    down = call("Deprovision")
    assert [pause(down, SILENCE) for _ in range(11)] == [1, 2, 4, 8, 16, 32, 64, 128, 256, 300, 300]


def test_work_fails_past_its_plans_limit_but_a_removal_is_asked_for_without_end():
    limit, working = timedelta(minutes=5), said(200, {"state": "in progress"})
    assert advance_call(call("Provision", "Polling"), working, NOW + limit, limit).state is GOING
    late = advance_call(call("Provision", "Polling"), working, NOW + limit * 2, limit)
    assert (late.state, late.orphan) == (FAILED, True)
    unsent = advance_call(call("Provision"), UNSENT, NOW + CALL_TIMEOUT * 2, limit)
    assert (unsent.state, unsent.orphan) == (FAILED, False)
    assert advance_call(call("Deprovision"), UNSENT, NOW + CALL_TIMEOUT * 2, limit).state is GOING


def test_a_request_whose_answer_was_lost_still_counts_after_a_refusal():
    first, second = call("Provision"), call("Provision", sent=2)
    for each in (first, second):
        advance_call(each, said(400), NOW, CALL_TIMEOUT)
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
    made = call(action, stage)
    message = advance_call(made, said(status, body), NOW, CALL_TIMEOUT).message
    assert message.isprintable()
    assert len(message) <= 500
    assert BrokerCall.model_validate(made.to_json()) == made
