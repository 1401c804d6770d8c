"""Explains why an edit of an immutable field was refused, and what to do instead."""

from collections.abc import Iterator

from django.urls import reverse

from chandlery.adapters.kube.errors import InvalidRequestError
from chandlery.contract.errors import Problem
from chandlery.contract.kinds import ManagedService
from chandlery.contract.kinds.blueprint import Blueprint
from chandlery.contract.kinds.common import OperationType as Type
from chandlery.contract.meta import Json
from chandlery.contract.rules import edits
from chandlery.contract.rules.bounds import CPU, INSTANCES, MEMORY, STORAGE
from chandlery.contract.rules.diffs import diff_fields
from chandlery.contract.rules.operations import offered_operations
from chandlery.contract.rules.spec_fields import LEGACY_PATHS, VERSION_FIELD
from services.problems import LinkedProblem

_IMMUTABLE_PATHS = (
    "classRef",
    "planRef",
    "connectivity",
    "placement",
    "topology",
    "compute",
    "storage",
)
_SIZE_OPERATIONS = {
    CPU.field: Type.RESIZE,
    MEMORY.field: Type.RESIZE,
    STORAGE.field: Type.EXPAND_STORAGE,
    INSTANCES.field: Type.SCALE,
}
_TYPED_PATHS = {f"parameters.{older}": typed for typed, older in LEGACY_PATHS.items()}


def immutable_field_problems(
    service: ManagedService, blueprint: Blueprint, stored: Json, desired: Json
) -> Iterator[Problem]:
    """Yields a problem, with a remedy, for each immutable field in which the specs differ.

    The API server decides what is immutable. This only words its refusal, and keeps its reason.
    """
    pins = service.status.pins
    fixed = (f"parameters.{path}" for path in service.status.fixed_parameters)
    immutable = [*_IMMUTABLE_PATHS, *fixed]
    if not (pins and pins.plan.operations.declarative_changes):
        immutable.append(VERSION_FIELD)
    reason = InvalidRequestError.reason
    by_type = {op.type: op for op in offered_operations(pins.plan, blueprint)} if pins else {}
    for change in diff_fields(stored, desired):
        if not any(f"{change.label}.".startswith(f"{path}.") for path in immutable):
            continue
        cause = f"spec.{change.label[:200]} cannot be edited after creation."
        type_ = _operation_for(change.label, change.after, service, blueprint)
        if type_ and (operation := by_type.get(type_)):
            message = f"{cause} Request the operation “{operation.title}” to change it."
            args = [service.namespace, service.name, type_]
            url = reverse("services:request-operation", args=args)
            yield LinkedProblem(reason, message, "", url, f"Open {operation.title}")
        else:
            yield Problem(reason, f"{cause} Set it back. Only a new service can differ in it.")


def _operation_for(
    path: str, value: str, service: ManagedService, blueprint: Blueprint
) -> Type | None:
    path, running = _TYPED_PATHS.get(path, path), service.status.effective_configuration
    if path == VERSION_FIELD and running:
        return edits.upgrade_type(value, running.engine_version, blueprint)
    if path.startswith(f"parameters.{blueprint.settings_path}."):
        return Type.UPDATE_PARAMETERS
    return _SIZE_OPERATIONS.get(path)
