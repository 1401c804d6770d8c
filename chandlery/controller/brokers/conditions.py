"""Derives a brokered service's phase and conditions from its calls to the broker."""

from datetime import timedelta

from chandlery.contract.kinds import ManagedService
from chandlery.contract.kinds.brokered import (
    BrokerAction,
    BrokerCall,
    BrokerCallStage,
    BrokeredInstance,
    BrokeredStatus,
)
from chandlery.contract.kinds.service_status import ServiceCondition, ServicePhase
from chandlery.contract.meta import utc_now
from chandlery.contract.reasons import Reason

_REFUSAL_CONDITION_TTL = timedelta(days=1)
_ACTION_LABELS = {
    BrokerAction.PROVISION: "creating the service",
    BrokerAction.UPDATE: "changing the service",
    BrokerAction.DEPROVISION: "removing the service",
    BrokerAction.BIND: "making the credential",
    BrokerAction.UNBIND: "revoking the credential",
}


def progress_message(call: BrokerCall) -> str:
    if is_retrying(call):
        return f"{call.message} Trying again."
    return f"The broker is {_ACTION_LABELS[call.action]}. {call.message}".strip()


def is_retrying(call: BrokerCall) -> bool:
    return call.stage is BrokerCallStage.ASKING and bool(call.message)


def explain_not_created(record: BrokeredStatus, default_reason: Reason) -> tuple[str, str]:
    """Returns the reason and message for an instance or binding that does not exist yet."""
    call, failure = record.call, record.failure
    if failure and call:
        cleaning = f"Removing what that may have left. {call.message}".strip()
        return Reason.ORPHAN_MITIGATION, f"{failure.message} {cleaning}"
    if failure:
        return failure.reason, failure.message
    if call and is_retrying(call):
        return Reason.BROKER_UNAVAILABLE, progress_message(call)
    return default_reason, progress_message(call) if call else "Waiting for the broker."


def update_service_status(service: ManagedService, instance: BrokeredInstance) -> None:
    refused = service.status.condition(ServiceCondition.DELETION_REFUSED)
    if refused and utc_now() - (refused.last_transition_time or utc_now()) > _REFUSAL_CONDITION_TTL:
        service.status.remove_condition(refused.type)
    phase, reconciled, reason, message = _compute_state(service, instance)
    service.set_phase(phase)
    service.set_condition(ServiceCondition.RECONCILED, reconciled, reason, message)
    accepted = service.status.condition(ServiceCondition.ACCEPTED)
    if accepted and accepted.status != "True" and instance.call is None:
        reconciled, reason, message = False, accepted.reason, accepted.message
    service.set_condition(ServiceCondition.READY, reconciled, reason, message)


def _compute_state(
    service: ManagedService, instance: BrokeredInstance
) -> tuple[ServicePhase, bool, str, str]:
    call, failure = instance.call, instance.failure
    if not instance.exists:
        phase = ServicePhase.PROVISIONING
        if failure and not failure.again:
            phase = ServicePhase.FAILED
        elif not (call or service.status.is_true(ServiceCondition.ACCEPTED)):
            phase = ServicePhase.REJECTED
        return phase, False, *explain_not_created(instance, Reason.PROVISIONING)
    if call:
        reason = Reason.BROKER_UNAVAILABLE if is_retrying(call) else Reason.UPDATING
        return ServicePhase.PROVISIONING, False, reason, progress_message(call)
    if not instance.usable:
        detail = failure.message if failure else ""
        message = f"The broker says that the service can no longer be used. {detail}"
        return ServicePhase.DEGRADED, False, Reason.BROKER_FAILED, message.strip()
    if failure:
        message = f"The broker did not make the change: {failure.message}"
        return ServicePhase.READY, False, failure.reason, message
    return ServicePhase.READY, True, Reason.READY, "The broker has created the service."
