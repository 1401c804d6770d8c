"""Validates and places a new service. The create form and the controller both call `admit`."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from chandlery.contract.errors import Problem, RefusedError, refusal, refuse_if_any
from chandlery.contract.kinds import ManagedServiceClass, ManagedServicePlan, ServiceDataPlane
from chandlery.contract.kinds.blueprint import Blueprint
from chandlery.contract.kinds.common import PlacementMode
from chandlery.contract.kinds.plan import PlanSpec
from chandlery.contract.kinds.service_spec import ServiceSpec
from chandlery.contract.kinds.service_status import Pins, ResolvedSpec
from chandlery.contract.quantities import parse_bytes
from chandlery.contract.reasons import Reason
from chandlery.contract.rules import planes
from chandlery.contract.rules.bounds import STORAGE
from chandlery.contract.rules.disks import NEW_MEMBER_BYTES, disk_problems
from chandlery.contract.rules.plans import find_plan_problems
from chandlery.contract.rules.service_specs import resolve_spec

# These leave a service accepted, and waiting for a place. Any other reason rejects it.
WAITING_REASONS = frozenset(
    {
        Reason.NO_QUALIFIED_DATA_PLANE,
        Reason.FAMILY_NOT_QUALIFIED,
        Reason.RESERVATION_REJECTED,
        Reason.DISK_FULL,
    }
)
# These may clear when another service is deleted or shrinks.
CAPACITY_REASONS = frozenset(
    {Reason.PLAN_QUOTA_EXCEEDED, Reason.ORGANIZATION_QUOTA_EXCEEDED, Reason.RESERVATION_REJECTED}
)
_RETAINED_ENGINES_NOTE = "Retained engines count too."
_NO_TENANT_CLUSTERS = "No data plane runs engines in tenant clusters."


@dataclass(frozen=True)
class CatalogSnapshot:
    classes: Mapping[str, ManagedServiceClass]
    plans: Mapping[str, ManagedServicePlan]
    connectivity: frozenset[str]
    planes: Sequence[ServiceDataPlane]

    def blueprint(self, class_name: str) -> Blueprint | None:
        service_class = self.classes.get(class_name)
        return service_class.status.blueprint if service_class else None

    def pins(self, plan_name: str) -> Pins | None:
        """Returns the pins that a new service of this plan would get."""
        plan = self.plans.get(plan_name)
        blueprint = self.blueprint(plan.spec.class_ref.name) if plan else None
        if plan is None or blueprint is None:
            return None
        return Pins(
            family=blueprint.family,
            class_revision=self.classes[plan.spec.class_ref.name].spec.revision,
            adapter_version=blueprint.adapter_version,
            rolling_lines=blueprint.rolling_lines,
            plan=plan.spec,
        )


@dataclass(frozen=True)
class Reservations:
    """The quota and storage already in use, as one project sees it. Retained engines count."""

    on_plan: Mapping[str, int] = field(default_factory=dict)
    in_organization: int = 0
    organization_limit: int = 0
    storage_bytes: Mapping[str, Mapping[str, int]] = field(default_factory=dict)
    """The reserved bytes by data plane, then by storage class."""
    starting_members: Mapping[str, int] = field(default_factory=dict)
    """By data plane, the members of new services, whose files the free space may not show yet."""


@dataclass(frozen=True)
class Admission:
    pins: Pins
    resolved: ResolvedSpec
    plane: ServiceDataPlane


def plan_problem(plan: PlanSpec, catalog: CatalogSnapshot) -> Problem | None:
    """Returns why nobody can use this plan."""
    service_class = catalog.classes.get(plan.class_ref.name)
    blueprint = catalog.blueprint(plan.class_ref.name)
    if not (service_class and service_class.verified and blueprint):
        message = f"The class {plan.class_ref.name} is not available."
        return Problem(Reason.CLASS_NOT_VERIFIED, message)
    if problems := find_plan_problems(plan, blueprint):
        return Problem(Reason.INVALID_PLAN, f"The provider must correct this plan. {problems[0]}")
    if plan.disabled:
        return Problem(Reason.PLAN_DISABLED, "This plan takes no new services.")
    if not catalog.connectivity.intersection(plan.allowed_connectivity_classes):
        message = "None of this plan's connectivity classes exists."
        return Problem(Reason.CONNECTIVITY_CLASS_ABSENT, message)
    if PlacementMode.PROVIDER_SHARED not in plan.allowed_placement_modes:
        return Problem(Reason.FAMILY_NOT_QUALIFIED, _NO_TENANT_CLUSTERS)
    causes = {
        plane.name: next(planes.plan_incompatibilities(plane, plan, blueprint.family), None)
        for plane in catalog.planes
    }
    return None if None in causes.values() else _no_plane_problem(causes)


def is_unsupported_everywhere(plan: PlanSpec, catalog: CatalogSnapshot) -> bool:
    """Returns whether no data plane supports the plan's engine, which hides it from tenants."""
    blueprint = catalog.blueprint(plan.class_ref.name)
    unsupported = [
        any(planes.missing_engine_support(plane, plan, blueprint.family))
        for plane in catalog.planes
        if blueprint
    ]
    return bool(unsupported) and all(unsupported)


def eligible_planes(
    plan: PlanSpec, namespace: str, catalog: CatalogSnapshot
) -> list[ServiceDataPlane]:
    """Returns the planes that can run a usable plan for this project, even if full or paused."""
    blueprint = catalog.blueprint(plan.class_ref.name)
    if blueprint is None or plan_problem(plan, catalog):
        return []
    return [
        plane
        for plane in catalog.planes
        if not any(planes.plan_incompatibilities(plane, plan, blueprint.family))
        and planes.is_open_to(plane, namespace)
    ]


def admit(
    spec: ServiceSpec, namespace: str, catalog: CatalogSnapshot, reservations: Reservations
) -> Admission:
    """Validates a new service and picks its data plane. Raises `RefusedError`."""
    plan = _entitled_plan(spec, catalog)
    pins, blueprint = catalog.pins(spec.plan_ref.name), catalog.blueprint(plan.class_ref.name)
    assert pins is not None
    assert blueprint is not None
    resolved = resolve_spec(spec, plan, blueprint)
    refuse_if_any(quota_problems(spec.plan_ref.name, plan, reservations))
    if spec.placement.mode is not PlacementMode.PROVIDER_SHARED:
        raise refusal(Reason.FAMILY_NOT_QUALIFIED, _NO_TENANT_CLUSTERS)
    required = spec.placement.data_plane_ref
    candidates = [
        plane for plane in catalog.planes if required is None or plane.name == required.name
    ]
    if required and not candidates:
        message = f"The data plane {required.name} is not available."
        raise refusal(Reason.NO_QUALIFIED_DATA_PLANE, message)
    causes, no_room = {}, list[Problem]()
    for plane in candidates:
        obstacles = _placement_obstacles(plane, spec, namespace, pins, resolved)
        causes[plane.name] = next(obstacles, None)
        if causes[plane.name] is not None:
            continue
        storage_class = resolved.storage_class or str(planes.default_storage_class(plane, plan))
        needed = resolved.instances * parse_bytes(resolved.storage)
        used = reservations.storage_bytes.get(plane.name, {})
        no_room = list(planes.capacity_problems(plane, storage_class, needed, used, STORAGE.field))
        promised = reservations.starting_members.get(plane.name, 0) * NEW_MEMBER_BYTES
        no_room = no_room or list(
            disk_problems(plane, resolved.instances * NEW_MEMBER_BYTES, promised)
        )
        if not no_room:
            placed = resolved.model_copy(update={"storage_class": storage_class})
            return Admission(pins, placed, plane)
    raise RefusedError(*(no_room or [_no_plane_problem(causes)]))


def quota_problems(plan_name: str, plan: PlanSpec, reservations: Reservations) -> Iterator[Problem]:
    """Yields the plan's and the organization's quota violations. A limit of 0 is unlimited."""
    if 0 < plan.max_instances_per_project <= reservations.on_plan.get(plan_name, 0):
        message = (
            f"This project has used all {plan.max_instances_per_project}"
            " of its services on this plan."
            f" Delete one, or choose another plan. {_RETAINED_ENGINES_NOTE}"
        )
        yield Problem(Reason.PLAN_QUOTA_EXCEEDED, message, "planRef.name")
    yield from organization_quota_problems(reservations)


def organization_quota_problems(reservations: Reservations) -> Iterator[Problem]:
    if 0 < reservations.organization_limit <= reservations.in_organization:
        message = (
            f"The organization has used all {reservations.organization_limit} of its services."
            f" Delete one, or ask the provider for more. {_RETAINED_ENGINES_NOTE}"
        )
        yield Problem(Reason.ORGANIZATION_QUOTA_EXCEEDED, message)


def _entitled_plan(spec: ServiceSpec, catalog: CatalogSnapshot) -> PlanSpec:
    if spec.class_ref.name not in catalog.classes:
        message = f"There is no class named {spec.class_ref.name}."
        raise refusal(Reason.CLASS_NOT_VERIFIED, message, "classRef.name")
    plan = catalog.plans.get(spec.plan_ref.name)
    if plan is None:
        message = f"There is no plan named {spec.plan_ref.name}."
        raise refusal(Reason.PLAN_NOT_ENTITLED, message, "planRef.name")
    problem = plan_problem(plan.spec, catalog)
    if problem and problem.reason == Reason.CLASS_NOT_VERIFIED:
        raise refusal(problem.reason, problem.message, "classRef.name")
    if problem and problem.reason in (Reason.INVALID_PLAN, Reason.PLAN_DISABLED):
        raise refusal(Reason.PLAN_NOT_ENTITLED, problem.message, "planRef.name")
    if (connectivity := spec.connectivity_class) not in catalog.connectivity:
        message = f"There is no connectivity class named {connectivity}."
        raise refusal(Reason.CONNECTIVITY_CLASS_ABSENT, message, "connectivity.classRef.name")
    return plan.spec


def _placement_obstacles(
    plane: ServiceDataPlane, spec: ServiceSpec, namespace: str, pins: Pins, resolved: ResolvedSpec
) -> Iterator[str]:
    yield from planes.plan_incompatibilities(plane, pins.plan, pins.family)
    yield from planes.missing_capabilities(plane, pins.plan, resolved.parameters)
    if not planes.is_open_to(plane, namespace):
        yield "is not open to this project"
    served, connectivity = plane.spec.connectivity_classes, spec.connectivity_class
    if served and connectivity not in served:
        yield f"does not serve {connectivity}"
    if resolved.storage_class and resolved.storage_class not in plane.storage_classes:
        yield f"has no storage class {resolved.storage_class}"
    if plane.spec.lifecycle != "Active":
        yield f"is {plane.spec.lifecycle.lower()}, and takes no new services"


def _no_plane_problem(causes: Mapping[str, str | None]) -> Problem:
    message = " ".join(f"The data plane {name} {cause}." for name, cause in causes.items())
    return Problem(Reason.NO_QUALIFIED_DATA_PLANE, message or "There is no data plane.")
