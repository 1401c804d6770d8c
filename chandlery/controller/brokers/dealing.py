"""One instance or binding at its broker: the call that is under way, and what comes of it.

A call is recorded in status before it is sent, and can be sent again, so a crash loses nothing.
"""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import partial
from uuid import uuid4

from chandlery.adapters.open_service_broker import Request
from chandlery.contract.errors import Refused, refusal
from chandlery.contract.kinds import ManagedService, ServiceBinding
from chandlery.contract.kinds.brokered import (
    AtBroker,
    BrokerAction,
    BrokerCall,
    BrokerFailure,
    Stage,
)
from chandlery.contract.names import Annotation
from chandlery.contract.reasons import Reason
from chandlery.contract.rules.brokers import protocol
from chandlery.contract.rules.brokers.market import Choice
from chandlery.contract.rules.brokers.protocol import Outcome, Reply, Verdict
from chandlery.controller.brokers import access
from chandlery.controller.cache import Key
from chandlery.controller.context import AT_REST, EVENTUALLY, Context

_MOST_ATTEMPTS = 3


@dataclass
class Dealing:
    context: Context
    service: ManagedService
    subject: ManagedService | ServiceBinding
    record: AtBroker
    choice: Choice | None
    request: Callable[[BrokerCall], Request]
    busy: bool = False
    """Whether a request is on its way, and so no other may take its place."""

    @property
    def _removal(self) -> BrokerAction:
        return BrokerAction.DEPROVISION if self.subject is self.service else BrokerAction.UNBIND

    @property
    def removing(self) -> bool:
        return self.record.call is not None and self.record.call.action is self._removal

    @property
    def failed(self) -> bool:
        """For this spec, and for good."""
        failure, generation = self.record.failure, self.subject.metadata.generation
        return failure is not None and failure.generation == generation and not failure.again

    def collect(self) -> tuple[BrokerCall, Outcome] | None:
        """Takes in the broker's reply, if one has come. `settle` then records what it means."""
        call, calls = self.record.call, self.context.calls
        self.busy, reply = calls.look(self.subject.uid, call and (call.id, call.tries))
        if call is None:
            calls.forget(self.subject.uid)
        if call is None or reply is None:
            return None
        seconds = self.choice.plan.spec.maximum_polling_seconds if self.choice else None
        limit = timedelta(seconds=seconds) if seconds else protocol.PATIENCE
        return call, protocol.advance(call, reply, datetime.now(UTC), limit)

    def settle(self, call: BrokerCall, outcome: Outcome, generation: int) -> None:
        record = self.record
        if outcome.verdict is Verdict.GOING:
            return
        if self.removing and outcome.verdict is not Verdict.DONE:
            protocol.ask_again(call, outcome.message, datetime.now(UTC))
            return
        record.call = None
        if call.action is self._removal:
            record.id, record.exists = None, False
        elif outcome.verdict is Verdict.DONE:
            record.exists, record.failure, record.attempts = True, None, 0
        else:
            refused = outcome.verdict is Verdict.REFUSED
            record.failure = BrokerFailure(
                reason=Reason.BROKER_REFUSED if refused else Reason.BROKER_FAILED,
                message=outcome.message,
                generation=generation,
                again=outcome.passing and record.attempts < _MOST_ATTEMPTS,
            )
            if outcome.orphan:
                self.begin(self._removal, call.requested_by)
            elif not (record.exists or call.touched):
                record.id = None

    def may_make(self) -> bool:
        """Whether an attempt is due. What an earlier one may have left is removed first."""
        if self.busy or self.record.call or self.record.exists or self.failed:
            return False
        if self.record.id:
            self.begin(self._removal, self.requester())
        return self.record.id is None

    def make(self, action: BrokerAction) -> None:
        record = self.record
        record.attempts = record.attempts + 1 if record.failure and record.failure.again else 1
        record.id, record.failure = str(uuid4()), None
        self.begin(action, self.requester() or self.subject.annotation(Annotation.REQUESTED_BY))

    def drop_unsent(self) -> None:
        """Forgets a call that the broker has never acted on."""
        call = self.record.call
        if call and not (self.busy or call.touched or self.removing):
            self.record.call = None
            if not self.record.exists:
                self.record.id = None

    def remove(self, who: str | None) -> None:
        """An accepted removal cancels the making of it. An update is waited for."""
        self.drop_unsent()
        call = self.record.call
        free = call is None or call.action in protocol.CREATES
        if self.record.id and free and not self.busy:
            self.begin(self._removal, who)

    def begin(self, action: BrokerAction, who: str | None) -> None:
        self.record.call = BrokerCall(
            id=uuid4().hex, action=action, started_at=datetime.now(UTC), requested_by=who or None
        )

    def requester(self) -> str:
        return self.subject.annotation(Annotation.CHANGED_BY)

    def send(self) -> float:
        """Saves the status, and starts the next request if one is due. Says when to look again."""
        call, save = self.record.call, self.context.store.save_status
        due = call and (call.not_before or call.started_at)
        wait = (due - datetime.now(UTC)).total_seconds() if due else EVENTUALLY
        if call is None or self.busy or wait > 0:
            save(self.subject, self.subject.status)
            return AT_REST if self.busy else min(wait, EVENTUALLY)
        work = self._work(call)
        if call.stage is Stage.ASKING:
            call.sent += 1
        save(self.subject, self.subject.status)
        assert self.service.status.brokered is not None
        key = Key(self.service.namespace, self.service.name)
        self.context.calls.start(
            self.service.status.brokered.broker_uid,
            self.subject.uid,
            (call.id, call.tries),
            work,
            partial(self.context.wake, ManagedService.API, key),
        )
        return AT_REST

    def _work(self, call: BrokerCall) -> Callable[[], Reply]:
        instance = self.service.status.brokered
        broker = access.broker_at(self.context, access.key_of_broker(self.service))
        try:
            if broker is None or instance is None or broker.uid != instance.broker_uid:
                raise refusal(Reason.BROKER_UNAVAILABLE, "Its broker is no longer registered.")
            return partial(access.endpoint_of(self.context, broker).send, self.request(call))
        except Refused as refused:
            return partial(Reply, problem=str(refused), delivered=False)
