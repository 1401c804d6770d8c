"""Reveals a row's values, which may be secret and so are not in the mirror."""

from chandlery.contract.kinds import Tenant
from chandlery.contract.reasons import Reason
from chandlery.contract.rules.registry.rows import RegistryRow
from chandlery.core.accounts.actor import Actor
from chandlery.core.accounts.commands.guard import form_refusal
from chandlery.core.accounts.policy import Action, authorize
from chandlery.core.audit.record import audit_action
from console.registries import queries


def reveal_row(actor: Actor, namespace: str, registry: str, name_or_id: str) -> RegistryRow:
    """Returns the row of the tenant with this name or row ID, and audits the read."""
    authorize(actor, Action.REVEAL, namespace, name_or_id)
    tenants = queries.list_registry_tenants(namespace, registry)
    by_id = tenants.filter(
        name__startswith=f"{name_or_id}-", manifest__spec__uid__iexact=name_or_id
    )
    tenant = tenants.filter(name=name_or_id).first() or by_id.first()
    if tenant is None:
        message = f"{registry} has no tenant with this name or row ID."
        raise form_refusal(Reason.INVALID_INPUT, message, "tenant")
    with audit_action(actor.origin, "tenant.reveal", namespace, tenant.name) as entry:
        live = Tenant.parse(actor.repository.fetch(tenant.resource))
        entry.uid = live.uid
        return RegistryRow.from_tenant(live.spec.uid, live.metadata.annotations)
