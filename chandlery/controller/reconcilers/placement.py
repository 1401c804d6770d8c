"""Accepts a new service against the catalog, pins it, and puts it on the data plane."""

from collections import Counter

from chandlery.adapters.kube.builtin import NAMESPACE, get_labels
from chandlery.contract.errors import RefusedError, refusal
from chandlery.contract.kinds import ManagedService
from chandlery.contract.kinds.service_status import ServiceCondition, ServicePhase
from chandlery.contract.meta import Json
from chandlery.contract.names import Annotation, Label, engines_namespace
from chandlery.contract.reasons import Reason
from chandlery.contract.rules.edits import fixed_parameters
from chandlery.contract.rules.placement import (
    CAPACITY_REASONS,
    WAITING_REASONS,
    Admission,
    CatalogSnapshot,
    Reservations,
    admit,
)
from chandlery.contract.rules.service_specs import to_effective_configuration
from chandlery.controller import reservations
from chandlery.controller.cache import ObjectKey
from chandlery.controller.catalog_snapshot import load_catalog
from chandlery.controller.context import ControllerContext

ACCEPTED_MESSAGE = "The plan allows this service."


def place_service(context: ControllerContext, service: ManagedService) -> None:
    """Places the service, or records in its status why it cannot be placed."""
    catalog = load_catalog(context)
    if blueprint := catalog.blueprint(service.spec.class_ref.name):
        service.status.fixed_parameters = fixed_parameters(blueprint)
    if refused := _precheck_without_lock(context, service, catalog):
        record_refusal(service, refused)
        context.store.save_status(service, service.status)
        return
    with context.placement_lock:
        try:
            totals = load_reservation_totals(context, service.namespace)
            admission = admit(service.spec, service.namespace, catalog, totals)
        except RefusedError as refused:
            record_refusal(service, refused)
        else:
            context.store.add_finalizer(service)
            _record_admission(context, service, admission)
        context.store.save_status(service, service.status)
    if service.placed:
        context.notify_changed(service.API, ObjectKey.for_object(service))


def _precheck_without_lock(
    context: ControllerContext, service: ManagedService, catalog: CatalogSnapshot
) -> RefusedError | None:
    """Checks admission from the cache, without the lock: thousands may wait on a paused plane."""
    for project in context.store.caches[NAMESPACE].get_group(ObjectKey("", service.namespace)):
        try:
            admit(service.spec, service.namespace, catalog, _count_reservations(context, project))
        except RefusedError as refused:
            return None if refused.reason in CAPACITY_REASONS else refused
    return None


def record_refusal(service: ManagedService, refused: RefusedError) -> None:
    waiting = refused.reason in WAITING_REASONS
    service.set_phase(ServicePhase.PENDING if waiting else ServicePhase.REJECTED)
    if waiting:
        service.set_condition(ServiceCondition.ACCEPTED, True, Reason.ACCEPTED, ACCEPTED_MESSAGE)
    else:
        service.status.remove_condition(ServiceCondition.PLACED)
    failing = ServiceCondition.PLACED if waiting else ServiceCondition.ACCEPTED
    for condition in (failing, ServiceCondition.READY):
        service.set_condition(condition, False, refused.reason, str(refused))


def _record_admission(
    context: ControllerContext, service: ManagedService, admission: Admission
) -> None:
    status, running = service.status, to_effective_configuration(admission.resolved)
    driver = context.plane.drivers[admission.pins.family]
    running.engine_version = driver.resolve_release(running.engine_version)
    service.set_phase(ServicePhase.PROVISIONING)
    status.pins = admission.pins
    status.resolved_spec, status.effective_configuration = admission.resolved, running
    status.accepted_generation = service.metadata.generation
    status.data_plane = admission.plane.name
    status.instance_namespace = engines_namespace(service.namespace)
    service.set_condition(ServiceCondition.ACCEPTED, True, Reason.ACCEPTED, ACCEPTED_MESSAGE)
    service.set_condition(
        ServiceCondition.PLACED, True, Reason.PLACED, f"Runs on {admission.plane.name}."
    )
    service.set_condition(ServiceCondition.READY, False, Reason.PROVISIONING, "Starting.")


def load_reservation_totals(context: ControllerContext, namespace: str) -> Reservations:
    # Read afresh: a limit that was just lowered must hold at once.
    return _count_reservations(context, context.store.cluster.get(NAMESPACE, namespace))


def _count_reservations(context: ControllerContext, project: Json) -> Reservations:
    namespace = project["metadata"]["name"]
    if get_labels(project).get(Label.PROJECT) != "true":
        raise refusal(Reason.NOT_A_PROJECT, f"The namespace {namespace} is not a project.")
    organization = get_labels(project).get(Label.ORGANIZATION)
    siblings = {namespace} | {
        other["metadata"]["name"]
        for other in context.store.list_raw(NAMESPACE)
        if organization and get_labels(other).get(Label.ORGANIZATION) == organization
    }
    limit = project["metadata"].get("annotations", {}).get(Annotation.SERVICE_LIMIT, "0")
    if not limit.isdecimal():
        message = f"The organization's limit, “{limit}”, is not a number."
        raise refusal(Reason.ORGANIZATION_QUOTA_EXCEEDED, message)
    reserved = reservations.list_reservations(context.store)
    projects = [
        *(entry.engine.namespace for entry in reserved),
        *reservations.list_brokered_namespaces(context.store),
    ]
    return Reservations(
        on_plan=Counter(
            entry.plan_name for entry in reserved if entry.engine.namespace == namespace
        ),
        in_organization=sum(name in siblings for name in projects),
        organization_limit=int(limit),
        storage_bytes={
            context.plane.name: reservations.reserved_storage_by_class(context.plane.name, reserved)
        },
        starting_members={
            context.plane.name: sum(
                entry.starting_members
                for entry in reserved
                if entry.data_plane == context.plane.name
            )
        },
    )
