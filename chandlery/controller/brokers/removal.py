"""Ends a brokered service: its bindings first, then its instance, and only then its object.

Asked by annotation, the broker may say no and the service lives on. Once Kubernetes has been told
to delete it, there is no way back, and the broker is asked until it agrees.
"""

from contextlib import suppress

from chandlery.adapters.kube.errors import NotFound
from chandlery.contract import kinds
from chandlery.contract.kinds import ManagedService, ServiceBinding
from chandlery.contract.kinds.brokered import AtBroker
from chandlery.contract.kinds.common import DeletionPolicy
from chandlery.contract.kinds.service_status import ServiceCondition, ServicePhase
from chandlery.contract.names import Annotation
from chandlery.contract.reasons import Reason
from chandlery.contract.rules.brokers.protocol import Outcome, Verdict
from chandlery.controller.brokers import access, credentials, report
from chandlery.controller.brokers.dealing import Dealing
from chandlery.controller.cache import Key
from chandlery.controller.context import Context
from chandlery.controller.events import announce, announce_project_deleted
from chandlery.controller.reconcilers.engine_secret import is_project_deleted


def is_due(context: Context, service: ManagedService) -> bool:
    """Whether its bindings and its instance may go."""
    if not service.deleting or Annotation.DEPROVISION in service.metadata.annotations:
        return service.terminating
    confirmed = (
        service.annotation(Annotation.CONFIRM_DELETE) == service.name
        and service.spec.deletion_policy is DeletionPolicy.DELETE
    )
    return confirmed or not service.provisioned or is_project_deleted(context, service.namespace)


def step(dealing: Dealing) -> None:
    context, service = dealing.context, dealing.service
    bound = {
        each.name: each.status.brokered
        for each in _bindings(context, service)
        if each.status.brokered and each.status.brokered.id
    }
    objection = next(filter(None, map(_objection, bound.values())), "")
    if objection and not service.deleting:
        refuse(dealing, objection)
        return
    reason, message = Reason.DELETING, "Waiting for the broker."
    if not (dealing.is_deleting or is_due(context, service)):
        reason = Reason.DELETION_CONFIRMATION_NEEDED
        deletes = service.spec.deletion_policy is DeletionPolicy.DELETE
        message = f"Nothing is removed until {Annotation.CONFIRM_DELETE} is set to {service.name}"
        message += "." if deletes else ", and deletionPolicy to Delete."
    else:
        if not (bound or dealing.is_deleting):
            dealing.begin_delete(dealing.requester())
        calls = [each.call for each in (dealing.record, *bound.values()) if each.call]
        for call in sorted(calls, key=report.is_held_up):
            reason = Reason.DELETION_BLOCKED if report.is_held_up(call) else Reason.DELETING
            message = report.progress(call)
    service.status.remove_condition(ServiceCondition.DELETION_REFUSED)
    service.set_phase(ServicePhase.DELETING)
    service.set_condition(ServiceCondition.READY, False, reason, message)


def takes_as_refusal(dealing: Dealing, outcome: Outcome) -> bool:
    """Whether the broker has said no, to a removal that can be called off, or just has been."""
    said_no = outcome.state is Verdict.REFUSED or (
        outcome.state is Verdict.FAILED and outcome.document.get("state") == "failed"
    )
    free = not dealing.service.deleting
    return said_no and outcome.usable and free and dealing.is_deleting and dealing.record.exists


def refuse(dealing: Dealing, message: str) -> None:
    context, service = dealing.context, dealing.service
    if dealing.is_deleting:
        dealing.record.call = None
    service.set_condition(ServiceCondition.DELETION_REFUSED, True, Reason.BROKER_REFUSED, message)
    # In this order: after a crash between the two, the broker is only asked again.
    context.store.save_status(service, service.status)
    context.store.remove_annotation(service, Annotation.DEPROVISION)
    occasion = service.metadata.resource_version
    told = f"The broker refused to delete it: {message}"
    announce(context, service, Reason.BROKER_REFUSED, told, occasion, warning=True)


def finish(context: Context, service: ManagedService) -> None:
    store, instance = context.store, service.status.brokered
    if not service.deleting:
        with suppress(NotFound):
            store.cluster.delete(service.API, service.name, service.namespace, service.uid)
        return
    if instance is None:
        store.remove_finalizer(service)
        return
    for binding in _bindings(context, service):
        credentials.forget(context, binding)
    if instance.id:
        message = f"The broker {instance.broker} may still have the instance {instance.id}."
        announce(context, service, Reason.ABANDONED, message, "", warning=True)
    elif is_project_deleted(context, service.namespace):
        announce_project_deleted(context, service)
    store.remove_finalizer(service)
    context.enqueue(kinds.ServiceBroker.API, access.key_of_broker(service))


def _bindings(context: Context, service: ManagedService) -> list[ServiceBinding]:
    named = context.store.list_by_key(ServiceBinding, Key(service.namespace, service.name))
    return [each for each in named if each.service_uid == service.uid]


def _objection(binding: AtBroker) -> str:
    failure = binding.failure
    return failure.message if failure and failure.reason == Reason.DELETION_BLOCKED else ""
