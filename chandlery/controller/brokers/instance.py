"""Reconciles a brokered service: provisions its instance, and updates it after edits."""

from functools import partial

from chandlery.contract import kinds
from chandlery.contract.errors import RefusedError
from chandlery.contract.kinds import ManagedService
from chandlery.contract.kinds.brokered import BrokerAction, BrokerCall, BrokeredInstance
from chandlery.contract.kinds.service_status import ServiceCondition
from chandlery.contract.meta import utc_now
from chandlery.contract.names import Annotation
from chandlery.contract.reasons import Reason
from chandlery.contract.rules.brokers import brokered_services
from chandlery.contract.rules.brokers.broker_catalog import BrokerCatalog, build_entry_ref
from chandlery.contract.rules.brokers.protocol import BrokerCallResult, BrokerCallState
from chandlery.contract.rules.brokers.untrusted_input import parse_http_url
from chandlery.controller.brokers import access, conditions, removal, requests
from chandlery.controller.brokers.state_machine import BrokerStateMachine
from chandlery.controller.context import REQUEUE_IDLE, REQUEUE_SLOW, ControllerContext
from chandlery.controller.reconcilers.placement import (
    ACCEPTED_MESSAGE,
    load_reservation_totals,
    record_refusal,
)

BROKER_PLANE_NAME = "broker"


def reconcile(context: ControllerContext, service: ManagedService) -> float | None:
    if service.status.brokered is None and not service.terminating:
        _place(context, service)
    instance = service.status.brokered
    if brokered_services.is_deprovisioned(service):
        removal.finalize(context, service)
        return None
    if instance is None:
        return REQUEUE_SLOW
    catalog = access.load_broker_catalog(context, service)
    choice = brokered_services.current_choice(service, catalog)
    if choice:
        instance.class_ = build_entry_ref(choice.offering)
        instance.terms.plan = build_entry_ref(choice.plan)
    request = partial(requests.build_instance_request, context, service)
    machine = BrokerStateMachine(context, service, service, instance, choice, request)
    if reply := machine.poll_reply():
        _apply_outcome(machine, instance, *reply)
    if service.terminating:
        removal.reconcile_deletion(machine)
    if not service.terminating:  # The broker may just have refused the deletion.
        _converge(machine, instance, catalog)
        conditions.update_service_status(service, instance)
    delay = machine.save_and_send()
    # Otherwise the next edit would be attributed to this requester.
    if machine.requester() and not service.terminating and _has_accepted_edits(service, instance):
        context.store.remove_annotation(service, Annotation.CHANGED_BY)
    if brokered_services.is_deprovisioned(service):
        return 0
    # Poll: nothing enqueues an unconfirmed deletion when the project is deleted.
    return min(delay, REQUEUE_IDLE) if service.deleting else delay


def _has_accepted_edits(service: ManagedService, instance: BrokeredInstance) -> bool:
    return instance.call is None or instance.generation == service.metadata.generation


def _place(context: ControllerContext, service: ManagedService) -> None:
    status = service.status
    with context.placement_lock:
        try:
            totals = load_reservation_totals(context, service.namespace)
            choice, terms = brokered_services.admit_brokered_service(
                service.spec, access.load_broker_catalog(context, service), totals
            )
        except RefusedError as refused:
            record_refusal(service, refused)
            context.store.save_status(service, status)
            return
        context.store.add_finalizer(service)
        status.data_plane, broker = BROKER_PLANE_NAME, choice.broker
        status.brokered = BrokeredInstance(
            broker=broker.name,
            broker_uid=broker.uid,
            class_=build_entry_ref(choice.offering),
            terms=terms,
        )
        message = f"The broker {broker.name} runs this service."
        service.set_condition(ServiceCondition.PLACED, True, Reason.PLACED, message)
        context.store.save_status(service, status)
    context.enqueue(kinds.ServiceBroker.API, access.broker_key(service))


def _apply_outcome(
    machine: BrokerStateMachine,
    instance: BrokeredInstance,
    call: BrokerCall,
    outcome: BrokerCallResult,
) -> None:
    if removal.is_deletion_refused(machine, outcome):
        removal.cancel_deletion(machine, outcome.message)
        return
    machine.apply_outcome(call, outcome, instance.generation)
    if call.action is BrokerAction.DEPROVISION:
        return
    instance.dashboard_url = (
        parse_http_url(outcome.document.get("dashboard_url")) or instance.dashboard_url
    )
    if outcome.state is BrokerCallState.IN_PROGRESS:
        return
    if outcome.state is BrokerCallState.DONE:
        instance.terms, instance.usable = instance.pending or instance.terms, True
        machine.service.status.applied_generation = instance.generation
    elif instance.exists:
        instance.usable &= outcome.usable
    instance.pending, instance.pending_parameters = None, {}
    context, key = machine.context, access.broker_key(machine.service)
    outdated = outcome.document.get("error") == "MaintenanceInfoConflict"
    # Until its catalog is read again, the broker refuses every order of this plan.
    if outdated and (broker := access.get_broker(context, key)):
        broker.status.next_list_at = utc_now()
        context.store.save_status(broker, broker.status)
    context.enqueue(kinds.ServiceBroker.API, key)


def _converge(
    machine: BrokerStateMachine, instance: BrokeredInstance, catalog: BrokerCatalog
) -> None:
    service, generation = machine.service, machine.service.metadata.generation
    if instance.generation != generation:
        machine.discard_unsent_call()
    if instance.call is None:
        instance.pending, instance.pending_parameters = None, {}
    try:
        if machine.prepare_create():
            instance.terms = brokered_services.configuration_to_provision(service, catalog)
            instance.dashboard_url = None
            machine.begin_create(BrokerAction.PROVISION)
        elif instance.exists and not (instance.call or machine.in_flight or machine.has_failed):
            _update(machine, instance, brokered_services.validate_update(service, catalog))
        else:
            return
    except RefusedError as refused:
        service.set_condition(ServiceCondition.ACCEPTED, False, refused.reason, str(refused))
        return
    instance.generation = service.status.accepted_generation = generation
    service.set_condition(ServiceCondition.ACCEPTED, True, Reason.ACCEPTED, ACCEPTED_MESSAGE)


def _update(
    machine: BrokerStateMachine,
    instance: BrokeredInstance,
    update: brokered_services.BrokeredUpdate,
) -> None:
    instance.failure = None
    if brokered_services.needs_broker_call(update, instance.terms):
        instance.pending, instance.pending_parameters = update.terms, update.parameters
        machine.begin_call(BrokerAction.UPDATE, machine.requester())
    else:
        instance.terms = update.terms
        machine.service.status.applied_generation = machine.service.metadata.generation
