"""Updates the catalog's status: classes, bundles, this data plane, and then plans.

Each depends on those before it, and all count the same reservations.
"""

from collections import Counter
from collections.abc import Sequence
from datetime import timedelta

from chandlery.contract.kinds import (
    ManagedServiceClass,
    ManagedServicePlan,
    ServiceDataPlane,
    ServiceFamilyBundle,
)
from chandlery.contract.kinds.catalog import VERIFIED
from chandlery.contract.kinds.data_plane import BundleStatus
from chandlery.contract.kinds.plan import READY
from chandlery.contract.reasons import Reason
from chandlery.contract.rules.placement import CatalogSnapshot, plan_problem
from chandlery.controller import reservations
from chandlery.controller.cache import ObjectKey
from chandlery.controller.catalog_snapshot import load_catalog
from chandlery.controller.context import REQUEUE_IDLE, ControllerContext
from chandlery.controller.reconcilers import backup_copies, plane_checks
from chandlery.controller.reconcilers.endpoints import get_provider_ranges
from chandlery.controller.reservations import Reservation

_HEARTBEAT_INTERVAL = timedelta(seconds=30)


def reconcile(context: ControllerContext, key: ObjectKey) -> float:
    store, reserved = context.store, reservations.list_reservations(context.store)
    live = [entry for entry in reserved if not entry.retained]
    before = _status_fingerprint(load_catalog(context))
    try:
        for service_class in store.get_all(ManagedServiceClass).values():
            _update_class_status(context, service_class, live)
        bundles = store.get_all(ServiceFamilyBundle)
        for bundle in bundles.values():
            _update_bundle_status(context, bundle, live)
        if plane := store.get(ServiceDataPlane, context.plane.name):
            _update_plane_status(context, plane, bundles, reserved)
    finally:
        if _status_fingerprint(catalog := load_catalog(context)) != before:
            context.notify_changed(ManagedServiceClass.API, key)
    for plan in store.get_all(ManagedServicePlan).values():
        _update_plan_status(context, plan, catalog, reserved)
    return REQUEUE_IDLE


def _status_fingerprint(catalog: CatalogSnapshot) -> object:
    """Returns the parts of status on which services and offerings depend."""
    classes = [(cls.verified, cls.status.blueprint_digest) for cls in catalog.classes.values()]
    return classes, [(plane.status.bundles, plane.status.capabilities) for plane in catalog.planes]


def _update_class_status(
    context: ControllerContext, service_class: ManagedServiceClass, live: Sequence[Reservation]
) -> None:
    spec, status = service_class.spec, service_class.status
    driver = context.plane.drivers.get(spec.family)
    status.blueprint = driver.blueprint if driver else None
    status.blueprint_digest = driver.blueprint.digest() if driver else None
    if driver is None:
        reason, message = Reason.UNKNOWN_FAMILY, f"The controller knows no family {spec.family}."
    elif spec.blueprint.expected_digest not in (None, status.blueprint_digest):
        reason = Reason.DIGEST_MISMATCH
        message = f"The controller's blueprint is {status.blueprint_digest}."
    else:
        reason, message = Reason.VERIFIED, "The controller has this family's blueprint."
    status.set_condition(
        VERIFIED, reason is Reason.VERIFIED, reason, message, service_class.metadata.generation
    )
    status.services = sum(entry.class_name == service_class.name for entry in live)
    context.store.save_status(service_class, status)


def _update_bundle_status(
    context: ControllerContext, bundle: ServiceFamilyBundle, live: Sequence[Reservation]
) -> None:
    driver, status = context.plane.drivers.get(bundle.name), bundle.status
    if driver is None:
        reason, message = Reason.UNKNOWN_FAMILY, f"The data plane has no driver for {bundle.name}."
    elif driver.missing_dependency:
        reason, message = Reason.PROGRAM_ABSENT, driver.missing_dependency
    elif bundle.spec.runner.version not in (None, version := driver.blueprint.adapter_version):
        reason = Reason.ADAPTER_MISMATCH
        message = f"The adapter is version {version}, not {bundle.spec.runner.version}."
    else:
        reason, message = Reason.READY, "The data plane has this family's driver."
    status.set_condition(READY, reason is Reason.READY, reason, message, bundle.metadata.generation)
    status.services = sum(entry.family == bundle.name for entry in live)
    context.store.save_status(bundle, status)


def _update_plane_status(
    context: ControllerContext,
    plane: ServiceDataPlane,
    bundles: dict[str, ServiceFamilyBundle],
    reserved: Sequence[Reservation],
) -> None:
    status = plane.status
    status.bundles = [
        _build_bundle_status(context, family, bundles.get(family)) for family in plane.spec.families
    ]
    installed = [bundle for bundle in status.bundles if bundle.installed]
    status.ready = all(bundle.ready for bundle in installed)
    unready = " ".join(bundle.message for bundle in installed if not bundle.ready)
    reason = Reason.READY if status.ready else Reason.FAMILY_NOT_QUALIFIED
    status.set_condition(
        READY,
        status.ready,
        reason,
        unready or "Every installed family is ready.",
        plane.metadata.generation,
    )
    status.isolation = context.plane.isolation
    status.unenforced = list(context.plane.unenforced)
    status.capabilities = list(context.plane.capabilities)
    status.public_host = context.plane.public_host
    status.allowed_cidrs = get_provider_ranges(context)
    status.backup_store = backup_copies.update_plane_store(context, plane)
    status.services = sum(entry.data_plane == plane.name for entry in reserved)
    status.booked_bytes = reservations.reserved_storage_by_class(plane.name, reserved)
    plane_checks.update_checks(context, plane)
    status.last_observed_at = context.heartbeat(status.last_observed_at, _HEARTBEAT_INTERVAL)
    context.store.save_status(plane, status)


def _build_bundle_status(
    context: ControllerContext, family: str, bundle: ServiceFamilyBundle | None
) -> BundleStatus:
    ready = bundle.status.condition(READY) if bundle else None
    if ready is None or ready.status != "True":
        message = ready.message if ready else f"There is no ServiceFamilyBundle named {family}."
        installed = ready is None or ready.reason != Reason.PROGRAM_ABSENT
        return BundleStatus(family=family, ready=False, message=message, installed=installed)
    driver = context.plane.drivers[family]
    limit = driver.max_members
    return BundleStatus(
        family=family,
        ready=True,
        lines=list(driver.version_series),
        most_members=limit.members if limit else None,
        beyond=limit.unsupported if limit else "",
    )


def _update_plan_status(
    context: ControllerContext,
    plan: ManagedServicePlan,
    catalog: CatalogSnapshot,
    reserved: Sequence[Reservation],
) -> None:
    problem, status = plan_problem(plan.spec, catalog), plan.status
    reason, message = (
        (problem.reason, problem.message) if problem else (Reason.READY, "The plan can be used.")
    )
    status.set_condition(READY, problem is None, reason, message, plan.metadata.generation)
    on_plan = [entry for entry in reserved if entry.plan_name == plan.name]
    status.services = sum(not entry.retained for entry in on_plan)
    status.retained_engines = dict(
        Counter(entry.engine.namespace for entry in on_plan if entry.retained)
    )
    context.store.save_status(plan, status)
