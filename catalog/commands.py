"""The command that moves a service to the current catalog revision."""

from chandlery.contract.errors import refusal, refuse_if_any
from chandlery.contract.names import Annotation
from chandlery.contract.reasons import Reason
from chandlery.contract.rules.pins import adoption_problems, adoption_token, newer_pins
from chandlery.contract.rules.placement import CatalogSnapshot
from chandlery.core.accounts.actor import Actor
from chandlery.core.accounts.policy import Action, authorize
from chandlery.core.audit.record import audit_action
from chandlery.core.mirror import store
from chandlery.core.mirror.models import Service


def adopt_catalog(actor: Actor, service: Service, token: str, catalog: CatalogSnapshot) -> None:
    """Asks the controller to move a service to the pins that `token` names, which the user saw."""
    namespace, name = service.namespace, service.name
    authorize(actor, Action.ADOPT, namespace, name)
    with audit_action(
        actor.origin, "service.adopt-catalog", namespace, name, service_uid=service.uid
    ) as entry:
        entry.uid, entry.detail["token"] = service.uid, token
        target = newer_pins(service.resource, catalog)
        if target is None:
            return
        if token != adoption_token(target):
            message = "The catalog has changed again since you opened this page."
            raise refusal(Reason.CATALOG_REVISION_CHANGED, message)
        refuse_if_any(adoption_problems(service.resource, target, catalog))
        if pins := service.resource.status.pins:
            entry.record_change(
                {"revision": pins.plan.revision}, {"revision": target.plan.revision}
            )
        changes = {"metadata": {"annotations": {Annotation.ADOPT_CATALOG: token}}}
        store.write_through(entry.record_write(actor.repository.edit(service.resource, changes)))
