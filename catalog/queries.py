"""The published catalog: one family a tile, one offer a card."""

from dataclasses import dataclass
from functools import cached_property

from django.db.models import Count

from accounts.models import Project
from contract.errors import Problem, Refused
from contract.kinds import ManagedServiceClass, ManagedServicePlan
from contract.kinds.blueprint import Blueprint
from contract.kinds.plan import PlanSpec
from contract.rules import acceptance, operations
from contract.rules.bounds import Bounds, bounds_of
from contract.rules.tiers import Tier, tier_of
from mirror.models import Plan, Service, ServiceClass


@dataclass(frozen=True)
class Offer:
    """A published plan, as one project sees it."""

    name: str
    plan: PlanSpec
    blueprint: Blueprint
    full: Problem | None
    """Why this project cannot choose it now."""

    @property
    def tier(self) -> Tier:
        return tier_of(self.name, self.plan)

    @property
    def title(self) -> str:
        return self.name if self.tier is Tier.OTHER else self.tier

    @property
    def recommended(self) -> bool:
        return self.tier is Tier.PRODUCTION

    @cached_property
    def bounds(self) -> Bounds:
        return bounds_of(self.plan)

    @property
    def needing_approval(self) -> list[str]:
        return [
            each.title
            for each in self.blueprint.operations
            if each.type in self.plan.operations.allowed
            and operations.needs_approval(each.type, self.plan)
        ]


@dataclass(frozen=True)
class Family:
    blueprint: Blueprint
    offers: list[Offer]

    @property
    def versions(self) -> list[str]:
        return sorted({offer.plan.engine_version for offer in self.offers})


def families(project: Project) -> list[Family]:
    classes = {row.name: row.resource for row in ServiceClass.objects.all()}
    organization = project.organization
    placed = Service.objects.filter(placed=True)
    on_plan = dict(
        placed.filter(namespace=project.namespace).values_list("plan_name").annotate(Count("id"))
    )
    in_organization = placed.filter(namespace__in=organization.projects.values("namespace")).count()
    found: dict[str, Family] = {}
    for row in Plan.objects.all():
        plan = row.resource
        if blueprint := _offered(plan, classes.get(plan.spec.class_ref.name)):
            used = on_plan.get(plan.name, 0)
            full = acceptance.quota_problems(
                plan.spec, used, in_organization, organization.service_limit
            )
            family = found.setdefault(blueprint.family, Family(blueprint, []))
            family.offers.append(Offer(plan.name, plan.spec, blueprint, next(full, None)))
    for family in found.values():
        family.offers.sort(key=lambda offer: (list(Tier).index(offer.tier), offer.name))
    return sorted(found.values(), key=lambda family: family.blueprint.title)


def _offered(
    plan: ManagedServicePlan, service_class: ManagedServiceClass | None
) -> Blueprint | None:
    try:
        return acceptance.check_offered(plan, service_class) if plan.published else None
    except Refused:
        return None


def find_offer(project: Project, plan_name: str) -> Offer | None:
    offers = (offer for family in families(project) for offer in family.offers)
    return next((offer for offer in offers if offer.name == plan_name), None)


def blueprints() -> dict[str, Blueprint]:
    """By class name. Running services need theirs even when the class takes no new ones."""
    classes = (row.resource for row in ServiceClass.objects.all())
    return {each.name: each.status.blueprint for each in classes if each.status.blueprint}
