"""The catalog as one project sees it: a tile for each family, a card for each offer."""

from dataclasses import dataclass, field
from functools import cached_property

from catalog.brokered import BrokeredOffer, OfferingTile, build_offering_tiles, load_broker_catalog
from catalog.queries import count_reservations, load_catalog
from chandlery.contract.errors import Problem, RefusedError
from chandlery.contract.kinds.blueprint import Blueprint, OperationBlueprint
from chandlery.contract.kinds.plan import PlanSpec
from chandlery.contract.kinds.service_spec import ServiceSpec
from chandlery.contract.reasons import Reason
from chandlery.contract.rules import operations
from chandlery.contract.rules.bounds import SizeRange, SizeRanges, get_size_ranges
from chandlery.contract.rules.brokers import brokered_services
from chandlery.contract.rules.brokers.broker_catalog import BrokerCatalog
from chandlery.contract.rules.meters import Cost, monthly_estimate
from chandlery.contract.rules.offerings import default_spec
from chandlery.contract.rules.placement import (
    CatalogSnapshot,
    Reservations,
    admit,
    eligible_planes,
    is_unsupported_everywhere,
    organization_quota_problems,
    plan_problem,
)
from chandlery.contract.rules.plans import find_plan_problems, offered_versions
from chandlery.contract.rules.service_specs import resolve_spec
from chandlery.contract.rules.tiers import Tier, get_tier
from chandlery.contract.text import matches_query
from chandlery.core.accounts.models import Project


@dataclass(frozen=True)
class PlanOffer:
    """A valid plan as offered to a project. It may be unavailable at the moment."""

    name: str
    plan: PlanSpec
    blueprint: Blueprint
    spec: ServiceSpec
    """The minimal spec of a service on this plan."""
    unavailable: Problem | None
    """Why it cannot be chosen now."""

    @property
    def tier(self) -> Tier:
        return get_tier(self.name, self.plan)

    @property
    def title(self) -> str:
        return self.name if self.tier is Tier.OTHER else self.tier

    @property
    def recommended(self) -> bool:
        return self.tier is Tier.PRODUCTION and not self.unavailable

    @cached_property
    def bounds(self) -> SizeRanges:
        return get_size_ranges(self.plan)

    @property
    def sizes(self) -> list[SizeRange]:
        """The size ranges in the order that cards show them, counts first."""
        return sorted(self.bounds.values(), key=lambda bound: not bound.is_count)

    @property
    def versions(self) -> list[str]:
        return offered_versions(self.plan)

    @property
    def operations(self) -> list[tuple[OperationBlueprint, bool]]:
        """The operations that can be requested, each with whether it needs approval."""
        available = operations.offered_operations(self.plan, self.blueprint)
        return [(op, operations.needs_approval(op.type, self.plan)) for op in available]

    @property
    def operations_needing_approval(self) -> list[str]:
        return [operation.title for operation, needed in self.operations if needed]

    @property
    def approval_summary(self) -> str:
        """Says what needs approval, briefly enough for a card. The plan's page has the list."""
        needing = self.operations_needing_approval
        if len(needing) > 1:
            return f"{len(needing)} of {len(self.operations)} operations"
        return "".join(needing) or "Nothing"

    @cached_property
    def estimate(self) -> Cost | None:
        return monthly_estimate(resolve_spec(self.spec, self.plan, self.blueprint), self.plan)


@dataclass(frozen=True)
class FamilyTile:
    blueprint: Blueprint
    offers: list[PlanOffer] = field(default_factory=list)
    invalid_plans: list[str] = field(default_factory=list)
    """Published plans that fail validation, so that their sizes cannot be shown."""

    @property
    def tiers(self) -> list[PlanOffer]:
        return [offer for offer in self.offers if offer.tier is not Tier.OTHER]

    @property
    def other_offers(self) -> list[PlanOffer]:
        return [offer for offer in self.offers if offer.tier is Tier.OTHER]

    @property
    def versions(self) -> list[str]:
        return sorted({offer.versions[0] for offer in self.offers})

    @property
    def has_prices(self) -> bool:
        return any(offer.plan.pricing for offer in self.offers)

    def matches(self, query: str) -> bool:
        blueprint = self.blueprint
        about = (f"{offer.name} {offer.title} {offer.plan.description}" for offer in self.offers)
        return matches_query(query, blueprint.title, blueprint.category, blueprint.summary, *about)


@dataclass(frozen=True)
class ProjectCatalog:
    """Everything needed to offer and validate a new service in one project."""

    project: Project
    catalog: CatalogSnapshot
    reservations: Reservations

    @classmethod
    def for_project(cls, project: Project) -> "ProjectCatalog":
        catalog = load_catalog()
        return cls(project, catalog, count_reservations(project, catalog))

    @cached_property
    def families(self) -> list[FamilyTile]:
        tiles: dict[str, FamilyTile] = {}
        for plan in self.catalog.plans.values():
            blueprint = self.catalog.blueprint(plan.spec.class_ref.name)
            if not (plan.published and blueprint) or self._has_no_usable_plane(plan.spec):
                continue
            family = tiles.setdefault(blueprint.family, FamilyTile(blueprint))
            if find_plan_problems(plan.spec, blueprint):
                family.invalid_plans.append(plan.name)
            else:
                spec = default_spec(plan.name, plan.spec, self.catalog)
                problem = self._find_blocking_problem(spec, plan.spec)
                family.offers.append(PlanOffer(plan.name, plan.spec, blueprint, spec, problem))
        for family in tiles.values():
            family.offers.sort(key=lambda offer: list(Tier).index(offer.tier))
        return sorted(
            (tile for tile in tiles.values() if tile.offers),
            key=lambda tile: (tile.blueprint.position, tile.blueprint.title),
        )

    def get_offer(self, plan_name: str) -> PlanOffer | None:
        offers = (offer for family in self.families for offer in family.offers)
        return next((offer for offer in offers if offer.name == plan_name), None)

    @cached_property
    def broker_catalog(self) -> BrokerCatalog:
        return load_broker_catalog(self.project.namespace)

    @cached_property
    def offering_tiles(self) -> list[OfferingTile]:
        brokers, problems = self.broker_catalog, organization_quota_problems(self.reservations)
        return build_offering_tiles(brokers, next(problems, None))

    def get_brokered_offer(self, name: str) -> BrokeredOffer | None:
        offers = (offer for tile in self.offering_tiles for offer in tile.offers)
        return next((offer for offer in offers if offer.name == name), None)

    def validate_spec(self, spec: ServiceSpec) -> tuple[Problem, ...]:
        """Returns every problem for which the controller would refuse the spec."""
        try:
            if spec.class_ref.kind:
                brokered_services.admit_brokered_service(
                    spec, self.broker_catalog, self.reservations
                )
            else:
                admit(spec, self.project.namespace, self.catalog, self.reservations)
        except RefusedError as refused:
            return refused.problems
        return ()

    def _has_no_usable_plane(self, plan: PlanSpec) -> bool:
        if plan_problem(plan, self.catalog):
            return is_unsupported_everywhere(plan, self.catalog)
        return not eligible_planes(plan, self.project.namespace, self.catalog)

    def _find_blocking_problem(self, spec: ServiceSpec, plan: PlanSpec) -> Problem | None:
        # Where only the default size does not fit, a smaller one may.
        problems = (p for p in self.validate_spec(spec) if p.reason != Reason.RESERVATION_REJECTED)
        return plan_problem(plan, self.catalog) or next(problems, None)
