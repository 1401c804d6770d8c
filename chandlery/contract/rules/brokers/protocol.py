"""What each answer of a broker means for the call under way (Open Service Broker API 2.17)."""

from dataclasses import dataclass, field
from datetime import datetime, timedelta
from enum import Enum, auto
from http import HTTPStatus as Status

from chandlery.contract.kinds.brokered import BrokerAction, BrokerCall, Stage
from chandlery.contract.meta import Json
from chandlery.contract.rules.brokers.wire import json_object
from chandlery.contract.words import words

CREATES = (BrokerAction.PROVISION, BrokerAction.BIND)
REMOVES = (BrokerAction.DEPROVISION, BrokerAction.UNBIND)
PATIENCE = timedelta(days=7)
_MOST_OPERATION_LENGTH, _MOST_UNANSWERED_UPDATES = 10_000, 5
_LONGEST_POLL, _LONGEST_RETRY, _LONGEST_RETRY_AFTER = 30, 300, 86400
# These change nothing, and say nothing of the request itself.
_PASSING = {
    Status.UNAUTHORIZED: "The broker does not accept its registered credentials.",
    Status.REQUEST_TIMEOUT: "The broker gave up waiting for the request.",
    Status.PRECONDITION_FAILED: "The broker does not speak version 2.17 of the API.",
    Status.TOO_MANY_REQUESTS: "The broker asks for fewer requests.",
}
_NONSENSE = "The broker's answer makes no sense."


@dataclass(frozen=True)
class Reply:
    status: int = 0
    """0 if there was no answer."""
    body: bytes = field(default=b"", repr=False)
    retry_after_seconds: int = 0
    problem: str = ""
    """Why there was none."""
    delivered: bool = True
    """Whether the broker may have got the request."""

    @property
    def document(self) -> Json | None:
        return json_object(self.body)

    @property
    def error_message(self) -> str:
        """Of a reply that is no success."""
        said = self.document or {}
        return (
            self.problem
            or words(said.get("description"))
            or (_PASSING[Status(self.status)] if self.status in _PASSING else "")
            or f"The broker answered {self.status} {words(said.get('error'), 80)}".strip() + "."
        )


class Verdict(Enum):
    IN_PROGRESS = auto()
    DONE = auto()
    REFUSED = auto()
    """Nothing has changed."""
    FAILED = auto()


@dataclass(frozen=True)
class Outcome:
    state: Verdict
    message: str = ""
    document: Json = field(default_factory=dict, repr=False)
    orphan: bool = False
    """Something may be left at the broker, and must be removed."""
    retryable: bool = False
    """Another attempt may well work."""

    @property
    def usable(self) -> bool:
        return self.document.get("instance_usable") is not False


def advance(call: BrokerCall, reply: Reply, now: datetime, limit: timedelta) -> Outcome:
    """Moves `call` on. `limit` is how long accepted work may take."""
    call.tries += 1
    stage = call.stage
    read = {Stage.ASKING: _asked, Stage.POLLING: _polled, Stage.FETCHING: _fetched}[stage]
    outcome = read(call, reply)
    if outcome.state is not Verdict.IN_PROGRESS:
        return outcome
    if call.stage is not stage:
        call.started_at = now
    asking = call.stage is Stage.ASKING
    # A removal is asked for until it works, or a provider abandons it.
    if now - call.started_at > (PATIENCE if asking else limit) and not (
        asking and call.action in REMOVES
    ):
        message = f"The broker did not finish in time. {outcome.message}".strip()
        return Outcome(
            Verdict.FAILED, message, orphan=call.action in CREATES and call.may_have_side_effects
        )
    pause = reply.retry_after_seconds or (0 if call.stage is not stage else _pause(call))
    call.message = outcome.message
    call.not_before = now + timedelta(seconds=min(pause, _LONGEST_RETRY_AFTER))
    return outcome


def ask_again(call: BrokerCall, message: str, now: datetime) -> None:
    """For a removal that must work in the end."""
    call.stage, call.operation, call.message = Stage.ASKING, None, message
    call.not_before = now + timedelta(seconds=_pause(call))


def _pause(call: BrokerCall) -> float:
    steps = min(call.tries - 1, 20)
    if call.stage is Stage.POLLING:
        return min(1.4**steps / 1.4, _LONGEST_POLL)
    return min(2.0**steps, _LONGEST_RETRY)


def _asked(call: BrokerCall, reply: Reply) -> Outcome:
    status, said = reply.status, reply.document
    if call.action in REMOVES and status == Status.GONE:
        return Outcome(Verdict.DONE)
    if not reply.delivered or 400 <= status < 500:
        call.sent -= 1
        busy = (said or {}).get("error") == "ConcurrencyError"
        if busy or not reply.delivered or status in _PASSING:
            return Outcome(Verdict.IN_PROGRESS, reply.error_message)
        return Outcome(Verdict.REFUSED, reply.error_message, said or {})
    if status == Status.ACCEPTED and said is not None and _is_operation(said.get("operation")):
        call.stage, call.operation = Stage.POLLING, said.get("operation") or None
        return Outcome(Verdict.IN_PROGRESS, document=said)
    if call.action not in CREATES:
        if status == Status.OK:
            return Outcome(Verdict.DONE, document=said or {})
        lost = call.action is BrokerAction.UPDATE and call.sent >= _MOST_UNANSWERED_UPDATES
        unusable = (said or {}).get("instance_usable") is False
        verdict = Verdict.FAILED if lost or unusable else Verdict.IN_PROGRESS
        return Outcome(verdict, _unexpected(reply), said or {})
    if status in (Status.OK, Status.CREATED) and said is not None and _has_sound_credentials(said):
        return Outcome(Verdict.DONE, document=said)
    # A 200 says that it was there before this request.
    orphan = status != Status.OK
    return Outcome(Verdict.FAILED, _unexpected(reply), orphan=orphan, retryable=orphan)


def _polled(call: BrokerCall, reply: Reply) -> Outcome:
    if call.action in REMOVES and reply.status == Status.GONE:
        return Outcome(Verdict.DONE)
    said = (reply.document or {}) if reply.status == Status.OK else {}
    state, told = said.get("state"), words(said.get("description"))
    if state == "failed":
        message = told or "The broker says that it failed."
        return Outcome(Verdict.FAILED, message, said, orphan=call.action in CREATES)
    if state == "succeeded" and call.action is not BrokerAction.BIND:
        return Outcome(Verdict.DONE)
    if state == "succeeded":
        call.stage = Stage.FETCHING
    return Outcome(
        Verdict.IN_PROGRESS, told if state in ("succeeded", "in progress") else _unexpected(reply)
    )


def _fetched(call: BrokerCall, reply: Reply) -> Outcome:
    said = reply.document
    if reply.status == Status.OK and said is not None and _has_sound_credentials(said):
        return Outcome(Verdict.DONE, document=said)
    return Outcome(Verdict.IN_PROGRESS, _unexpected(reply))


def _unexpected(reply: Reply) -> str:
    return _NONSENSE if 200 <= reply.status < 300 else reply.error_message


def _is_operation(name: object) -> bool:
    return name is None or (
        isinstance(name, str) and len(name) <= _MOST_OPERATION_LENGTH and "\0" not in name
    )


def _has_sound_credentials(said: Json) -> bool:
    return isinstance(said.get("credentials"), dict | None)
