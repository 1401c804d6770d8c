"""Checks whether a provider can move a service from its pinned catalog to the current one."""

import json
from collections.abc import Iterator

from chandlery.contract.errors import Problem
from chandlery.contract.kinds import ManagedService
from chandlery.contract.kinds.common import Meter
from chandlery.contract.kinds.service_status import Pins, Provenance
from chandlery.contract.names import digest
from chandlery.contract.reasons import Reason
from chandlery.contract.rules import planes, service_specs
from chandlery.contract.rules.bounds import get_size_ranges
from chandlery.contract.rules.placement import CatalogSnapshot
from chandlery.contract.rules.plans import find_plan_problems, image_release, major_version
from chandlery.contract.rules.spec_fields import STORAGE_CLASS_FIELD


def _revisions(pins: Pins) -> tuple[str, str, str]:
    return pins.class_revision, pins.plan.revision, pins.adapter_version


def newer_pins(service: ManagedService, catalog: CatalogSnapshot) -> Pins | None:
    """Returns the current catalog's pins, if they differ from the service's."""
    pinned, current = service.status.pins, catalog.pins(service.spec.plan_ref.name)
    return current if pinned and current and _revisions(pinned) != _revisions(current) else None


def adoption_token(pins: Pins) -> str:
    """Returns a token for exactly these pins, so that a provider adopts only what they saw."""
    content = digest(json.dumps(pins.to_json(), sort_keys=True))
    return f"{pins.class_revision}/{pins.plan.revision}/{content}"


def adoption_problems(
    service: ManagedService, target: Pins, catalog: CatalogSnapshot
) -> Iterator[Problem]:
    """Yields each way in which the running service would violate the new plan."""
    plan, status = target.plan, service.status
    class_name = plan.class_ref.name
    blueprint = catalog.blueprint(class_name)
    running, resolved = status.effective_configuration, status.resolved_spec
    assert running is not None
    assert resolved is not None
    if blueprint is None or not catalog.classes[class_name].verified:
        yield Problem(Reason.CLASS_NOT_VERIFIED, f"The class {class_name} is not verified.")
        return
    if problems := find_plan_problems(plan, blueprint):
        yield Problem(Reason.INVALID_PLAN, f"The new plan must be corrected. {problems[0]}")
        return
    yield from service_specs.allow_list_problems(service.spec, plan)
    for key, bound in get_size_ranges(plan).items():
        dimension, value = bound.dimension, getattr(running, key)
        if value is not None and not bound.allows(size := dimension.parse(value)):
            message = f"The service runs with {dimension.format(size)}. The new plan: {bound.hint}"
            yield Problem(Reason.PLAN_LIMIT_EXCEEDED, message, dimension.field)
    voters = status.pins.plan.topology.controllers if status.pins else None
    if Meter.CONTROLLER_HOURS in blueprint.meters and plan.topology.controllers != voters:
        message = "The new plan has another number of controllers, which is fixed at creation."
        yield Problem(Reason.PLAN_LIMIT_EXCEEDED, message, "topology.ha")
    releases = [plan.engine_version, *filter(None, map(image_release, plan.allowed_images))]
    if major_version(running.engine_version) not in map(major_version, releases):
        message = f"The new plan has no image in the series of {running.engine_version}."
        yield Problem(Reason.IMAGE_NOT_ALLOWED, message, "engineVersion")
    if resolved.provenance.get(STORAGE_CLASS_FIELD) is Provenance.TENANT:
        yield from service_specs.storage_class_problems(running.storage_class, plan)
    yield from service_specs.parameter_problems(running.parameters, plan, blueprint)
    for plane in (plane for plane in catalog.planes if plane.name == status.data_plane):
        for gap in planes.missing_capabilities(plane, plan, running.parameters):
            yield Problem(Reason.NO_QUALIFIED_DATA_PLANE, f"The data plane {gap}.")
