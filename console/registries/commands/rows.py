"""A row's values, which may be secret, and which the mirror therefore does not hold."""

from chandlery.contract.kinds import Tenant
from chandlery.contract.reasons import Reason
from chandlery.contract.rules.registry.rows import RegistryRow
from chandlery.core.accounts.actor import Actor
from chandlery.core.accounts.commands.guard import form_refusal
from chandlery.core.accounts.policy import Action, authorize
from chandlery.core.audit.record import audit_action
from console.registries import queries


def reveal_row(actor: Actor, namespace: str, registry: str, asked: str) -> RegistryRow:
    """`asked` is the name of one of the registry's tenants, or its row's ID."""
    authorize(actor, Action.REVEAL, namespace, asked)
    tenants = queries.list_registry_tenants(namespace, registry)
    found = tenants.filter(name=asked).first() or (
        tenants.filter(name__startswith=f"{asked}-", manifest__spec__uid__iexact=asked).first()
    )
    if found is None:
        message = f"{registry} has no tenant with this name or row ID."
        raise form_refusal(Reason.INVALID_INPUT, message, "tenant")
    with audit_action(actor.origin, "tenant.reveal", namespace, found.name) as entry:
        live = Tenant.parse(actor.repository.fetch(found.resource))
        entry.uid = live.uid
        return RegistryRow.from_tenant(live.spec.uid, live.metadata.annotations)
