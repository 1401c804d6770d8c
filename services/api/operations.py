"""REST endpoints that preview, request, list and cancel operations."""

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
from chandlery.core.accounts.actor import Actor, get_actor
from chandlery.core.accounts.policy import Action, access_project, allowed_actions
from chandlery.core.mirror import models
from chandlery.core.rest.etags import IfMatch, check_if_match, json_response
from chandlery.core.rest.idempotency import get_request_key
from chandlery.core.rest.paging import Page, PagingParams, paginate
from chandlery.core.rest.schemas import InputSchema, NoteText
from chandlery.core.rest.writes import WriteParams
from services import queries
from services.api.operation_outputs import (
    Operation,
    OperationDetail,
    Preview,
    operation_version,
    serialize_operation_row,
    serialize_operations,
)
from services.api.read_back import reload_row
from services.commands import cancel, operations
from services.operation_options import OperationOption, list_operation_options
from services.operation_request import OperationRequest

router = Router(tags=["Operations"], by_alias=True)
_SERVICE_PATH = "/projects/{project}/services/{service}"
_LIST_PATH = "/projects/{project}/operations"
_DETAIL_PATH = f"{_LIST_PATH}/{{operation}}"
OPERATION_RESPONSES = {202: OperationDetail, 200: OperationDetail}


class NewOperation(InputSchema):
    type: Annotated[OperationType, Strict(False)]
    """One of the service's operation types. For `RestoreToNew`, restore a backup instead."""
    parameters: Json = Field(default_factory=dict)
    """The arguments, following that type's JSON Schema, such as `{"instances": 4}`."""
    reason: NoteText = ""
    """The reason for the request. Required if a provider must approve it."""
    window: Annotated[ExecutionWindow, Strict(False)] = ExecutionWindow.IMMEDIATE
    """`NextPlanWindow` waits for the maintenance window."""
    service_uid: str | None = Field(None, min_length=1, max_length=64)
    """Refuses the request if another service has taken the name since."""

    def to_request(self, service: models.Service, key: str) -> OperationRequest:
        uid = self.service_uid or service.uid
        return OperationRequest(
            self.type, self.parameters, uid, key, self.reason.strip(), self.window
        )


class AvailableOperation(OfferedOperation):
    why_not: str | None
    """Why you cannot request it now."""

    @classmethod
    def from_option(cls, option: OperationOption) -> "AvailableOperation":
        values = cls.build_fields(option.operation_blueprint, option.needs_approval)
        return cls(**values, why_not=option.unavailable_reason or None)


class OperationQuery(PagingParams):
    service: str | None = Field(None, max_length=253)
    """Only those of the service that has this name now."""
    phase: OperationPhase | None = None
    """Only those in this phase."""
    type: OperationType | None = None
    """Only those of this type."""


def access_for_update(
    actor: Actor, project: str, operation: str, action: Action, if_match: str | None
) -> models.Operation:
    row = queries.access_operation(actor, project, operation, action)
    check_if_match(if_match, operation_version(row), operation)
    return row


def updated_response(actor: Actor, writing: WriteParams, row: models.Operation) -> HttpResponse:
    return writing.build_response(serialize_operation_row(reload_row(actor, row)), HTTPStatus.OK)


def accepted_response(writing: WriteParams, row: models.Operation) -> HttpResponse:
    location = reverse("api:read_operation", args=[row.namespace, row.name])
    return writing.build_response(serialize_operation_row(row), HTTPStatus.ACCEPTED, location)


@router.get(f"{_SERVICE_PATH}/operation-types", response=Page[AvailableOperation])
def list_operation_types(
    request: HttpRequest, project: str, service: str, paging: Query[PagingParams]
) -> Page[AvailableOperation]:
    """Lists a service's operation types, with the reason for any that is unavailable."""
    actor = get_actor(request)
    row = queries.access_service(actor, project, service)
    may_operate = Action.OPERATE in allowed_actions(actor, project)
    options = list_operation_options(row.resource, queries.get_service_blueprint(row), may_operate)
    return paginate(
        request, paging, options, lambda page: map(AvailableOperation.from_option, page)
    )


@router.post(f"{_SERVICE_PATH}/preview", response=Preview)
def preview_operation(
    request: HttpRequest, project: str, service: str, body: NewOperation
) -> Preview:
    """What the operation would do. Unlike a dry run, it needs no `reason`."""
    actor = get_actor(request)
    row = queries.access_service(actor, project, service, Action.OPERATE)
    return Preview.from_preview(operations.preview_operation(actor, row, body.to_request(row, "")))


@router.post(f"{_SERVICE_PATH}/operations", response=OPERATION_RESPONSES)
def request_operation(
    request: HttpRequest,
    project: str,
    service: str,
    body: NewOperation,
    writing: Query[WriteParams],
) -> HttpResponse:
    """Queues an operation. Poll it until it is `final`."""
    actor = get_actor(request)
    row = queries.access_service(actor, project, service, Action.OPERATE)
    operation = body.to_request(row, get_request_key(request))
    return accepted_response(writing, operations.request_operation(actor, row, operation))


@router.get(_LIST_PATH, response=Page[Operation])
def list_operations(
    request: HttpRequest, project: str, query: Query[OperationQuery]
) -> Page[Operation]:
    """A project's operations, the newest first."""
    actor, filters = get_actor(request), query.filters()
    access_project(actor, project)
    rows = queries.project_operations(project)
    if service := filters.pop("service", None):
        rows = queries.service_operations(queries.access_service(actor, project, service))
    return paginate(request, query, rows.filter(**filters), serialize_operations)


@router.get(_DETAIL_PATH, response=OperationDetail)
def read_operation(request: HttpRequest, project: str, operation: str) -> HttpResponse:
    row = queries.access_operation(get_actor(request), project, operation)
    return json_response(serialize_operation_row(row))


@router.post(f"{_DETAIL_PATH}/cancel", response=OperationDetail)
def cancel_operation(
    request: HttpRequest,
    project: str,
    operation: str,
    writing: Query[WriteParams],
    if_match: IfMatch = None,
) -> HttpResponse:
    """Withdraws an operation that has not started."""
    actor = get_actor(request)
    row = access_for_update(actor, project, operation, Action.OPERATE, if_match)
    cancel.cancel_operation(actor, row, row.uid, row.decision)
    return updated_response(actor, writing, row)
