from http import HTTPStatus
from typing import Annotated

from django.http import HttpRequest, HttpResponse
from django.urls import reverse
from ninja import Query, Router
from pydantic import Field, Strict

from catalog.api import OfferedOperation
from chandlery.contract.kinds.common import OperationType
from chandlery.contract.kinds.operation import ExecutionWindow, OperationPhase
from chandlery.contract.meta import Json
from chandlery.core.accounts.actor import actor_of
from chandlery.core.accounts.policy import Action, access_project, allowed
from chandlery.core.mirror import models
from chandlery.core.rest.paging import Page, Paging, page_of
from chandlery.core.rest.repeats import request_key
from chandlery.core.rest.schemas import Input, Note
from chandlery.core.rest.versions import IfMatch, answer, check_match
from chandlery.core.rest.writes import Writing
from services import queries
from services.api.operation_outputs import (
    Operation,
    OperationDetail,
    Preview,
    in_detail,
    present_operations,
    version_of,
)
from services.api.written import renewed
from services.commands import cancel, operations
from services.controls import Control, controls

router = Router(tags=["Operations"], by_alias=True)
_SERVICE = "/projects/{project}/services/{service}"
_ALL, _ONE = "/projects/{project}/operations", "/projects/{project}/operations/{operation}"
REQUESTED = {202: OperationDetail, 200: OperationDetail}


class NewOperation(Input):
    type: Annotated[OperationType, Strict(False)]
    """One of the service's operation types. For `RestoreToNew`, restore a backup instead."""
    parameters: Json = Field(default_factory=dict)
    """By that type's JSON Schema, such as `{"instances": 4}`."""
    reason: Note = ""
    """Why. Needed where a provider approves."""
    window: Annotated[ExecutionWindow, Strict(False)] = ExecutionWindow.IMMEDIATE
    """`NextPlanWindow` waits for the maintenance window."""
    service_uid: str | None = Field(None, min_length=1, max_length=64)
    """Refuses the request if another service has taken the name since."""

    def to_request(self, service: models.Service, key: str) -> operations.OperationRequest:
        uid = self.service_uid or service.uid
        return operations.OperationRequest(
            self.type, self.parameters, uid, key, self.reason.strip(), self.window
        )


class AvailableOperation(OfferedOperation):
    why_not: str | None
    """Why you cannot request it now."""

    @classmethod
    def from_option(cls, control: Control) -> "AvailableOperation":
        values = cls.build_fields(control.operation_blueprint, control.needs_approval)
        return cls(**values, why_not=control.unavailable_reason or None)


class OperationQuery(Paging):
    service: str | None = Field(None, max_length=253)
    """Only those of the service that has this name now."""
    phase: OperationPhase | None = None
    """Only those in this phase."""
    type: OperationType | None = None
    """Only those of this type."""


def requested(writing: Writing, row: models.Operation) -> HttpResponse:
    location = reverse("api:read_operation", args=[row.namespace, row.name])
    return writing.build_response(in_detail(row), HTTPStatus.ACCEPTED, location)


@router.get(f"{_SERVICE}/operation-types", response=Page[AvailableOperation])
def list_operation_types(
    request: HttpRequest, project: str, service: str, paging: Query[Paging]
) -> Page[AvailableOperation]:
    """What can be requested of a service, and for the rest, why not."""
    actor = actor_of(request)
    row = queries.access_service(actor, project, service)
    may_operate = Action.OPERATE in allowed(actor, project)
    every = controls(row.resource, queries.blueprint_of(row), may_operate)
    return page_of(request, paging, every, lambda shown: map(AvailableOperation.from_option, shown))


@router.post(f"{_SERVICE}/preview", response=Preview)
def preview_operation(
    request: HttpRequest, project: str, service: str, body: NewOperation
) -> Preview:
    """What the operation would do. Unlike a dry run, it needs no `reason`."""
    actor = actor_of(request)
    row = queries.access_service(actor, project, service, Action.OPERATE)
    return Preview.from_preview(operations.preview_operation(actor, row, body.to_request(row, "")))


@router.post(f"{_SERVICE}/operations", response=REQUESTED)
def request_operation(
    request: HttpRequest, project: str, service: str, body: NewOperation, writing: Query[Writing]
) -> HttpResponse:
    """Queues it. Read it until it is `final`."""
    actor = actor_of(request)
    row = queries.access_service(actor, project, service, Action.OPERATE)
    asked = body.to_request(row, request_key(request))
    return requested(writing, operations.request_operation(actor, row, asked))


@router.get(_ALL, response=Page[Operation])
def list_operations(
    request: HttpRequest, project: str, query: Query[OperationQuery]
) -> Page[Operation]:
    """A project's operations, the newest first."""
    actor, wanted = actor_of(request), query.filters()
    access_project(actor, project)
    rows = queries.operations_in(project)
    if service := wanted.pop("service", None):
        rows = queries.operations_of(queries.access_service(actor, project, service))
    return page_of(request, query, rows.filter(**wanted), present_operations)


@router.get(_ONE, response=OperationDetail)
def read_operation(request: HttpRequest, project: str, operation: str) -> HttpResponse:
    return answer(in_detail(queries.access_operation(actor_of(request), project, operation)))


@router.post(f"{_ONE}/cancel", response=OperationDetail)
def cancel_operation(
    request: HttpRequest,
    project: str,
    operation: str,
    writing: Query[Writing],
    if_match: IfMatch = None,
) -> HttpResponse:
    """Withdraws one that has not started."""
    actor = actor_of(request)
    row = queries.access_operation(actor, project, operation, Action.OPERATE)
    check_match(if_match, version_of(row), operation)
    cancel.cancel_operation(actor, row, row.uid, row.decision)
    return writing.build_response(in_detail(renewed(actor, row)), HTTPStatus.OK)
