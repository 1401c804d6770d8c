"""Tracks the broker call in progress for one instance or binding, and records its outcome.

A call is saved in status before it is sent, and is idempotent, so a crash loses nothing.
"""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import partial
from uuid import uuid4

from chandlery.adapters.open_service_broker import BrokerRequest
from chandlery.contract.errors import RefusedError, refusal
from chandlery.contract.kinds import ManagedService, ServiceBinding
from chandlery.contract.kinds.brokered import (
    BrokerAction,
    BrokerCall,
    BrokerCallStage,
    BrokeredStatus,
    BrokerFailure,
)
from chandlery.contract.names import Annotation
from chandlery.contract.reasons import Reason
from chandlery.contract.rules.brokers import protocol
from chandlery.contract.rules.brokers.broker_catalog import BrokerPlanChoice
from chandlery.contract.rules.brokers.protocol import (
    BrokerCallResult,
    BrokerCallState,
    BrokerResponse,
)
from chandlery.controller.brokers import access
from chandlery.controller.cache import ObjectKey
from chandlery.controller.context import REQUEUE_IDLE, REQUEUE_SLOW, ControllerContext

_MAX_ATTEMPTS = 3


@dataclass
class BrokerStateMachine:
    context: ControllerContext
    service: ManagedService
    subject: ManagedService | ServiceBinding
    record: BrokeredStatus
    choice: BrokerPlanChoice | None
    build_request: Callable[[BrokerCall], BrokerRequest]
    in_flight: bool = False
    """Whether a request has been sent and not answered. No other may replace it meanwhile."""

    @property
    def _delete_action(self) -> BrokerAction:
        return BrokerAction.DEPROVISION if self.subject is self.service else BrokerAction.UNBIND

    @property
    def is_deleting(self) -> bool:
        return self.record.call is not None and self.record.call.action is self._delete_action

    @property
    def has_failed(self) -> bool:
        """Whether this generation of the spec has failed and will not be retried."""
        failure, generation = self.record.failure, self.subject.metadata.generation
        return failure is not None and failure.generation == generation and not failure.again

    def poll_reply(self) -> tuple[BrokerCall, BrokerCallResult] | None:
        """Takes in the broker's reply, if any. `apply_outcome` then records what it means."""
        call, calls = self.record.call, self.context.broker_calls
        self.in_flight, reply = calls.poll(self.subject.uid, call and (call.id, call.tries))
        if call is None:
            calls.discard_result(self.subject.uid)
        if call is None or reply is None:
            return None
        seconds = self.choice.plan.spec.maximum_polling_seconds if self.choice else None
        limit = timedelta(seconds=seconds) if seconds else protocol.CALL_TIMEOUT
        return call, protocol.advance_call(call, reply, datetime.now(UTC), limit)

    def apply_outcome(self, call: BrokerCall, outcome: BrokerCallResult, generation: int) -> None:
        record = self.record
        if outcome.state is BrokerCallState.IN_PROGRESS:
            return
        if self.is_deleting and outcome.state is not BrokerCallState.DONE:
            protocol.schedule_retry(call, outcome.message, datetime.now(UTC))
            return
        record.call = None
        if call.action is self._delete_action:
            record.id, record.exists = None, False
        elif outcome.state is BrokerCallState.DONE:
            record.exists, record.failure, record.attempts = True, None, 0
        else:
            refused = outcome.state is BrokerCallState.REFUSED
            record.failure = BrokerFailure(
                reason=Reason.BROKER_REFUSED if refused else Reason.BROKER_FAILED,
                message=outcome.message,
                generation=generation,
                again=outcome.retryable and record.attempts < _MAX_ATTEMPTS,
            )
            if outcome.orphan:
                self.begin_call(self._delete_action, call.requested_by)
            elif not (record.exists or call.may_have_side_effects):
                record.id = None

    def prepare_create(self) -> bool:
        """Returns whether a create attempt is due. First deletes what an earlier one left."""
        if self.in_flight or self.record.call or self.record.exists or self.has_failed:
            return False
        if self.record.id:
            self.begin_call(self._delete_action, self.requester())
        return self.record.id is None

    def begin_create(self, action: BrokerAction) -> None:
        record = self.record
        record.attempts = record.attempts + 1 if record.failure and record.failure.again else 1
        record.id, record.failure = str(uuid4()), None
        self.begin_call(
            action, self.requester() or self.subject.annotation(Annotation.REQUESTED_BY)
        )

    def discard_unsent_call(self) -> None:
        """Forgets a call that the broker has never acted on."""
        call = self.record.call
        if call and not (self.in_flight or call.may_have_side_effects or self.is_deleting):
            self.record.call = None
            if not self.record.exists:
                self.record.id = None

    def begin_delete(self, requester: str | None) -> None:
        """Starts a delete call. It replaces a create in progress, but waits for an update."""
        self.discard_unsent_call()
        call = self.record.call
        can_start = call is None or call.action in protocol.CREATE_ACTIONS
        if self.record.id and can_start and not self.in_flight:
            self.begin_call(self._delete_action, requester)

    def begin_call(self, action: BrokerAction, requester: str | None) -> None:
        self.record.call = BrokerCall(
            id=uuid4().hex,
            action=action,
            started_at=datetime.now(UTC),
            requested_by=requester or None,
        )

    def requester(self) -> str:
        return self.subject.annotation(Annotation.CHANGED_BY)

    def save_and_send(self) -> float:
        """Saves the status, and sends the next request if due. Returns the requeue delay."""
        call, save = self.record.call, self.context.store.save_status
        due = call and (call.not_before or call.started_at)
        wait = (due - datetime.now(UTC)).total_seconds() if due else REQUEUE_SLOW
        if call is None or self.in_flight or wait > 0:
            save(self.subject, self.subject.status)
            return REQUEUE_IDLE if self.in_flight else min(wait, REQUEUE_SLOW)
        send = self._build_sender(call)
        if call.stage is BrokerCallStage.ASKING:
            call.sent += 1
        save(self.subject, self.subject.status)
        assert self.service.status.brokered is not None
        key = ObjectKey.for_object(self.service)
        self.context.broker_calls.start(
            self.service.status.brokered.broker_uid,
            self.subject.uid,
            (call.id, call.tries),
            send,
            partial(self.context.enqueue, ManagedService.API, key),
        )
        return REQUEUE_IDLE

    def _build_sender(self, call: BrokerCall) -> Callable[[], BrokerResponse]:
        instance = self.service.status.brokered
        broker = access.get_broker(self.context, access.broker_key(self.service))
        try:
            if broker is None or instance is None or broker.uid != instance.broker_uid:
                raise refusal(Reason.BROKER_UNAVAILABLE, "The broker is no longer registered.")
            return partial(
                access.build_broker_client(self.context, broker).send, self.build_request(call)
            )
        except RefusedError as refused:
            return partial(BrokerResponse, problem=str(refused), delivered=False)
