"""Commands that delete, abandon or reclaim a service, and purge what a deleted one leaves."""

from dataclasses import dataclass
from enum import StrEnum

from django.shortcuts import get_object_or_404

from chandlery.contract.errors import RefusedError, refusal
from chandlery.contract.kinds import ManagedService
from chandlery.contract.kinds.common import DeletionPolicy
from chandlery.contract.names import Annotation
from chandlery.contract.reasons import Reason
from chandlery.contract.rules.deletion import will_retain_engine
from chandlery.contract.rules.operations import FROZEN_PROBLEM
from chandlery.core.accounts.actor import Actor
from chandlery.core.accounts.commands.guard import check_typed_name
from chandlery.core.accounts.policy import Action, authorize
from chandlery.core.audit.record import audit_action
from chandlery.core.mirror import store
from chandlery.core.mirror.history import ENGINE_RETAINED_KEY
from chandlery.core.mirror.models import DeletedServiceRecord, Service
from chandlery.core.resources import writes
from services.backends import get_backend
from services.commands.auditing import authorize_and_audit
from services.retained import to_service_row


class PurgeTarget(StrEnum):
    ENGINE = "engine"
    BACKUPS = "backups"
    EVERYTHING = "everything"


_PURGE_TARGET_BY_SPEC_KEY = {"keepEngine": PurgeTarget.ENGINE, "keepBackups": PurgeTarget.BACKUPS}


@dataclass(frozen=True)
class ExpectedVersion:
    """The version of a service that the user's page showed."""

    uid: str
    generation: int

    def apply_to(self, service: Service) -> ManagedService:
        resource = service.resource
        metadata = resource.metadata.model_copy(
            update={"uid": self.uid, "generation": self.generation}
        )
        return resource.model_copy(update={"metadata": metadata})


def delete_service(
    actor: Actor,
    service: Service,
    expected: ExpectedVersion,
    policy: DeletionPolicy,
    typed_name: str,
) -> None:
    with authorize_and_audit(actor, service, "service.delete") as entry:
        entry.detail["deletionPolicy"] = policy
        current = service.resource
        entry.detail[ENGINE_RETAINED_KEY] = will_retain_engine(current, policy)
        check_typed_name(service.name, typed_name)
        if current.spec.deletion_protection:
            message = "This service is protected. Turn that off in its settings first."
            raise refusal(Reason.DELETION_PROTECTED, message)
        if current.frozen:
            raise RefusedError(FROZEN_PROBLEM)
        get_backend(service).delete(actor, entry, expected.apply_to(service), policy)


def abandon_service(actor: Actor, service: Service, expected_uid: str, typed_name: str) -> None:
    """Removes a terminating service whose broker will not deprovision it."""
    with authorize_and_audit(actor, service, "service.abandon", Action.ADOPT) as entry:
        current, instance = service.resource, service.resource.status.brokered
        if expected_uid != service.uid or not (instance and current.terminating):
            message = "Only a broker's service that is being deleted can be abandoned."
            raise refusal(Reason.INVALID_INPUT, message)
        check_typed_name(service.name, typed_name)
        entry.detail["message"] = f"The instance {instance.id} of the broker {instance.broker}."
        writes.annotate(actor, entry, current, Annotation.ABANDON, "true")


def remove_retained_engine(
    actor: Actor, engine: Service, policy: DeletionPolicy | None, typed_name: str
) -> Service:
    """Removes a retained engine. Requires `Delete`, so a repeated `Retain` deletion is harmless."""
    authorize(actor, Action.PURGE, engine.namespace, engine.name)
    if policy is not DeletionPolicy.DELETE:
        message = (
            "A retained engine takes no final backup. Choose Delete to remove it and its data."
        )
        raise refusal(Reason.DELETION_CONFIRMATION_NEEDED, message, "policy")
    record = get_object_or_404(
        DeletedServiceRecord, namespace=engine.namespace, service_uid=engine.uid
    )
    return to_service_row(purge_deleted_service(actor, record, PurgeTarget.ENGINE, typed_name))


def purge_deleted_service(
    actor: Actor, record: DeletedServiceRecord, target: PurgeTarget, typed_name: str
) -> DeletedServiceRecord:
    namespace, name = record.namespace, record.service_name
    authorize(actor, Action.PURGE, namespace, name)
    with audit_action(
        actor.origin, "service.purge", namespace, name, service_uid=record.service_uid
    ) as entry:
        entry.detail["message"] = f"Removing: {target}."
        check_typed_name(name, typed_name)
        spec = {
            key: False
            for key, part in _PURGE_TARGET_BY_SPEC_KEY.items()
            if target in (part, PurgeTarget.EVERYTHING)
        }
        edited = entry.record_write(actor.repository.edit(record.resource, {"spec": spec}))
        return store.upsert_one(DeletedServiceRecord, edited.manifest)


def clear_frozen(actor: Actor, service: Service, expected_uid: str) -> None:
    """Asks the controller to take the engine back as the service's own."""
    with authorize_and_audit(actor, service, "service.clear-frozen", Action.ADOPT) as entry:
        if expected_uid != service.uid or not service.resource.frozen:
            raise refusal(Reason.NO_CHANGE, f"{service.name} is not frozen.")
        writes.annotate(actor, entry, service.resource, Annotation.CLEAR_FROZEN, "true")
