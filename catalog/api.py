"""The REST endpoints for a project's catalog."""

from django.http import Http404, HttpRequest
from ninja import Query, Router
from pydantic import Field

from catalog.brokered import BrokeredOffer, OfferingTile
from catalog.project_catalog import FamilyTile, PlanOffer, ProjectCatalog
from chandlery.contract.kinds.blueprint import Impact, MutationClass, OperationBlueprint
from chandlery.contract.kinds.common import DeletionPolicy, OperationType, Window
from chandlery.contract.meta import Json
from chandlery.contract.rules import meters
from chandlery.contract.rules.brokers import brokered_services
from chandlery.contract.rules.brokers.schemas import parse_schema
from chandlery.core.accounts.actor import get_actor
from chandlery.core.accounts.policy import access_project
from chandlery.core.rest.paging import Page, PagingParams, paginate
from chandlery.core.rest.problems import Fault
from chandlery.core.rest.schemas import OutputSchema

router = Router(tags=["Catalog"], by_alias=True)


class Money(OutputSchema):
    amount: str
    """A decimal number, to the cent."""
    currency: str
    """Its ISO 4217 code."""

    @classmethod
    def from_money(cls, money: meters.Cost | None) -> "Money | None":
        return cls(amount=str(money.rounded), currency=money.currency) if money else None


class Size(OutputSchema):
    field: str
    """Its dotted path in a new service, such as `compute.memory`."""
    label: str
    """Its name for people."""
    min: str | int
    """The minimum."""
    default: str | int
    """The value used if a service omits it."""
    max: str | int
    """The maximum."""


class OfferedOperation(OutputSchema):
    type: OperationType
    """What to send as `type`."""
    kind: str | None
    """For a `Custom` operation, what to send as `parameters.kind`."""
    title: str
    """Its name for people."""
    description: str
    """What it does."""
    impact: Impact
    """What to expect."""
    parameters: Json
    """JSON Schema of its `parameters`."""
    needs_approval: bool
    """Whether it waits for a provider, and so needs a `reason`."""

    @staticmethod
    def build_fields(operation: OperationBlueprint, needs_approval: bool) -> Json:
        return dict(operation) | {"needs_approval": needs_approval}


class BrokerTerms(OutputSchema):
    name: str
    """The broker that runs its services."""
    price: str
    """In the broker's own words."""
    preset: Json
    """Parameters that the provider has filled in. A service's own override them."""
    update_parameters: Json
    """JSON Schema of the `parameters` that an edit may change."""
    binding_parameters: Json
    """JSON Schema of a binding's `parameters`."""


class Plan(OutputSchema):
    name: str
    """What to send as `plan`."""
    title: str
    """Its tier, or else its name."""
    description: str
    """What it is for."""
    family: str
    """The engine family, such as `postgresql`."""
    engine: str
    """The family's name for people."""
    summary: str
    """The family in one line."""
    category: str
    """The kind of thing it is, such as `Relational`."""
    recommended: bool
    """Whether the console recommends it."""
    unavailable: Fault | None
    """Why it cannot be chosen now."""
    versions: list[str]
    """What `engineVersion` may be, the default first."""
    sizes: list[Size]
    """The sizes that it allows."""
    storage_classes: list[str]
    """What `storage.class` may be."""
    monthly_estimate: Money | None
    """At its default size, if it has prices."""
    backups: bool
    """Whether it takes backups."""
    maintenance_window: Window | None
    """The default, unless a service sets its own."""
    deletion_policies: list[DeletionPolicy]
    """Those that it allows."""
    roles: list[str]
    """The logins that a binding may ask for, the default first."""
    parameters: Json
    """JSON Schema of a service's `parameters`."""
    mutation_classes: dict[str, MutationClass]
    """How each parameter, by its dotted path, may change after creation."""
    operations: list[OfferedOperation]
    """Those that can be requested."""
    broker: BrokerTerms | None = None
    """Set if an Open Service Broker runs the plan."""

    @classmethod
    def from_offer(cls, offer: PlanOffer) -> "Plan":
        plan, blueprint = offer.plan, offer.blueprint
        sizes = [
            Size(
                field=size.dimension.field,
                label=size.dimension.label,
                min=size.dimension.to_spec_value(size.minimum),
                default=size.dimension.to_spec_value(size.default),
                max=size.dimension.to_spec_value(size.maximum),
            )
            for size in offer.sizes
        ]
        return cls(
            name=offer.name,
            title=offer.title,
            description=plan.description,
            family=blueprint.family,
            engine=blueprint.title,
            summary=blueprint.summary,
            category=blueprint.category,
            recommended=offer.recommended,
            unavailable=Fault.model_validate(offer.unavailable) if offer.unavailable else None,
            versions=offer.versions,
            sizes=sizes,
            storage_classes=plan.capacity.allowed_storage_classes,
            monthly_estimate=Money.from_money(offer.estimate),
            backups=plan.backup.enabled,
            maintenance_window=plan.maintenance,
            deletion_policies=plan.allowed_deletion_policies,
            roles=blueprint.roles,
            parameters=blueprint.parameters,
            mutation_classes=blueprint.mutation_classes,
            operations=[
                OfferedOperation(**OfferedOperation.build_fields(*operation))
                for operation in offer.operations
            ],
        )

    @classmethod
    def from_brokered_offer(cls, offer: BrokeredOffer) -> "Plan":
        choice, plan, offering = offer.choice, offer.choice.plan.spec, offer.choice.offering.spec
        return cls(
            name=offer.name,
            title=choice.title,
            description=choice.description,
            family=offering.external_name,
            engine=offering.display_name,
            summary=offering.description,
            category="Brokered",
            recommended=False,
            unavailable=Fault.model_validate(offer.unavailable) if offer.unavailable else None,
            versions=[plan.maintenance_version] if plan.maintenance_version else [],
            sizes=[],
            storage_classes=[],
            monthly_estimate=None,
            backups=False,
            maintenance_window=None,
            deletion_policies=[DeletionPolicy.DELETE],
            roles=[brokered_services.BROKERED_ROLE] if plan.bindable else [],
            parameters=parse_schema(plan.schemas.create),
            mutation_classes={},
            operations=[],
            broker=BrokerTerms(
                name=choice.broker.name,
                price=offer.price,
                preset=choice.defaults,
                update_parameters=parse_schema(plan.schemas.update),
                binding_parameters=parse_schema(plan.schemas.bind),
            ),
        )


class CatalogQuery(PagingParams):
    q: str = Field("", max_length=200)
    """Words that a family, or one of its plans, must all mention."""


@router.get("/projects/{project}/catalog", response=Page[Plan])
def list_plans(request: HttpRequest, project: str, query: Query[CatalogQuery]) -> Page[Plan]:
    """Lists the plans that are open to a project, family by family."""
    catalog = ProjectCatalog.for_project(access_project(get_actor(request), project))
    tiles: list[FamilyTile | OfferingTile] = [*catalog.families, *catalog.offering_tiles]
    offers = [offer for tile in tiles if tile.matches(query.q) for offer in tile.offers]
    return paginate(request, query, offers, lambda page: map(_serialize_offer, page))


def _serialize_offer(offer: PlanOffer | BrokeredOffer) -> Plan:
    if isinstance(offer, PlanOffer):
        return Plan.from_offer(offer)
    return Plan.from_brokered_offer(offer)


@router.get("/projects/{project}/catalog/{plan}", response=Plan)
def read_plan(request: HttpRequest, project: str, plan: str) -> Plan:
    catalog = ProjectCatalog.for_project(access_project(get_actor(request), project))
    offer = catalog.get_offer(plan) or catalog.get_brokered_offer(plan)
    if offer is None:
        raise Http404
    return _serialize_offer(offer)
