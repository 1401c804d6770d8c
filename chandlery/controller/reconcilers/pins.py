"""Reports whether a service is pinned to the current catalog, and moves it there on request."""

from chandlery.contract.kinds import ManagedService
from chandlery.contract.kinds.service_status import RefusedAdoption, ServiceCondition
from chandlery.contract.names import Annotation
from chandlery.contract.reasons import Reason
from chandlery.contract.rules.pins import adoption_problems, adoption_token, newer_pins
from chandlery.contract.rules.placement import CatalogSnapshot
from chandlery.controller.context import ControllerContext


def update_pins(service: ManagedService, catalog: CatalogSnapshot) -> bool:
    """Changes only the status, which the caller saves. Returns whether the pins moved."""
    status, token = service.status, service.annotation(Annotation.ADOPT_CATALOG)
    target, moved = newer_pins(service, catalog), False
    if target and token:
        problems = [str(problem) for problem in adoption_problems(service, target, catalog)]
        if token != adoption_token(target):
            problems = ["The catalog has changed since this token was given out."]
        if problems:
            status.refused_adoption = RefusedAdoption(token=token[:200], message=" ".join(problems))
        else:
            status.pins, target, moved = target, None, True
    if target is None:
        status.refused_adoption = None
        reason, message = Reason.CATALOG_CURRENT, "The service runs on the current catalog."
    else:
        annotation = f"{Annotation.ADOPT_CATALOG}={adoption_token(target)}"
        reason = Reason.CATALOG_REVISION_CHANGED
        message = f"The catalog has changed. To move to it, set {annotation}"
    service.set_condition(ServiceCondition.CATALOG_PINNED, target is None, reason, message)
    return moved


def clear_adoption_token(context: ControllerContext, service: ManagedService) -> None:
    """Removes the token. Call it only after the outcome is saved: a repeat is harmless."""
    if service.adoption_requested:
        context.store.remove_annotation(service, Annotation.ADOPT_CATALOG)
