"""Accepts a new service against the catalog, pins it, and puts it on a data plane."""

from adapters.kube.builtin import NAMESPACE, labels_of
from contract.errors import Refused, refusal, refuse_if_any
from contract.kinds import (
    ConnectivityClass,
    ManagedService,
    ManagedServiceClass,
    ManagedServicePlan,
    ServiceDataPlane,
)
from contract.kinds.common import PlacementMode
from contract.kinds.plan import PlanSpec
from contract.kinds.service_status import Configuration, Pins, ServiceCondition, ServicePhase
from contract.names import Annotation, Label
from contract.reasons import Reason
from contract.rules import acceptance
from runtime.context import Context
from runtime.reconcile.engine_secret import companion_namespace


def place(context: Context, service: ManagedService) -> None:
    """Afterwards the service is either placed, or says why not."""
    status, condition, phase = service.status, ServiceCondition.ACCEPTED, ServicePhase.REJECTED
    with context.placing:
        try:
            pins, configuration = _accept(context, service)
            service.report(condition, True, Reason.ACCEPTED, "The plan allows this service.")
            condition, phase = ServiceCondition.PLACED, ServicePhase.PENDING
            configuration.engine_version = _release_on_plane(context, service, pins)
        except Refused as refused:
            status.phase = phase
            for each in (condition, ServiceCondition.READY):
                service.report(each, False, refused.reason, str(refused))
        else:
            context.store.hold(service)
            status.phase, status.pins = ServicePhase.PROVISIONING, pins
            status.effective_configuration = configuration
            status.accepted_generation = service.metadata.generation
            status.data_plane = context.plane.name
            status.instance_namespace = companion_namespace(service.namespace)
            service.report(condition, True, Reason.PLACED, f"Runs on {context.plane.name}.")
            service.report(ServiceCondition.READY, False, Reason.PROVISIONING, "Starting.")
        context.store.save_status(service, status)


def _accept(context: Context, service: ManagedService) -> tuple[Pins, Configuration]:
    store, spec = context.store, service.spec
    service_class = store.get(ManagedServiceClass, spec.class_ref.name)
    if service_class is None:
        message = f"There is no class named {spec.class_ref.name}."
        raise refusal(Reason.CLASS_NOT_VERIFIED, message, "classRef.name")
    plan = store.get(ManagedServicePlan, spec.plan_ref.name)
    if plan is None:
        message = f"There is no plan named {spec.plan_ref.name}."
        raise refusal(Reason.PLAN_NOT_ENTITLED, message, "planRef.name")
    blueprint = acceptance.check_offered(plan, service_class)
    if store.get(ConnectivityClass, connectivity := spec.connectivity.class_ref.name) is None:
        message = f"There is no connectivity class named {connectivity}."
        raise refusal(Reason.CONNECTIVITY_CLASS_ABSENT, message, "connectivity.classRef.name")
    configuration = acceptance.resolve(spec, plan.spec, blueprint)
    _check_quotas(context, service, plan.spec)
    pins = Pins(family=blueprint.family, class_revision=service_class.spec.revision, plan=plan.spec)
    return pins, configuration


def _check_quotas(context: Context, service: ManagedService, plan: PlanSpec) -> None:
    cluster = context.store.cluster
    project = cluster.get(NAMESPACE, service.namespace)
    if labels_of(project).get(Label.PROJECT) != "true":
        raise refusal(Reason.NOT_A_PROJECT, f"The namespace {service.namespace} is not a project.")
    limit = project["metadata"].get("annotations", {}).get(Annotation.SERVICE_LIMIT, "0")
    siblings = {service.namespace}
    if limit != "0":
        selector = f"{Label.ORGANIZATION}={labels_of(project).get(Label.ORGANIZATION, '')}"
        siblings |= {
            each["metadata"]["name"] for each in cluster.items(NAMESPACE, selector=selector)
        }
    placed = [
        (each["metadata"]["namespace"], each["spec"]["planRef"]["name"])
        for each in context.store.raw(ManagedService.API)
        if each["metadata"]["namespace"] in siblings and "pins" in each.get("status", {})
    ]
    on_plan = placed.count((service.namespace, service.spec.plan_ref.name))
    refuse_if_any(acceptance.quota_problems(plan, on_plan, len(placed), int(limit)))


def _release_on_plane(context: Context, service: ManagedService, pins: Pins) -> str:
    placement, name = service.spec.placement, context.plane.name
    if placement.mode is not PlacementMode.PROVIDER_SHARED:
        raise refusal(Reason.FAMILY_NOT_QUALIFIED, "No data plane runs engines in tenant clusters.")
    if placement.data_plane_ref and placement.data_plane_ref.name != name:
        message = f"The data plane {placement.data_plane_ref.name} is not available."
        raise refusal(Reason.NO_QUALIFIED_DATA_PLANE, message, "placement.dataPlaneRef.name")
    plane = context.store.get(ServiceDataPlane, name)
    if plane is None or not plane.takes(pins.family):
        message = f"No data plane takes new {pins.family} services now."
        raise refusal(Reason.NO_QUALIFIED_DATA_PLANE, message)
    release = context.plane.drivers[pins.family].release_for(pins.plan.engine_version)
    if release is None:
        message = f"No data plane can run {pins.family} {pins.plan.engine_version}."
        raise refusal(Reason.NO_QUALIFIED_DATA_PLANE, message)
    return release
