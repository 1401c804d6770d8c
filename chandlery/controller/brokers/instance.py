"""Has a broker make a service, and change it as its spec is edited."""

from functools import partial

from chandlery.contract import kinds
from chandlery.contract.errors import Refused
from chandlery.contract.kinds import ManagedService
from chandlery.contract.kinds.brokered import BrokerAction, BrokerCall, BrokeredInstance
from chandlery.contract.kinds.service_status import ServiceCondition
from chandlery.contract.meta import utc_now
from chandlery.contract.names import Annotation
from chandlery.contract.reasons import Reason
from chandlery.contract.rules.brokers import orders
from chandlery.contract.rules.brokers.market import Market, pin
from chandlery.contract.rules.brokers.protocol import Outcome, Verdict
from chandlery.contract.rules.brokers.wire import web_address
from chandlery.controller.brokers import access, removal, report, requests
from chandlery.controller.brokers.dealing import Dealing
from chandlery.controller.cache import Key
from chandlery.controller.context import AT_REST, EVENTUALLY, Context
from chandlery.controller.reconcilers.placement import ALLOWED, bookings_of, record_refusal

PLANE = "broker"


def reconcile(context: Context, key: Key) -> float | None:
    service = context.store.get(ManagedService, key.name, key.namespace)
    if service is None or not service.brokered:
        return None
    if service.status.brokered is None and not service.terminating:
        _place(context, service)
    instance = service.status.brokered
    if orders.is_over(service):
        removal.finish(context, service)
        return None
    if instance is None:
        return EVENTUALLY
    market = access.market_for(context, service)
    choice = orders.current_choice(service, market)
    if choice:
        instance.class_, instance.terms.plan = pin(choice.offering), pin(choice.plan)
    request = partial(requests.for_instance, context, service)
    dealing = Dealing(context, service, service, instance, choice, request)
    if came := dealing.poll_reply():
        _settle(dealing, instance, *came)
    if service.terminating:
        removal.step(dealing)
    if not service.terminating:  # A refusal has just ended that, perhaps.
        _converge(dealing, instance, market)
        report.of_living(service, instance)
    delay = dealing.save_and_send()
    # Or the next edit, by whoever makes it, would be sent as theirs.
    if dealing.requester() and not service.terminating and _has_taken_edits(service, instance):
        context.store.remove_annotation(service, Annotation.CHANGED_BY)
    if orders.is_over(service):
        return 0
    # Nothing tells one that waits for confirmation that its project is being deleted.
    return min(delay, AT_REST) if service.deleting else delay


def _has_taken_edits(service: ManagedService, instance: BrokeredInstance) -> bool:
    return instance.call is None or instance.generation == service.metadata.generation


def _place(context: Context, service: ManagedService) -> None:
    status = service.status
    with context.placement_lock:
        try:
            bookings = bookings_of(context, service.namespace)
            choice, terms = orders.admit(
                service.spec, access.market_for(context, service), bookings
            )
        except Refused as refused:
            record_refusal(service, refused)
            context.store.save_status(service, status)
            return
        context.store.add_finalizer(service)
        status.data_plane, broker = PLANE, choice.broker
        status.brokered = BrokeredInstance(
            broker=broker.name, broker_uid=broker.uid, class_=pin(choice.offering), terms=terms
        )
        message = f"The broker {broker.name} runs it."
        service.set_condition(ServiceCondition.PLACED, True, Reason.PLACED, message)
        context.store.save_status(service, status)
    context.enqueue(kinds.ServiceBroker.API, access.key_of_broker(service))


def _settle(
    dealing: Dealing, instance: BrokeredInstance, call: BrokerCall, outcome: Outcome
) -> None:
    if removal.takes_as_refusal(dealing, outcome):
        removal.refuse(dealing, outcome.message)
        return
    dealing.apply_outcome(call, outcome, instance.generation)
    if call.action is BrokerAction.DEPROVISION:
        return
    instance.dashboard_url = (
        web_address(outcome.document.get("dashboard_url")) or instance.dashboard_url
    )
    if outcome.state is Verdict.IN_PROGRESS:
        return
    if outcome.state is Verdict.DONE:
        instance.terms, instance.usable = instance.pending or instance.terms, True
        dealing.service.status.applied_generation = instance.generation
    elif instance.exists:
        instance.usable &= outcome.usable
    instance.pending, instance.pending_parameters = None, {}
    context, key = dealing.context, access.key_of_broker(dealing.service)
    outdated = outcome.document.get("error") == "MaintenanceInfoConflict"
    # Until its catalog is read again, the broker refuses every order of this plan.
    if outdated and (broker := access.broker_at(context, key)):
        broker.status.next_list_at = utc_now()
        context.store.save_status(broker, broker.status)
    context.enqueue(kinds.ServiceBroker.API, key)


def _converge(dealing: Dealing, instance: BrokeredInstance, market: Market) -> None:
    service, generation = dealing.service, dealing.service.metadata.generation
    if instance.generation != generation:
        dealing.discard_unsent_call()
    if instance.call is None:
        instance.pending, instance.pending_parameters = None, {}
    try:
        if dealing.prepare_create():
            instance.terms = orders.terms_to_make(service, market)
            instance.dashboard_url = None
            dealing.begin_create(BrokerAction.PROVISION)
        elif instance.exists and not (instance.call or dealing.in_flight or dealing.has_failed):
            _update(dealing, instance, orders.review(service, market))
        else:
            return
    except Refused as refused:
        service.set_condition(ServiceCondition.ACCEPTED, False, refused.reason, str(refused))
        return
    instance.generation = service.status.accepted_generation = generation
    service.set_condition(ServiceCondition.ACCEPTED, True, Reason.ACCEPTED, ALLOWED)


def _update(dealing: Dealing, instance: BrokeredInstance, update: orders.Update) -> None:
    instance.failure = None
    if orders.needs_the_broker(update, instance.terms):
        instance.pending, instance.pending_parameters = update.terms, update.parameters
        dealing.begin_call(BrokerAction.UPDATE, dealing.requester())
    else:
        instance.terms = update.terms
        dealing.service.status.applied_generation = dealing.service.metadata.generation
