"""Freezes a service whose engine somebody else has laid claim to, until a provider clears it."""

from chandlery.adapters.kube.builtin import SECRET, labels_of
from chandlery.contract.kinds import ManagedService
from chandlery.contract.kinds.service_status import ServiceCondition
from chandlery.contract.meta import Json
from chandlery.contract.names import Annotation
from chandlery.contract.reasons import Reason
from chandlery.controller.context import Context
from chandlery.controller.reconcilers.engine_secret import labels_for, locate


def review(context: Context, service: ManagedService, secret: Json | None) -> None:
    """Changes the status, which the caller saves. Drift that goes away by itself clears nothing."""
    drift = _drift(service, secret) if secret else ""
    if service.frozen and service.reclaim_requested:
        if drift:
            ours = {"labels": labels_for(service), "ownerReferences": None}
            context.store.cluster.patch(SECRET, *locate(service), {"metadata": ours})
        message = "A provider cleared it, and the engine is the service's own again."
        service.set_condition(ServiceCondition.FROZEN, False, Reason.OWNED, message)
    elif drift:
        freeze(service, f"own Secret {drift}")


def freeze(service: ManagedService, claim: str) -> None:
    message = f"The engine's {claim}. Nothing is changed until a provider clears this."
    service.set_condition(ServiceCondition.FROZEN, True, Reason.OWNERSHIP_DRIFT, message)


def consume_request(context: Context, service: ManagedService) -> None:
    """Only after its outcome is saved."""
    if service.reclaim_requested:
        context.store.remove_annotation(service, Annotation.CLEAR_FROZEN)


def _drift(service: ManagedService, secret: Json) -> str:
    for owner in secret["metadata"].get("ownerReferences", []):
        return f"has been given to the {owner['kind']} {owner['name']}"
    for key, value in labels_for(service).items():
        if labels_of(secret).get(key) != value:
            return f"has lost its label {key}={value}"
    return ""
