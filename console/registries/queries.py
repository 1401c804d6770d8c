"""Registries, templates and tenants, as their pages list them."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from django.db.models import Count, QuerySet
from django.shortcuts import get_object_or_404

from chandlery.contract.kinds import ManagedService, TenantRegistry, TenantTemplate
from chandlery.contract.kinds.tenant import TenantResource
from chandlery.contract.kinds.tenant_registry import HeldRemovals
from chandlery.contract.kinds.tenant_template import EntryDeletionPolicy
from chandlery.contract.rules.registry.retention import mark_retained
from chandlery.core.mirror.models import Registry, Service, Template, Tenant


@dataclass(frozen=True)
class RemovalEffect:
    """What the removal of some tenants does to the objects of one entry."""

    template: str
    id: str
    kind: str
    retained: bool
    count: int


def get_registry_or_404(namespace: str, name: str) -> TenantRegistry:
    return get_object_or_404(Registry, namespace=namespace, name=name).resource


def get_template_or_404(namespace: str, name: str) -> Template:
    return get_object_or_404(Template, namespace=namespace, name=name)


def find_registry(namespace: str, name: str) -> TenantRegistry | None:
    row = Registry.objects.filter(namespace=namespace, name=name).first()
    return row.resource if row else None


def list_templates(registry: TenantRegistry) -> QuerySet[Template]:
    templates = Template.objects.filter(namespace=registry.namespace, registry_name=registry.name)
    return templates.order_by("name")


def templates_without_registry(namespace: str) -> QuerySet[Template]:
    names = Registry.objects.filter(namespace=namespace).values("name")
    templates = Template.objects.filter(namespace=namespace).exclude(registry_name__in=names)
    return templates.order_by("name")


def list_registry_tenants(namespace: str, registry: str) -> QuerySet[Tenant]:
    """Returns a registry's tenants, worst state first."""
    tenants = Tenant.objects.filter(namespace=namespace, registry_name=registry)
    return tenants.order_by("rank", "name")


def list_template_tenants(template: TenantTemplate) -> QuerySet[Tenant]:
    tenants = list_registry_tenants(template.namespace, template.spec.registry_id)
    return tenants.filter(template_name=template.name)


def list_held_removal_effects(registry: TenantRegistry, held: HeldRemovals) -> list[RemovalEffect]:
    """Returns the effects of held removals, for the first tenants only if there are very many."""
    tenants = list_registry_tenants(registry.namespace, registry.name)
    leaving = tenants.filter(name__in=set(held.tenants) - set(held.staying))
    dropped = [
        RemovalEffect(e.template, e.id, e.kind, retained=False, count=e.count) for e in held.objects
    ]
    return dropped + list_removal_effects(leaving, list_templates(registry))


def count_states_by(column: str, tenants: QuerySet[Tenant]) -> dict[str, Counter[str]]:
    """Counts tenants by state, for each value of a column."""
    counts = defaultdict[str, Counter[str]](Counter)
    grouped = tenants.values_list(column, "rank").annotate(Count("id")).order_by(column, "rank")
    for value, rank, count in grouped:
        counts[value][Tenant.STATES[rank]] = count
    return counts


def list_removal_effects(
    tenants: QuerySet[Tenant], staying: Iterable[Template] = ()
) -> list[RemovalEffect]:
    """Counts objects by their tenants' policies, unless a `staying` template now says Retain."""
    entries = {row.name: row.resource.spec.entries for row in staying}
    stored = tenants.order_by().values_list("template_name", "manifest__status__resources")
    counts = Counter[tuple[str, str, str, bool]]()
    for template, resources in stored.iterator():
        applied = (item for item in resources or () if item.get("applied"))
        children = [TenantResource.model_validate(item) for item in applied]
        mark_retained(children, entries.get(template, ()))
        counts.update(
            (template, e.id, e.kind, e.deletion_policy is EntryDeletionPolicy.RETAIN)
            for e in children
        )
    effects = (RemovalEffect(*entry, count) for entry, count in counts.items())
    return sorted(effects, key=lambda effect: (effect.template, effect.retained))


def pair_with_services(
    namespace: str, children: list[TenantResource]
) -> list[tuple[TenantResource, Service | None]]:
    """Pairs each resource with its service, if it is a ManagedService that exists."""
    api = ManagedService.API

    def is_service(child: TenantResource) -> bool:
        return child.identity[:3] == (api.group, api.kind, namespace)

    names = [child.name for child in children if is_service(child)]
    rows = Service.objects.filter(namespace=namespace, name__in=names).defer("manifest")
    services = {row.name: row for row in rows}
    return [(child, services.get(child.name) if is_service(child) else None) for child in children]
