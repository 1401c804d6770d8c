"""Deletes a brokered service: first its bindings, then its instance, and then its object.

If deletion was requested by annotation, the broker may refuse and the service stays. Once the
object has a deletion timestamp, the call is retried until the broker agrees.
"""

from chandlery.contract import kinds
from chandlery.contract.kinds import ManagedService, ServiceBinding
from chandlery.contract.kinds.brokered import BrokeredStatus
from chandlery.contract.kinds.common import DeletionPolicy
from chandlery.contract.kinds.service_status import ServiceCondition, ServicePhase
from chandlery.contract.names import Annotation
from chandlery.contract.reasons import Reason
from chandlery.contract.rules.brokers.protocol import BrokerCallResult, BrokerCallState
from chandlery.controller.brokers import access, conditions, credentials
from chandlery.controller.brokers.state_machine import BrokerStateMachine
from chandlery.controller.cache import ObjectKey
from chandlery.controller.context import ControllerContext
from chandlery.controller.events import emit_event, emit_project_deleted_event
from chandlery.controller.namespaces import is_project_deleted


def may_deprovision(context: ControllerContext, service: ManagedService) -> bool:
    """Returns whether the service's bindings and instance may be removed at the broker."""
    if not service.deleting or Annotation.DEPROVISION in service.metadata.annotations:
        return service.terminating
    confirmed = (
        service.annotation(Annotation.CONFIRM_DELETE) == service.name
        and service.spec.deletion_policy is DeletionPolicy.DELETE
    )
    return confirmed or not service.provisioned or is_project_deleted(context, service.namespace)


def reconcile_deletion(machine: BrokerStateMachine) -> None:
    context, service = machine.context, machine.service
    bound = {
        binding.name: binding.status.brokered
        for binding in _list_bindings(context, service)
        if binding.status.brokered and binding.status.brokered.id
    }
    refusal_message = next(filter(None, map(_unbind_refusal_message, bound.values())), "")
    if refusal_message and not service.deleting:
        cancel_deletion(machine, refusal_message)
        return
    reason, message = Reason.DELETING, "Waiting for the broker."
    if not (machine.is_deleting or may_deprovision(context, service)):
        reason = Reason.DELETION_CONFIRMATION_NEEDED
        deletes = service.spec.deletion_policy is DeletionPolicy.DELETE
        message = f"Nothing is removed until {Annotation.CONFIRM_DELETE} is set to {service.name}"
        message += "." if deletes else ", and deletionPolicy to Delete."
    else:
        if not (bound or machine.is_deleting):
            machine.begin_delete(machine.requester())
        calls = [record.call for record in (machine.record, *bound.values()) if record.call]
        for call in sorted(calls, key=conditions.is_retrying):
            reason = Reason.DELETION_BLOCKED if conditions.is_retrying(call) else Reason.DELETING
            message = conditions.progress_message(call)
    service.status.remove_condition(ServiceCondition.DELETION_REFUSED)
    service.set_phase(ServicePhase.DELETING)
    service.set_condition(ServiceCondition.READY, False, reason, message)


def is_deletion_refused(machine: BrokerStateMachine, outcome: BrokerCallResult) -> bool:
    """Returns whether the broker refused a deletion that can be, or just was, cancelled."""
    refused = outcome.state is BrokerCallState.REFUSED or (
        outcome.state is BrokerCallState.FAILED and outcome.document.get("state") == "failed"
    )
    cancellable = not machine.service.deleting
    return (
        refused and outcome.usable and cancellable and machine.is_deleting and machine.record.exists
    )


def cancel_deletion(machine: BrokerStateMachine, message: str) -> None:
    context, service = machine.context, machine.service
    if machine.is_deleting:
        machine.record.call = None
    service.set_condition(ServiceCondition.DELETION_REFUSED, True, Reason.BROKER_REFUSED, message)
    # In this order: after a crash between the two, the broker is only asked again.
    context.store.save_status(service, service.status)
    context.store.remove_annotation(service, Annotation.DEPROVISION)
    event_key = service.metadata.resource_version
    summary = f"The broker refused to delete it: {message}"
    emit_event(context, service, Reason.BROKER_REFUSED, summary, event_key, warning=True)


def finalize(context: ControllerContext, service: ManagedService) -> None:
    store, instance = context.store, service.status.brokered
    if not service.deleting:
        store.delete_if_exists(service.API, service.name, service.namespace, service.uid)
        return
    if instance is None:
        store.remove_finalizer(service)
        return
    for binding in _list_bindings(context, service):
        credentials.clean_up_binding(context, binding)
    if instance.id:
        message = f"The broker {instance.broker} may still have the instance {instance.id}."
        emit_event(context, service, Reason.ABANDONED, message, "", warning=True)
    elif is_project_deleted(context, service.namespace):
        emit_project_deleted_event(context, service)
    store.remove_finalizer(service)
    context.enqueue(kinds.ServiceBroker.API, access.broker_key(service))


def _list_bindings(context: ControllerContext, service: ManagedService) -> list[ServiceBinding]:
    bindings = context.store.list_by_key(ServiceBinding, ObjectKey.for_object(service))
    return [binding for binding in bindings if binding.service_uid == service.uid]


def _unbind_refusal_message(binding: BrokeredStatus) -> str:
    failure = binding.failure
    return failure.message if failure and failure.reason == Reason.DELETION_BLOCKED else ""
