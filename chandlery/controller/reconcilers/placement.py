"""Accepts a new service against the catalog, pins it, and puts it on the data plane."""

from collections import Counter

from chandlery.adapters.kube.builtin import NAMESPACE, labels_of
from chandlery.contract.errors import Refused, refusal
from chandlery.contract.kinds import ManagedService
from chandlery.contract.kinds.service_status import ServiceCondition, ServicePhase
from chandlery.contract.meta import Json
from chandlery.contract.names import Annotation, Label, companion_namespace
from chandlery.contract.reasons import Reason
from chandlery.contract.rules.acceptance import in_force
from chandlery.contract.rules.edits import fixed_parameters
from chandlery.contract.rules.placement import (
    ROOM_REASONS,
    WAITING_REASONS,
    Admission,
    Bookings,
    Catalog,
    admit,
)
from chandlery.controller import bookings
from chandlery.controller.cache import Key
from chandlery.controller.context import Context
from chandlery.controller.reconcilers.catalog import snapshot

ALLOWED = "The plan allows this service."


def place(context: Context, service: ManagedService) -> None:
    """Afterwards the service is either placed, or says why not."""
    catalog = snapshot(context)
    if blueprint := catalog.blueprint(service.spec.class_ref.name):
        service.status.fixed_parameters = fixed_parameters(blueprint)
    if refused := _refusal_whatever_is_booked(context, service, catalog):
        record_refusal(service, refused)
        context.store.save_status(service, service.status)
        return
    with context.placement_lock:
        try:
            admission = admit(
                service.spec, service.namespace, catalog, bookings_of(context, service.namespace)
            )
        except Refused as refused:
            record_refusal(service, refused)
        else:
            context.store.add_finalizer(service)
            _record_admission(context, service, admission)
        context.store.save_status(service, service.status)
    if service.placed:
        context.notify_changed(service.API, Key(service.namespace, service.name))


def _refusal_whatever_is_booked(
    context: Context, service: ManagedService, catalog: Catalog
) -> Refused | None:
    """From the cache alone and without the lock, since thousands may wait on a paused plane."""
    for project in context.store.caches[NAMESPACE].get_group(Key("", service.namespace)):
        try:
            admit(service.spec, service.namespace, catalog, _counted(context, project))
        except Refused as refused:
            return None if refused.reason in ROOM_REASONS else refused
    return None


def record_refusal(service: ManagedService, refused: Refused) -> None:
    waiting = refused.reason in WAITING_REASONS
    service.set_phase(ServicePhase.PENDING if waiting else ServicePhase.REJECTED)
    if waiting:
        service.set_condition(ServiceCondition.ACCEPTED, True, Reason.ACCEPTED, ALLOWED)
    else:
        service.status.remove_condition(ServiceCondition.PLACED)
    for each in (
        ServiceCondition.PLACED if waiting else ServiceCondition.ACCEPTED,
        ServiceCondition.READY,
    ):
        service.set_condition(each, False, refused.reason, str(refused))


def _record_admission(context: Context, service: ManagedService, admission: Admission) -> None:
    status, running = service.status, in_force(admission.resolved)
    running.engine_version = context.plane.drivers[admission.pins.family].resolve_release(
        running.engine_version
    )
    service.set_phase(ServicePhase.PROVISIONING)
    status.pins = admission.pins
    status.resolved_spec, status.effective_configuration = admission.resolved, running
    status.accepted_generation = service.metadata.generation
    status.data_plane, status.instance_namespace = (
        admission.plane.name,
        companion_namespace(service.namespace),
    )
    service.set_condition(ServiceCondition.ACCEPTED, True, Reason.ACCEPTED, ALLOWED)
    service.set_condition(
        ServiceCondition.PLACED, True, Reason.PLACED, f"Runs on {admission.plane.name}."
    )
    service.set_condition(ServiceCondition.READY, False, Reason.PROVISIONING, "Starting.")


def bookings_of(context: Context, namespace: str) -> Bookings:
    # Read afresh: a limit that was just lowered must hold at once.
    return _counted(context, context.store.cluster.get(NAMESPACE, namespace))


def _counted(context: Context, project: Json) -> Bookings:
    namespace = project["metadata"]["name"]
    if labels_of(project).get(Label.PROJECT) != "true":
        raise refusal(Reason.NOT_A_PROJECT, f"The namespace {namespace} is not a project.")
    organization = labels_of(project).get(Label.ORGANIZATION)
    siblings = {namespace} | {
        each["metadata"]["name"]
        for each in context.store.list_raw(NAMESPACE)
        if organization and labels_of(each).get(Label.ORGANIZATION) == organization
    }
    limit = project["metadata"].get("annotations", {}).get(Annotation.SERVICE_LIMIT, "0")
    if not limit.isdecimal():
        raise refusal(
            Reason.ORGANIZATION_QUOTA_EXCEEDED,
            f"The organization's limit, “{limit}”, is not a number.",
        )
    booked = bookings.everything(context.store)
    projects = [*(each.engine.namespace for each in booked), *bookings.brokered(context.store)]
    return Bookings(
        on_plan=Counter(each.plan_name for each in booked if each.engine.namespace == namespace),
        in_organization=sum(each in siblings for each in projects),
        organization_limit=int(limit),
        storage_bytes={context.plane.name: bookings.storage_on(context.plane.name, booked)},
    )
