"""Has a broker make each binding's credential, delivers it, and has it revoked again."""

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
    # One that has been let go is gone, though its last version is still here.
    brokered = (
        service
        and context.backend_of(service) is Backend.BROKER
        and not (service.deleting and brokered_services.is_deprovisioned(service))
    )
    for binding in context.store.list_by_key(ServiceBinding, key):
        own = brokered and service and binding.service_uid in (None, service.uid)
        if not own and FINALIZER in binding.metadata.finalizers:
            credentials.clean_up_binding(context, binding)
        if service and brokered:
            try:
                delays.append(_reconcile_binding(context, service, binding))
            except RefusedError as refused:
                binding_delivery.report_not_ready(context, binding, refused)
            except NotFoundError:
                continue
    return min((each for each in delays if each is not None), default=None)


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
    dealing = BrokerStateMachine(context, service, binding, record, choice, request)
    if came := dealing.poll_reply():
        _apply_outcome(dealing, binding, *came)
    if binding.deleting or removal.may_deprovision(context, service):
        return _revoke(dealing, binding)
    if record.exists:
        record.failure = None
    if dealing.prepare_create():
        _check_bindable(dealing, binding)
        dealing.begin_create(BrokerAction.BIND)
    if record.exists and record.call is None:
        _deliver(context, service, binding)
    else:
        binding_delivery.report_not_ready(
            context,
            binding,
            refusal(*conditions.explain_not_created(record, Reason.CREDENTIAL_PENDING)),
        )
    return dealing.save_and_send()


def _not_bindable_error(service: ManagedService) -> RefusedError:
    """Says why a service that is going, or does not exist at its broker, gives no credential."""
    if service.terminating:
        return refusal(Reason.SERVICE_DELETING, "The service is being deleted.")
    if service.status.phase in (ServicePhase.FAILED, ServicePhase.REJECTED):
        message = f"The service could not be made. {service.status_message}"
        return refusal(Reason.CREDENTIAL_UNAVAILABLE, message)
    return refusal(Reason.CREDENTIAL_PENDING, "The service has not been made yet.")


def _apply_outcome(
    dealing: BrokerStateMachine,
    binding: ServiceBinding,
    call: BrokerCall,
    outcome: BrokerCallResult,
) -> None:
    context, service, generation = dealing.context, dealing.service, binding.metadata.generation
    if call.action is BrokerAction.BIND and outcome.state is BrokerCallState.DONE:
        credentials.save(context, binding, outcome.document.get("credentials") or {})
    if refused := removal.is_deletion_refused(dealing, outcome):
        dealing.record.failure = BrokerFailure(
            reason=Reason.DELETION_BLOCKED, message=outcome.message, generation=generation
        )
    # A deleted binding cannot come back, so the broker is asked again.
    if refused and not binding.deleting:
        dealing.record.call = None
    else:
        dealing.apply_outcome(call, outcome, generation)
    if service.terminating:
        context.enqueue(service.API, ObjectKey.for_object(service))


def _check_bindable(dealing: BrokerStateMachine, binding: ServiceBinding) -> None:
    instance = dealing.service.status.brokered
    refuse_if_any(brokered_services.binding_problems(dealing.choice, binding.spec))
    if dealing.service.terminating or not (instance and instance.usable):
        raise refusal(Reason.CREDENTIAL_UNAVAILABLE, "The service takes no new bindings.")
    if instance.call:
        raise refusal(Reason.CREDENTIAL_PENDING, "Waiting for the broker to change the service.")


def _deliver(context: ControllerContext, service: ManagedService, binding: ServiceBinding) -> None:
    instance, found = service.status.brokered, credentials.load(context, binding)
    if instance is None or found is None:
        message = "What the broker gave is missing from the cluster. Make the binding anew."
        raise refusal(Reason.CREDENTIAL_UNAVAILABLE, message)
    binding_delivery.deliver(
        context, binding, service, found[0], instance.class_.external_name, found[1]
    )


def _revoke(dealing: BrokerStateMachine, binding: ServiceBinding) -> float | None:
    """While only its service is going, the Secret stays: the broker may yet refuse that."""
    context, service, record = dealing.context, dealing.service, dealing.record
    objects = record.failure and record.failure.reason == Reason.DELETION_BLOCKED
    if record.id and not (
        dealing.is_deleting or (objects and not (binding.deleting or service.deleting))
    ):
        dealing.begin_delete(dealing.requester() or service.annotation(Annotation.CHANGED_BY))
        if record.id is None:  # No reply will wake a service that waits for this binding.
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
    return dealing.save_and_send()
