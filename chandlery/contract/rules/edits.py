"""Validates edits of a placed service."""

from collections.abc import Iterable, Iterator

from chandlery.contract.errors import Problem, refuse_if_any
from chandlery.contract.kinds import ManagedService, ServiceBinding, ServiceDataPlane
from chandlery.contract.kinds.blueprint import Blueprint, MutationClass
from chandlery.contract.kinds.common import OperationType
from chandlery.contract.kinds.plan import PlanSpec
from chandlery.contract.kinds.service_status import Provenance, ResolvedSpec
from chandlery.contract.meta import Json, get_path
from chandlery.contract.reasons import Reason
from chandlery.contract.rules import planes, service_specs, spec_fields
from chandlery.contract.rules.bounds import DIMENSIONS
from chandlery.contract.rules.parameters import with_defaults
from chandlery.contract.rules.plans import image_release, is_in_series, version_key, version_series
from chandlery.contract.rules.preconditions import IMAGE_PARAMETER, RELEASE_PARAMETER
from chandlery.contract.rules.spec_fields import STORAGE_CLASS_FIELD


def fixed_parameters(blueprint: Blueprint) -> list[str]:
    """Returns the paths under `parameters` that no edit may change, add or drop."""
    paths = (
        path
        for path, mutation in blueprint.mutation_classes.items()
        if mutation is not MutationClass.ONLINE_DESIRED
    )
    return sorted({*paths, *spec_fields.LEGACY_PATHS.values()})


def validate_edit(
    service: ManagedService,
    blueprint: Blueprint,
    plane: ServiceDataPlane | None,
    bindings: Iterable[ServiceBinding] = (),
) -> ResolvedSpec:
    """Returns the service's resolved spec after its edits. Raises `RefusedError`."""
    pins, accepted = service.status.pins, service.status.resolved_spec
    assert pins is not None
    assert accepted is not None
    requested = spec_fields.read_requested_values(service.spec)
    refuse_if_any(
        [
            *service_specs.deletion_policy_problems(service.spec.deletion_policy, pins.plan),
            *requested.problems,
            *service_specs.parameter_problems(requested.parameters, pins.plan, blueprint),
        ]
    )
    parameters = with_defaults(blueprint.parameters, requested.parameters)
    refuse_if_any(_immutable_field_problems(requested, parameters, accepted, blueprint))
    attached = (binding for binding in bindings if binding.service_uid == service.uid)
    refuse_if_any(endpoint_in_use_problems(accepted.parameters, parameters, blueprint, attached))
    if plane and parameters != accepted.parameters:
        gaps = planes.missing_capabilities(plane, pins.plan, parameters)
        refuse_if_any(
            Problem(Reason.NO_QUALIFIED_DATA_PLANE, f"The data plane {plane.name} {gap}.")
            for gap in gaps
        )
    provenance = {
        field: source
        for field, source in accepted.provenance.items()
        if not field.startswith("parameters.")
    }
    for key in parameters:
        provenance[f"parameters.{key}"] = (
            Provenance.TENANT if key in requested.parameters else Provenance.PLAN
        )
    changed = {
        "parameters": parameters,
        "deletion_policy": service.spec.deletion_policy,
        "provenance": provenance,
    }
    return accepted.model_copy(update=changed)


def endpoint_in_use_problems(
    before: Json, after: Json, blueprint: Blueprint, bindings: Iterable[ServiceBinding]
) -> Iterator[Problem]:
    """Yields a problem for each binding whose endpoint the edit would turn off."""
    for binding in bindings:
        name = binding.spec.delivery.endpoint_name
        endpoint = next((entry for entry in blueprint.endpoints if entry.name == name), None)
        off = endpoint.missing_parameters(after) if endpoint else None
        if endpoint and off and not endpoint.missing_parameters(before):
            message = f"The binding {binding.name} uses the endpoint {name}. Remove it first."
            yield Problem(Reason.PARAMETER_SCHEMA_REJECTED, message, f"parameters.{off[0]}")


def upgrade_for_edit(
    requested: str | None, running: str, plan: PlanSpec, blueprint: Blueprint | None = None
) -> tuple[OperationType, Json] | None:
    """Returns the operation that an edited `engineVersion` asks for. The queue validates it."""
    # An operation may have taken it past what the spec says.
    if requested is None or version_key(requested) <= version_key(running):
        return None
    if is_in_series(running, requested) or not plan.operations.declarative_changes:
        return None
    last_first = reversed(plan.allowed_images)
    images = (image for image in last_first if is_in_series(image_release(image) or "", requested))
    image, type_ = next(images, requested), upgrade_type(requested, running, blueprint)
    operation = blueprint.operation(type_) if blueprint else None
    if operation and RELEASE_PARAMETER in operation.sets:
        return type_, {RELEASE_PARAMETER: image_release(image) or requested}
    return type_, {IMAGE_PARAMETER: image}


def upgrade_type(requested: str, running: str, blueprint: Blueprint | None) -> OperationType:
    rolling = blueprint.rolling_lines if blueprint else None
    same_series = version_series(requested, rolling) == version_series(running, rolling)
    return OperationType.MINOR_UPGRADE if same_series else OperationType.MAJOR_UPGRADE


def _immutable_field_problems(
    requested: spec_fields.RequestedValues,
    parameters: Json,
    accepted: ResolvedSpec,
    blueprint: Blueprint,
) -> Iterator[Problem]:
    """Yields edits of immutable fields. Admission allows them only before the first reconcile."""
    before: Json = {STORAGE_CLASS_FIELD: accepted.storage_class} | {
        dimension.field: dimension.parse(value)
        for dimension in DIMENSIONS
        if (value := getattr(accepted, dimension.key)) is not None
    }
    changed = [
        field
        for field, source in accepted.provenance.items()
        if field in before and source is not Provenance.OPERATION
        if requested.values.get(field) != (before[field] if source is Provenance.TENANT else None)
    ]
    changed += [
        f"parameters.{path}"
        for path in fixed_parameters(blueprint)
        if get_path(parameters, path) != get_path(accepted.parameters, path)
    ]
    for field in changed:
        message = "This field cannot be edited after creation. Set it back."
        yield Problem(Reason.PARAMETER_MUTATION_REJECTED, message, field)
