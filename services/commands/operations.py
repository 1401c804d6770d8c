"""Checks, previews and submits requests for operations."""

from collections.abc import Callable, Iterable, Mapping, Sequence

from django.utils import timezone

from chandlery.adapters.kube.errors import KubeError, NotFoundError
from chandlery.contract.errors import Problem, RefusedError, refusal, refuse_if_any
from chandlery.contract.kinds import ServiceDataPlane, ServiceOperation
from chandlery.contract.kinds.blueprint import Blueprint
from chandlery.contract.kinds.common import OperationType
from chandlery.contract.kinds.operation import ExecutionWindow, OperationSpec
from chandlery.contract.meta import Metadata
from chandlery.contract.names import Annotation, derived_name
from chandlery.contract.reasons import Reason
from chandlery.contract.rules import operations
from chandlery.contract.rules.operation_validation import OperationResources, validate_operation
from chandlery.core.accounts.actor import Actor
from chandlery.core.accounts.policy import Action, authorize
from chandlery.core.audit.record import audit_action
from chandlery.core.mirror.models import Operation, Service
from chandlery.core.resources.writes import create_or_get
from services.commands.locks import project_lock
from services.conflicts import (
    duplicate_request_problems,
    is_duplicate_request,
    queued_conflict_problems,
)
from services.operation_request import OperationRequest
from services.previews import OperationPreview, preview_new_operation
from services.queries import (
    get_service_blueprint,
    planes_by_name,
    service_backups,
    unfinished_operations,
)

REASON_REQUIRED = Problem(Reason.INVALID_INPUT, "Tell the provider why you need this.", "reason")


def request_operation(actor: Actor, service: Service, request: OperationRequest) -> Operation:
    authorize(actor, Action.OPERATE, service.namespace, service.name)

    def check() -> None:
        spec = request.to_spec(service.name)
        unfinished = exclude_ended_duplicates(actor, unfinished_operations(service), spec)
        planes, blueprint = planes_by_name(), get_service_blueprint(service)
        check_operation_request(
            service, request, planes, blueprint, unfinished, require_reason=True
        )

    with project_lock(service.namespace):
        return submit_operation(actor, service.namespace, service.name, request, check)


def check_operation_request(
    service: Service,
    request: OperationRequest,
    planes: Mapping[str, ServiceDataPlane],
    blueprint: Blueprint | None,
    unfinished: Sequence[Operation],
    *,
    require_reason: bool = False,
) -> None:
    """Raises if the controller would reject the request, or queue it to no effect."""
    resource, spec = service.resource, request.to_spec(service.name)
    if request.service_uid != service.uid:
        message = f"{service.name} was deleted, and another has taken its name."
        raise refusal(Reason.SERVICE_IDENTITY_CHANGED, message)
    if spec.type is OperationType.RESTORE_TO_NEW:
        message = "RestoreToNew creates a service, so request it by restoring one of the backups."
        raise refusal(Reason.INVALID_INPUT, message, "type")
    refuse_if_any(duplicate_request_problems(spec, unfinished))
    # If no parameters could pass, say what the disabled button says and leave the fields alone.
    refuse_if_any(filter(None, [operations.availability_problem(spec.type, resource)]))
    assert resource.status.pins is not None
    plan, plane = resource.status.pins.plan, planes.get(resource.status.data_plane or "")
    restores = spec.type is OperationType.RESTORE_IN_PLACE
    backups = [row.resource for row in service_backups(service)] if restores else []
    resources = OperationResources(plane, plane.status.booked_bytes if plane else {}, backups)
    result = validate_operation(spec, resource, plan, blueprint, resources, timezone.now())
    problems = list(result.first_group())
    if blueprint and not problems:
        problems += queued_conflict_problems(spec, resource, blueprint, unfinished)
    if request.window is ExecutionWindow.NEXT_PLAN_WINDOW and resource.window is None:
        problems.append(operations.NO_WINDOW_PROBLEM)
    if require_reason and operations.needs_approval(spec.type, plan) and not request.reason:
        problems.append(REASON_REQUIRED)
    refuse_if_any(problems)


def exclude_ended_duplicates(
    actor: Actor, rows: Iterable[Operation], spec: OperationSpec
) -> list[Operation]:
    """Leaves out duplicates that have just ended, which the mirror may not show yet."""
    return [row for row in rows if not (is_duplicate_request(row, spec) and _has_ended(actor, row))]


def _has_ended(actor: Actor, row: Operation) -> bool:
    try:
        stored = ServiceOperation.parse(actor.repository.fetch(row.resource))
    except KubeError as error:
        return isinstance(error, NotFoundError)
    return stored.finished or stored.withdrawn


def preview_operation(
    actor: Actor, service: Service, request: OperationRequest
) -> OperationPreview:
    """Previews a request. Validates like `request_operation`, but requires no reason."""
    authorize(actor, Action.OPERATE, service.namespace, service.name)
    planes, blueprint = planes_by_name(), get_service_blueprint(service)
    unfinished = list(unfinished_operations(service))
    check_operation_request(service, request, planes, blueprint, unfinished)
    definition = blueprint.operation(request.to_spec(service.name).key) if blueprint else None
    assert definition is not None
    in_window = request.window is ExecutionWindow.NEXT_PLAN_WINDOW
    preview = preview_new_operation(
        definition, request.parameters, service.resource, in_window=in_window
    )
    assert preview is not None
    return preview


def list_blocking_problems(service: Service, request: OperationRequest) -> list[Problem]:
    """Returns the refusals that a form's preview shows: those that no one field explains."""
    unfinished = list(unfinished_operations(service))
    try:
        check_operation_request(
            service, request, planes_by_name(), get_service_blueprint(service), unfinished
        )
    except RefusedError as refused:
        reasons = (Reason.OPERATION_CONFLICT, Reason.PREFLIGHT_FAILED)
        return [problem for problem in refused.problems if problem.reason in reasons]
    return []


def submit_operation(
    actor: Actor,
    namespace: str,
    service_name: str,
    request: OperationRequest,
    check: Callable[[], None],
) -> Operation:
    """Runs `check` and creates the operation, idempotently. The caller has authorised it."""
    spec = request.to_spec(service_name)
    # Named after its idempotency key, so that a form sent twice makes one operation.
    name = derived_name(f"{service_name}-{spec.type.lower()}", spec.idempotency_key)
    with audit_action(
        actor.origin, "operation.request", namespace, name, service_uid=request.service_uid
    ) as entry:
        title = operations.operation_title(spec)
        entry.detail |= {"title": title, "after": spec.to_json(), "why": request.reason}
        if existing := Operation.objects.filter(namespace=namespace, name=name).first():
            entry.record_repeat(existing.uid)
            return existing
        check()
        annotations = {
            Annotation.REQUESTED_BY: actor.user.subject,
            Annotation.REASON: request.reason,
        }
        non_empty = {key.value: value for key, value in annotations.items() if value}
        metadata = Metadata(name=name, namespace=namespace, annotations=non_empty)
        desired = ServiceOperation(metadata=metadata, spec=spec)
        return Operation.from_manifest(create_or_get(actor, entry, desired))
