"""Interprets a broker's responses to the call in progress (Open Service Broker API 2.17)."""

from dataclasses import dataclass, field
from datetime import datetime, timedelta
from enum import Enum, auto
from http import HTTPStatus as Status

from chandlery.contract.kinds.brokered import BrokerAction, BrokerCall, BrokerCallStage
from chandlery.contract.meta import Json
from chandlery.contract.rules.brokers.untrusted_input import parse_json_object
from chandlery.contract.text import sanitize_text

CREATE_ACTIONS = (BrokerAction.PROVISION, BrokerAction.BIND)
DELETE_ACTIONS = (BrokerAction.DEPROVISION, BrokerAction.UNBIND)
CALL_TIMEOUT = timedelta(days=7)
_MAX_OPERATION_LENGTH, _MAX_UNANSWERED_UPDATES = 10_000, 5
_MAX_POLL_SECONDS, _MAX_RETRY_SECONDS, _MAX_RETRY_AFTER_SECONDS = 30, 300, 86400
# These change nothing, and say nothing of the request itself.
_TRANSIENT_STATUS_MESSAGES: dict[int, str] = {
    Status.UNAUTHORIZED: "The broker does not accept its registered credentials.",
    Status.REQUEST_TIMEOUT: "The broker gave up waiting for the request.",
    Status.PRECONDITION_FAILED: "The broker does not speak version 2.17 of the API.",
    Status.TOO_MANY_REQUESTS: "The broker asks for fewer requests.",
}
_MALFORMED_RESPONSE_MESSAGE = "The broker's response is malformed."


@dataclass(frozen=True)
class BrokerResponse:
    status: int = 0
    """The HTTP status, or 0 if there was no response."""
    body: bytes = field(default=b"", repr=False)
    retry_after_seconds: int = 0
    problem: str = ""
    """Why there was no response."""
    delivered: bool = True
    """Whether the broker may have got the request."""

    @property
    def document(self) -> Json | None:
        return parse_json_object(self.body)

    @property
    def error_message(self) -> str:
        """The message for an unsuccessful response."""
        body = self.document or {}
        answer = f"The broker answered {self.status} {sanitize_text(body.get('error'), 80)}".strip()
        fallback = _TRANSIENT_STATUS_MESSAGES.get(self.status, f"{answer}.")
        return self.problem or sanitize_text(body.get("description")) or fallback


class BrokerCallState(Enum):
    IN_PROGRESS = auto()
    DONE = auto()
    REFUSED = auto()
    """The broker refused the call, and changed nothing."""
    FAILED = auto()


@dataclass(frozen=True)
class BrokerCallResult:
    state: BrokerCallState
    message: str = ""
    document: Json = field(default_factory=dict, repr=False)
    orphan: bool = False
    """Whether orphan mitigation must remove something that may be left at the broker."""
    retryable: bool = False
    """Whether another attempt may succeed."""

    @property
    def usable(self) -> bool:
        return self.document.get("instance_usable") is not False


def advance_call(
    call: BrokerCall, reply: BrokerResponse, now: datetime, limit: timedelta
) -> BrokerCallResult:
    """Updates `call` from a response. `limit` is how long accepted work may take."""
    call.tries += 1
    stage = call.stage
    handle = {
        BrokerCallStage.ASKING: _handle_request_response,
        BrokerCallStage.POLLING: _handle_poll_response,
        BrokerCallStage.FETCHING: _handle_fetch_response,
    }[stage]
    outcome = handle(call, reply)
    if outcome.state is not BrokerCallState.IN_PROGRESS:
        return outcome
    if call.stage is not stage:
        call.started_at = now
    asking = call.stage is BrokerCallStage.ASKING
    # A removal is asked for until it works, or a provider abandons it.
    if now - call.started_at > (CALL_TIMEOUT if asking else limit) and not (
        asking and call.action in DELETE_ACTIONS
    ):
        message = f"The broker did not finish in time. {outcome.message}".strip()
        orphan = call.action in CREATE_ACTIONS and call.may_have_side_effects
        return BrokerCallResult(BrokerCallState.FAILED, message, orphan=orphan)
    pause = reply.retry_after_seconds or (0 if call.stage is not stage else _backoff_seconds(call))
    call.message = outcome.message
    call.not_before = now + timedelta(seconds=min(pause, _MAX_RETRY_AFTER_SECONDS))
    return outcome


def schedule_retry(call: BrokerCall, message: str, now: datetime) -> None:
    """Restarts a failed removal after a backoff, since it must succeed eventually."""
    call.stage, call.operation, call.message = BrokerCallStage.ASKING, None, message
    call.not_before = now + timedelta(seconds=_backoff_seconds(call))


def _backoff_seconds(call: BrokerCall) -> float:
    steps = min(call.tries - 1, 20)
    if call.stage is BrokerCallStage.POLLING:
        return min(1.4**steps / 1.4, _MAX_POLL_SECONDS)
    return min(2.0**steps, _MAX_RETRY_SECONDS)


def _handle_request_response(call: BrokerCall, reply: BrokerResponse) -> BrokerCallResult:
    status, body = reply.status, reply.document
    if call.action in DELETE_ACTIONS and status == Status.GONE:
        return BrokerCallResult(BrokerCallState.DONE)
    if not reply.delivered or 400 <= status < 500:
        call.sent -= 1
        busy = (body or {}).get("error") == "ConcurrencyError"
        if busy or not reply.delivered or status in _TRANSIENT_STATUS_MESSAGES:
            return BrokerCallResult(BrokerCallState.IN_PROGRESS, reply.error_message)
        return BrokerCallResult(BrokerCallState.REFUSED, reply.error_message, body or {})
    accepted = status == Status.ACCEPTED
    if accepted and body is not None and _is_valid_operation(body.get("operation")):
        call.stage, call.operation = BrokerCallStage.POLLING, body.get("operation") or None
        return BrokerCallResult(BrokerCallState.IN_PROGRESS, document=body)
    if call.action not in CREATE_ACTIONS:
        if status == Status.OK:
            return BrokerCallResult(BrokerCallState.DONE, document=body or {})
        lost = call.action is BrokerAction.UPDATE and call.sent >= _MAX_UNANSWERED_UPDATES
        unusable = (body or {}).get("instance_usable") is False
        state = BrokerCallState.FAILED if lost or unusable else BrokerCallState.IN_PROGRESS
        return BrokerCallResult(state, _unexpected_response_message(reply), body or {})
    if status in (Status.OK, Status.CREATED) and body is not None and _has_valid_credentials(body):
        return BrokerCallResult(BrokerCallState.DONE, document=body)
    # A 200 says that it was there before this request.
    orphan, message = status != Status.OK, _unexpected_response_message(reply)
    return BrokerCallResult(BrokerCallState.FAILED, message, orphan=orphan, retryable=orphan)


def _handle_poll_response(call: BrokerCall, reply: BrokerResponse) -> BrokerCallResult:
    if call.action in DELETE_ACTIONS and reply.status == Status.GONE:
        return BrokerCallResult(BrokerCallState.DONE)
    body = (reply.document or {}) if reply.status == Status.OK else {}
    state, description = body.get("state"), sanitize_text(body.get("description"))
    if state == "failed":
        message = description or "The broker says that it failed."
        orphan = call.action in CREATE_ACTIONS
        return BrokerCallResult(BrokerCallState.FAILED, message, body, orphan=orphan)
    if state == "succeeded" and call.action is not BrokerAction.BIND:
        return BrokerCallResult(BrokerCallState.DONE)
    if state == "succeeded":
        call.stage = BrokerCallStage.FETCHING
    elif state != "in progress":
        description = _unexpected_response_message(reply)
    return BrokerCallResult(BrokerCallState.IN_PROGRESS, description)


def _handle_fetch_response(call: BrokerCall, reply: BrokerResponse) -> BrokerCallResult:
    body = reply.document
    if reply.status == Status.OK and body is not None and _has_valid_credentials(body):
        return BrokerCallResult(BrokerCallState.DONE, document=body)
    return BrokerCallResult(BrokerCallState.IN_PROGRESS, _unexpected_response_message(reply))


def _unexpected_response_message(reply: BrokerResponse) -> str:
    return _MALFORMED_RESPONSE_MESSAGE if 200 <= reply.status < 300 else reply.error_message


def _is_valid_operation(name: object) -> bool:
    return name is None or (
        isinstance(name, str) and len(name) <= _MAX_OPERATION_LENGTH and "\0" not in name
    )


def _has_valid_credentials(body: Json) -> bool:
    return isinstance(body.get("credentials"), dict | None)
