"""Reconciles brokered bindings: binds at the broker, delivers the credentials, and unbinds."""

from functools import partial

from chandlery.adapters.kube.errors import NotFoundError
from chandlery.contract.errors import RefusedError, refusal, refuse_if_any
from chandlery.contract.kinds import ManagedService, ServiceBinding
from chandlery.contract.kinds.brokered import (
    BrokerAction,
    BrokerCall,
    BrokeredStatus,
    BrokerFailure,
)
from chandlery.contract.kinds.service_status import ServicePhase
from chandlery.contract.names import FINALIZER, Annotation
from chandlery.contract.reasons import Reason
from chandlery.contract.rules.brokers import brokered_services
from chandlery.contract.rules.brokers.protocol import BrokerCallResult, BrokerCallState
from chandlery.controller.brokers import access, conditions, credentials, removal, requests
from chandlery.controller.brokers.state_machine import BrokerStateMachine
from chandlery.controller.cache import ObjectKey
from chandlery.controller.context import Backend, ControllerContext
from chandlery.controller.reconcilers import binding_delivery
from chandlery.controller.reconcilers.binding import attach_to_service


def reconcile(context: ControllerContext, key: ObjectKey) -> float | None:
    service, delays = context.store.get_service(key), []
    # A finalized service counts as gone, though the cache still has its last version.
    brokered = (
        service
        and context.backend_of(service) is Backend.BROKER
        and not (service.deleting and brokered_services.is_deprovisioned(service))
    )
    for binding in context.store.list_by_key(ServiceBinding, key):
        attached = brokered and service and binding.service_uid in (None, service.uid)
        if not attached and FINALIZER in binding.metadata.finalizers:
            credentials.clean_up_binding(context, binding)
        if service and brokered:
            try:
                delays.append(_reconcile_binding(context, service, binding))
            except RefusedError as refused:
                binding_delivery.report_not_ready(context, binding, refused)
            except NotFoundError:
                continue
    return min((delay for delay in delays if delay is not None), default=None)


def _reconcile_binding(
    context: ControllerContext, service: ManagedService, binding: ServiceBinding
) -> float | None:
    if binding.deleting and binding.status.brokered is None:
        context.store.remove_finalizer(binding)
        return None
    if binding.status.brokered is None:
        attach_to_service(binding, service)
        if not service.provisioned or service.terminating:
            raise _not_bindable_error(service)
        context.store.add_finalizer(binding)
        binding.status.brokered = BrokeredStatus()
    record = binding.status.brokered
    choice = brokered_services.current_choice(service, access.load_broker_catalog(context, service))
    request = partial(requests.build_binding_request, context, service, binding)
    machine = BrokerStateMachine(context, service, binding, record, choice, request)
    if reply := machine.poll_reply():
        _apply_outcome(machine, binding, *reply)
    if binding.deleting or removal.may_deprovision(context, service):
        return _revoke(machine, binding)
    if record.exists:
        record.failure = None
    if machine.prepare_create():
        _check_bindable(machine, binding)
        machine.begin_create(BrokerAction.BIND)
    if record.exists and record.call is None:
        _deliver(context, service, binding)
    else:
        reason, message = conditions.explain_not_created(record, Reason.CREDENTIAL_PENDING)
        binding_delivery.report_not_ready(context, binding, refusal(reason, message))
    return machine.save_and_send()


def _not_bindable_error(service: ManagedService) -> RefusedError:
    """Explains why a service that is terminating or not provisioned has no credentials."""
    if service.terminating:
        return refusal(Reason.SERVICE_DELETING, "The service is being deleted.")
    if service.status.phase in (ServicePhase.FAILED, ServicePhase.REJECTED):
        message = f"The service could not be made. {service.status_message}"
        return refusal(Reason.CREDENTIAL_UNAVAILABLE, message)
    return refusal(Reason.CREDENTIAL_PENDING, "The service has not been made yet.")


def _apply_outcome(
    machine: BrokerStateMachine,
    binding: ServiceBinding,
    call: BrokerCall,
    outcome: BrokerCallResult,
) -> None:
    context, service, generation = machine.context, machine.service, binding.metadata.generation
    if call.action is BrokerAction.BIND and outcome.state is BrokerCallState.DONE:
        credentials.save(context, binding, outcome.document.get("credentials") or {})
    if refused := removal.is_deletion_refused(machine, outcome):
        machine.record.failure = BrokerFailure(
            reason=Reason.DELETION_BLOCKED, message=outcome.message, generation=generation
        )
    # A deleted binding cannot come back, so the broker is asked again.
    if refused and not binding.deleting:
        machine.record.call = None
    else:
        machine.apply_outcome(call, outcome, generation)
    if service.terminating:
        context.enqueue(service.API, ObjectKey.for_object(service))


def _check_bindable(machine: BrokerStateMachine, binding: ServiceBinding) -> None:
    instance = machine.service.status.brokered
    refuse_if_any(brokered_services.binding_problems(machine.choice, binding.spec))
    if machine.service.terminating or not (instance and instance.usable):
        raise refusal(Reason.CREDENTIAL_UNAVAILABLE, "The service takes no new bindings.")
    if instance.call:
        raise refusal(Reason.CREDENTIAL_PENDING, "Waiting for the broker to change the service.")


def _deliver(context: ControllerContext, service: ManagedService, binding: ServiceBinding) -> None:
    instance, saved = service.status.brokered, credentials.load(context, binding)
    if instance is None or saved is None:
        message = "What the broker gave is missing from the cluster. Make the binding anew."
        raise refusal(Reason.CREDENTIAL_UNAVAILABLE, message)
    binding_delivery.deliver(
        context, binding, service, saved[0], instance.class_.external_name, saved[1]
    )


def _revoke(machine: BrokerStateMachine, binding: ServiceBinding) -> float | None:
    """Unbinds. If only the service is being deleted, the Secret stays: the broker may refuse."""
    context, service, record = machine.context, machine.service, machine.record
    blocked = record.failure and record.failure.reason == Reason.DELETION_BLOCKED
    if record.id and not (
        machine.is_deleting or (blocked and not (binding.deleting or service.deleting))
    ):
        machine.begin_delete(machine.requester() or service.annotation(Annotation.CHANGED_BY))
        if not record.id:  # No reply will enqueue a service that waits for this binding.
            context.enqueue(service.API, ObjectKey.for_object(service))
    if binding.deleting and record.id is None:
        credentials.clean_up_binding(context, binding)
        return None
    if binding.deleting:
        binding_delivery.withdraw(context, binding)
    message = (
        conditions.progress_message(record.call) if record.call else "The service is being deleted."
    )
    reason = Reason.CREDENTIAL_PENDING if binding.deleting else Reason.SERVICE_DELETING
    binding_delivery.report_not_ready(context, binding, refusal(reason, message))
    return machine.save_and_send()
