"""Keeps the certificates, host name and allowed address ranges of engines' endpoints current."""

from contextlib import suppress
from dataclasses import replace

from chandlery.adapters.network import own_networks
from chandlery.contract.errors import ChandleryError
from chandlery.contract.kinds import DeletedService, ManagedService, ServiceDataPlane
from chandlery.contract.kinds.service_status import ServiceCondition
from chandlery.contract.reasons import Reason
from chandlery.contract.rules.address_ranges import combine_ranges
from chandlery.controller.cache import ObjectKey
from chandlery.controller.context import REQUEUE_IDLE, ControllerContext
from chandlery.controller.engine_secret import load_engine, patch_engine_secret
from chandlery.controller.planes.interface import Engine, Observation


def get_provider_ranges(context: ControllerContext) -> list[str] | None:
    """Returns the ranges that the provider allows, or None if the plane has no public host."""
    if context.plane.public_host is None:
        return None
    plane = context.store.get_all_readonly(ServiceDataPlane).get(context.plane.name)
    if plane is None:  # Its ranges may have been narrower than the default.
        return []
    if plane.spec.local and plane.spec.local.allowed_cidrs is not None:
        return plane.spec.local.allowed_cidrs
    return [str(network) for network in own_networks()]


def renew_certificates(
    context: ControllerContext, service: ManagedService, engine: Engine
) -> Engine:
    """Stores new certificates if they are due, and returns the engine with its current ones."""
    exposure = context.driver_for(service).exposure
    if renewed := exposure and exposure.renew_certificates(engine.secrets):
        patch_engine_secret(context, service, renewed)
        return replace(engine, secrets={**engine.secrets, **renewed})
    return engine


def publish(
    context: ControllerContext, service: ManagedService, engine: Engine, observed: Observation
) -> Observation:
    """Opens the observed endpoints, or else the recorded ones, and gives them the server's name."""
    if (exposure := context.driver_for(service).exposure) is None:
        return observed
    status = service.status
    allowed = combine_ranges(get_provider_ranges(context), engine.configuration.parameters)
    if allowed.warning:
        service.set_condition(
            ServiceCondition.RANGES_LIMITED, True, Reason.OUTSIDE_PROVIDER_RANGES, allowed.warning
        )
    else:
        status.remove_condition(ServiceCondition.RANGES_LIMITED)
    published = exposure.publish(engine, observed.endpoints or status.endpoints, allowed)
    if not observed.endpoints:
        status.endpoints = published.endpoints
    return replace(
        observed,
        endpoints=published.endpoints if observed.endpoints else [],
        pending_message=observed.pending_message or published.pending_message,
        endpoint_problem=observed.endpoint_problem or published.problem,
    )


def refresh_unobserved(context: ControllerContext, service: ManagedService) -> None:
    """Does the same for an engine that still serves, though its driver fails or it is being
    deleted. The caller saves the status. A failure here must not hide that, or delay it."""
    if service.provisioned and context.driver_for(service).exposure:
        with suppress(ChandleryError, OSError):
            _refresh(context, service)


def refresh_retained(context: ControllerContext, record: DeletedService) -> float | None:
    """Does the same for a retained engine. Returns the seconds after which to requeue it."""
    service, kept = record.as_service(), record.status.kept
    if not (kept and service.provisioned and context.driver_for(service).exposure):
        return None
    _refresh(context, service)
    kept.endpoints = service.status.endpoints
    if context.store.save_status(record, record.status):
        context.notify_changed(record.API, ObjectKey.for_object(service))
    return REQUEUE_IDLE


def _refresh(context: ControllerContext, service: ManagedService) -> None:
    engine = renew_certificates(context, service, load_engine(context, service))
    publish(context, service, engine, Observation())
