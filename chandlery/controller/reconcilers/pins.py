"""Says whether a service is on today's catalog, and moves it there when a provider asks."""

from chandlery.contract.kinds import ManagedService
from chandlery.contract.kinds.service_status import RefusedAdoption, ServiceCondition
from chandlery.contract.names import Annotation
from chandlery.contract.reasons import Reason
from chandlery.contract.rules.pins import adoption_problems, adoption_token, newer_pins
from chandlery.contract.rules.placement import CatalogSnapshot
from chandlery.controller.context import ControllerContext


def update_pins(service: ManagedService, catalog: CatalogSnapshot) -> bool:
    """Changes only the status, which the caller saves. Returns whether the pins moved."""
    status, given = service.status, service.annotation(Annotation.ADOPT_CATALOG)
    target, moved = newer_pins(service, catalog), False
    if target and given:
        problems = [str(each) for each in adoption_problems(service, target, catalog)]
        if given != adoption_token(target):
            problems = ["The catalog has changed since this token was given out."]
        if problems:
            status.refused_adoption = RefusedAdoption(token=given[:200], message=" ".join(problems))
        else:
            status.pins, target, moved = target, None, True
    if target is None:
        status.refused_adoption = None
        service.set_condition(
            ServiceCondition.CATALOG_PINNED,
            True,
            Reason.CATALOG_CURRENT,
            "It runs on today's catalog.",
        )
    else:
        message = (
            "The catalog has changed. To move to it,"
            f" set {Annotation.ADOPT_CATALOG}={adoption_token(target)}"
        )
        service.set_condition(
            ServiceCondition.CATALOG_PINNED, False, Reason.CATALOG_REVISION_CHANGED, message
        )
    return moved


def clear_adoption_token(context: ControllerContext, service: ManagedService) -> None:
    """Only after its outcome is saved. Judged again after a crash, it has the same outcome."""
    if service.adoption_requested:
        context.store.remove_annotation(service, Annotation.ADOPT_CATALOG)
