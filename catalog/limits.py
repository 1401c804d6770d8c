"""Computes how much of its limits and budgets an organization uses now."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from django.db.models import Count, Sum

from chandlery.contract.kinds.service_status import Configuration
from chandlery.contract.quantities import format_bytes, format_cpu, parse_bytes, parse_millicores
from chandlery.contract.rules.placement import CatalogSnapshot
from chandlery.core.accounts.models import Organization, Project
from chandlery.core.mirror.models import Service


@dataclass(frozen=True)
class LimitGauge:
    label: str
    used: int
    limit: int
    """0 means no limit."""
    formatter: Callable[[int], str]

    @property
    def text(self) -> str:
        used = self.formatter(self.used)
        return f"{used} of {self.formatter(self.limit)}" if self.limit else used


def build_gauges(
    organizations: Iterable[Organization], catalog: CatalogSnapshot
) -> dict[Organization, list[LimitGauge]]:
    """Returns each organization's gauges for services, CPU and memory."""
    organizations = list(organizations)
    projects = Project.objects.filter(organization__in=organizations)
    owners = dict(projects.values_list("namespace", "organization"))
    used: dict[int, Counter[str]] = defaultdict(Counter)
    placed = Service.objects.filter(placed=True, namespace__in=owners).values_list("namespace")
    totals = placed.annotate(Count("id"), Sum("cpu_millicores"), Sum("memory_bytes"))
    for namespace, count, cpu, memory in totals:
        used[owners[namespace]].update(services=count, cpu=cpu, memory=memory)
    for plan in catalog.plans.values():
        for namespace in plan.status.retained_engines.keys() & owners.keys():
            used[owners[namespace]].update(services=plan.status.retained_engines[namespace])
    return {
        org: [
            LimitGauge("Services", used[org.pk]["services"], org.service_limit, str),
            LimitGauge("CPU", used[org.pk]["cpu"], org.cpu_budget_millicores, format_cpu),
            LimitGauge("Memory", used[org.pk]["memory"], org.memory_budget_bytes, format_bytes),
        ]
        for org in organizations
    }


def has_budget(organization: Organization) -> bool:
    return bool(organization.cpu_budget_millicores or organization.memory_budget_bytes)


def budget_warnings(
    organization: Organization,
    catalog: CatalogSnapshot,
    config: Configuration,
    instead_of: Configuration | None = None,
) -> list[str]:
    """Returns a warning for each budget that a configuration would exceed. Budgets never block."""
    return [
        f"This takes {organization} to {total}, over its budget of {budget}."
        for total, budget in list_exceeded_budgets(organization, catalog, [(config, instead_of)])
    ]


def list_exceeded_budgets(
    organization: Organization,
    catalog: CatalogSnapshot,
    changes: Iterable[tuple[Configuration, Configuration | None]],
) -> list[tuple[str, str]]:
    """Returns the total and the limit, in words, of each budget that the changes would exceed.

    A change is a service's new configuration and its old one.
    """
    _, *budgets = build_gauges([organization], catalog)[organization]
    amounts = [(_total_cpu_and_memory(new), _total_cpu_and_memory(old)) for new, old in changes]
    growths = [sum(new[n] - old[n] for new, old in amounts) for n in range(len(budgets))]
    return [
        (gauge.formatter(gauge.used + growth), gauge.formatter(gauge.limit))
        for gauge, growth in zip(budgets, growths, strict=True)
        if growth > 0 and 0 < gauge.limit < gauge.used + growth
    ]


def _total_cpu_and_memory(config: Configuration | None) -> tuple[int, int]:
    if config is None:
        return 0, 0
    members = config.instances
    return members * parse_millicores(config.cpu), members * parse_bytes(config.memory)
