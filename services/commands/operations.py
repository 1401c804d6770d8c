import json
from dataclasses import dataclass

from accounts.actor import Actor
from accounts.policy import Action, allowed, authorize
from adapters.kube.errors import AlreadyExists
from audit.record import audited
from contract.errors import Problem, refusal, refuse_if_any
from contract.kinds import ServiceOperation
from contract.kinds.common import OperationType
from contract.kinds.operation import Execution, ExecutionWindow, OperationSpec
from contract.meta import Json, Metadata, NameRef
from contract.names import Annotation, Label, derived_name, digest
from contract.reasons import Reason
from contract.rules import operations
from mirror import store
from mirror.models import DataPlane, Operation, Service
from services.queries import blueprint_of

REASON = "reason"


@dataclass(frozen=True)
class OperationRequest:
    type: OperationType
    parameters: Json
    service_uid: str
    """Of the service that the user was looking at."""
    request_key: str
    reason: str = ""
    window: ExecutionWindow = ExecutionWindow.IMMEDIATE

    def spec(self, service_name: str) -> OperationSpec:
        # A form that was changed and sent again is a new request.
        key = digest(
            json.dumps([self.request_key, self.type, self.parameters, self.window], sort_keys=True),
            32,
        )
        return OperationSpec(
            service_ref=NameRef(name=service_name),
            service_uid=self.service_uid,
            type=self.type,
            idempotency_key=key,
            parameters=self.parameters,
            execution=Execution(window=self.window),
        )


def request_operation(actor: Actor, service: Service, request: OperationRequest) -> Operation:
    authorize(actor, Action.OPERATE, service.namespace, service.name)
    spec = request.spec(service.name)
    # Named after its idempotency key, so a resubmitted form meets its own first attempt.
    name = derived_name(f"{service.name}-{spec.type.lower()}", spec.idempotency_key)
    with audited(actor.origin, "operation.request", service.namespace, name) as entry:
        entry.detail |= {"spec": spec.to_json(), "why": request.reason}
        if first := Operation.objects.filter(namespace=service.namespace, name=name).first():
            return first
        _check(service, request)
        annotations = {
            Annotation.REQUESTED_BY: actor.user.subject,
            Annotation.REASON: request.reason,
        }
        given = {key.value: value for key, value in annotations.items() if value}
        wanted = ServiceOperation(
            metadata=Metadata(name=name, namespace=service.namespace, annotations=given), spec=spec
        )
        try:
            stored = entry.wrote(actor.repository.create(wanted)).manifest
        except AlreadyExists:
            stored = actor.repository.fetch(wanted)
        return store.stored(Operation, stored)


def _check(service: Service, request: OperationRequest) -> None:
    resource, blueprint = service.resource, blueprint_of(service)
    if request.service_uid != service.uid:
        raise refusal(
            Reason.SERVICE_IDENTITY_CHANGED,
            f"{service.name} was deleted, and another has taken its name.",
        )
    refuse_if_any(filter(None, [operations.availability_problem(request.type, resource)]))
    pins, current = resource.status.pins, resource.status.effective_configuration
    if not (blueprint and pins and current):
        raise refusal(
            Reason.CLASS_NOT_VERIFIED, f"The class {service.class_name} is not available."
        )
    problems = list(
        operations.request_problems(request.spec(service.name), pins.plan, current, blueprint)
    )
    for plane in (
        row.resource for row in DataPlane.objects.filter(name=resource.status.data_plane or "")
    ):
        problems += operations.plane_problems(
            request.spec(service.name), pins.plan, current, plane, plane.status.booked_bytes
        )
    if operations.needs_approval(request.type, pins.plan) and not request.reason:
        problems.append(
            Problem(Reason.INVALID_INPUT, "Tell the provider why you need this.", REASON)
        )
    refuse_if_any(problems)


def may_cancel(actor: Actor, operation: ServiceOperation) -> bool:
    """The project withdraws its requests; a provider only their own."""
    rights = allowed(actor, operation.namespace)
    own = operation.annotation(Annotation.REQUESTED_BY) == actor.user.subject
    theirs = Action.MANAGE in rights and Label.MANAGED_BY not in operation.metadata.labels
    return (theirs or (own and Action.OPERATE in rights)) and not (
        operation.started or operation.final or operation.cancel_requested
    )


def cancel_operation(actor: Actor, row: Operation, seen_uid: str) -> None:
    authorize(actor, Action.OPERATE, row.namespace, row.name)
    with audited(actor.origin, "operation.cancel", row.namespace, row.name) as entry:
        operation = row.resource
        if operation.cancel_requested:
            return
        if seen_uid != row.uid or not may_cancel(actor, operation):
            raise refusal(
                Reason.OPERATION_CONFLICT,
                "This operation has started or ended, or is not yours to cancel.",
            )
        changes = {"metadata": {"annotations": {Annotation.CANCEL: "true"}}}
        store.write_through(entry.wrote(actor.repository.edit(operation, changes)))
