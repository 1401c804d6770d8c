"""Freezes a service whose engine somebody else has taken over, until a provider clears it."""

from chandlery.adapters.kube.builtin import SECRET, get_labels
from chandlery.contract.kinds import ManagedService
from chandlery.contract.kinds.service_status import ServiceCondition
from chandlery.contract.meta import Json
from chandlery.contract.names import Annotation
from chandlery.contract.reasons import Reason
from chandlery.controller.context import ControllerContext
from chandlery.controller.engine_secret import secret_location, service_labels


def check_drift(context: ControllerContext, service: ManagedService, secret: Json | None) -> None:
    """Freezes or unfreezes the service. The caller saves the status.

    Drift that goes away by itself does not unfreeze it.
    """
    drift = _describe_drift(service, secret) if secret else ""
    if service.frozen and service.reclaim_requested:
        if drift:
            metadata = {"labels": service_labels(service), "ownerReferences": None}
            context.store.cluster.patch(SECRET, *secret_location(service), {"metadata": metadata})
        message = "A provider cleared it, and the engine is the service's own again."
        service.set_condition(ServiceCondition.FROZEN, False, Reason.OWNED, message)
    elif drift:
        freeze(service, f"own Secret {drift}")


def freeze(service: ManagedService, conflict: str) -> None:
    message = f"The engine's {conflict}. Nothing is changed until a provider clears this."
    service.set_condition(ServiceCondition.FROZEN, True, Reason.OWNERSHIP_DRIFT, message)


def clear_unfreeze_request(context: ControllerContext, service: ManagedService) -> None:
    """Removes the request's annotation. Call it only after the outcome is saved."""
    if service.reclaim_requested:
        context.store.remove_annotation(service, Annotation.CLEAR_FROZEN)


def _describe_drift(service: ManagedService, secret: Json) -> str:
    for owner in secret["metadata"].get("ownerReferences", []):
        return f"has been given to the {owner['kind']} {owner['name']}"
    for key, value in service_labels(service).items():
        if get_labels(secret).get(key) != value:
            return f"has lost its label {key}={value}"
    return ""
