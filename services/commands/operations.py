import json
from collections.abc import Mapping
from dataclasses import dataclass

from accounts.actor import Actor
from accounts.policy import Action, authorize
from adapters.kube.errors import AlreadyExists
from audit.record import audited
from contract.errors import Problem, refusal, refuse_if_any
from contract.kinds import ServiceDataPlane, ServiceOperation
from contract.kinds.blueprint import Blueprint
from contract.kinds.common import OperationType
from contract.kinds.operation import Execution, ExecutionWindow, OperationSpec
from contract.meta import Json, Metadata, NameRef
from contract.names import Annotation, derived_name, digest
from contract.reasons import Reason
from contract.rules import operations
from contract.rules.preconditions import state_problem
from mirror import store
from mirror.models import Operation, Service
from services.queries import blueprint_of, planes_by_name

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
    with audited(
        actor.origin, "operation.request", service.namespace, name, service_uid=service.uid
    ) as entry:
        entry.detail |= {
            "title": operations.headline(spec),
            "after": spec.to_json(),
            "why": request.reason,
        }
        if first := Operation.objects.filter(namespace=service.namespace, name=name).first():
            return first
        check_request(service, request, planes_by_name(), blueprint_of(service))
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


def check_request(
    service: Service,
    request: OperationRequest,
    planes: Mapping[str, ServiceDataPlane],
    blueprint: Blueprint | None,
) -> None:
    resource = service.resource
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
    problems = list(operations.request_problems(request.spec(service.name), resource, blueprint))
    if not problems and (unfit := state_problem(request.type, resource, request.parameters)):
        problems.append(unfit)
    if plane := planes.get(resource.status.data_plane or ""):
        problems += operations.plane_problems(
            request.spec(service.name), pins.plan, current, plane, plane.status.booked_bytes
        )
    if request.window is ExecutionWindow.NEXT_PLAN_WINDOW and resource.window is None:
        problems.append(operations.NO_WINDOW)
    if operations.needs_approval(request.type, pins.plan) and not request.reason:
        problems.append(
            Problem(Reason.INVALID_INPUT, "Tell the provider why you need this.", REASON)
        )
    refuse_if_any(problems)
