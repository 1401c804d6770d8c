"""Builds ServiceOfferings: the view of a plan that a project's members can read."""

from collections.abc import Callable

from chandlery.contract.documents import to_yaml
from chandlery.contract.kinds import ManagedService, ManagedServicePlan
from chandlery.contract.kinds.common import Capability, DeletionPolicy, PlacementMode
from chandlery.contract.kinds.offering import (
    OfferedCapabilities,
    OfferedClass,
    OfferedLimits,
    OfferedOperationType,
    OfferedPlan,
    OfferingStatus,
)
from chandlery.contract.kinds.plan import PlanSpec
from chandlery.contract.kinds.service_spec import ClassRef, Connectivity, Placement, ServiceSpec
from chandlery.contract.meta import Json, Metadata, NameRef
from chandlery.contract.rules.bounds import SizeRange, get_size_ranges
from chandlery.contract.rules.operations import needs_approval, offered_operations
from chandlery.contract.rules.placement import CatalogSnapshot, eligible_planes
from chandlery.contract.rules.plans import offered_versions


def default_spec(plan_name: str, plan: PlanSpec, catalog: CatalogSnapshot) -> ServiceSpec:
    """Returns the smallest valid spec for a service of this plan, with the first usable choices."""
    modes, classes = plan.allowed_placement_modes, plan.allowed_connectivity_classes
    connectivity = next((name for name in classes if name in catalog.connectivity), classes[0])
    shared = PlacementMode.PROVIDER_SHARED
    spec = ServiceSpec(
        class_ref=ClassRef(name=plan.class_ref.name),
        plan_ref=NameRef(name=plan_name),
        connectivity=Connectivity(class_ref=NameRef(name=connectivity)),
        placement=Placement(mode=shared if shared in modes else modes[0]),
    )
    if DeletionPolicy.RETAIN not in plan.allowed_deletion_policies:
        spec.deletion_policy = min(plan.allowed_deletion_policies, key=list(DeletionPolicy).index)
    return spec


def has_pitr(plan: PlanSpec, namespace: str, catalog: CatalogSnapshot) -> bool:
    supported = (
        Capability.POINT_IN_TIME_RECOVERY in plane.status.capabilities
        for plane in eligible_planes(plan, namespace, catalog)
    )
    return plan.backup.enabled and plan.backup.pitr and any(supported)


def published_offering_status(
    resource: ManagedServicePlan, namespace: str, catalog: CatalogSnapshot
) -> OfferingStatus | None:
    """Returns the offering if the plan is published, usable and open to the project."""
    return build_offering_status(resource, namespace, catalog) if resource.published else None


def build_offering_status(
    resource: ManagedServicePlan, namespace: str, catalog: CatalogSnapshot
) -> OfferingStatus | None:
    """Returns the offering that the plan would have if it were published."""
    plan, blueprint = resource.spec, catalog.blueprint(resource.spec.class_ref.name)
    if not (blueprint and eligible_planes(plan, namespace, catalog)):
        return None
    example = ManagedService(
        metadata=Metadata(name="example", namespace=namespace),
        spec=default_spec(resource.name, plan, catalog),
    )
    quota = plan.max_instances_per_project
    return OfferingStatus(
        plan=OfferedPlan(name=resource.name, last_projected_revision=plan.revision),
        class_=OfferedClass(name=plan.class_ref.name, family=blueprint.family),
        description=plan.description,
        engine_versions=offered_versions(plan),
        defaults=_sizes(plan, lambda bound: bound.dimension.to_spec_value(bound.default)),
        constraints=_sizes(
            plan,
            lambda bound: {
                "min": bound.dimension.to_spec_value(bound.minimum),
                "max": bound.dimension.to_spec_value(bound.maximum),
            },
        ),
        capabilities=OfferedCapabilities(
            ha=plan.topology.ha,
            synchronous_standbys=plan.topology.synchronous_standbys,
            pitr=has_pitr(plan, namespace, catalog),
        ),
        placement_modes=plan.allowed_placement_modes,
        connectivity_classes=plan.allowed_connectivity_classes,
        deletion_policies=plan.allowed_deletion_policies,
        backup=_backup_limits(plan),
        operations=[
            OfferedOperationType(type=type_, requires_approval=needs_approval(type_, plan))
            for type_ in dict.fromkeys(op.type for op in offered_operations(plan, blueprint))
        ],
        limits=OfferedLimits(services_per_project=quota) if quota else None,
        create_example=to_yaml([example.manifest()]),
    )


def _sizes(plan: PlanSpec, value: Callable[[SizeRange], object]) -> Json:
    sizes: Json = {"perInstance": {}}
    for key, bound in get_size_ranges(plan).items():
        section, _, name = bound.dimension.field.partition(".")
        if section == "topology":
            sizes[name] = value(bound)
        else:
            sizes["perInstance"][key] = value(bound)
    return sizes


def _backup_limits(plan: PlanSpec) -> Json | None:
    backup = plan.backup
    if not backup.enabled:
        return None
    days = {
        "min": backup.min_retention_days,
        "max": backup.max_retention_days,
        "default": backup.retention_days,
    }
    limits: Json = {
        "retentionDays": days,
        "minScheduleIntervalMinutes": backup.min_schedule_interval_minutes,
    }
    return limits | {"schedule": backup.schedule} if backup.schedule else limits
