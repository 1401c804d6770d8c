"""The REST endpoints that list, approve and reject requests."""

from django.http import HttpRequest, HttpResponse
from ninja import Query, Router
from pydantic import Field

from approvals.commands import decide_operation
from approvals.forms import InboxFilterForm
from approvals.queries import list_pending_approvals
from chandlery.contract.kinds.common import OperationType, Risk
from chandlery.contract.kinds.operation import Decision
from chandlery.core.accounts.actor import Actor, get_actor
from chandlery.core.accounts.policy import Action, authorize
from chandlery.core.mirror import models
from chandlery.core.rest.etags import IfMatch, json_response
from chandlery.core.rest.paging import Page, PagingParams, paginate
from chandlery.core.rest.query_strings import check_filters
from chandlery.core.rest.schemas import AwareTime, InputSchema, NoteText
from chandlery.core.rest.writes import WriteParams
from services.api.operation_outputs import (
    Operation,
    OperationDetail,
    serialize_operation_row,
    serialize_operations,
)
from services.api.operations import access_for_update, updated_response
from services.queries import access_operation

router = Router(tags=["Approvals"], by_alias=True)
APPROVAL_PATH = "/approvals/{project}/{operation}"


class ApprovalQuery(PagingParams):
    organization: str = Field("", max_length=63)
    """An organization's slug."""
    family: str = Field("", max_length=253)
    """An engine family."""
    type: OperationType | None = None
    """Only those of this type."""
    risk: Risk | None = None
    """Only those of this risk."""


class Approval(InputSchema):
    note: NoteText = ""
    """A note to the tenant."""
    in_window: bool = False
    """Whether it is to wait for the service's next maintenance window."""
    window_to_approve: AwareTime | None = None
    """The window that the request showed. If it has moved since, the approval is refused."""


class Rejection(InputSchema):
    note: NoteText
    """Why, so that the tenant knows what to do next."""


def access_for_decision(
    actor: Actor, project: str, operation: str, if_match: str | None
) -> models.Operation:
    authorize(actor, Action.OVERSEE)
    return access_for_update(actor, project, operation, Action.DECIDE, if_match)


@router.get("/approvals", response=Page[Operation])
def list_approvals(request: HttpRequest, query: Query[ApprovalQuery]) -> Page[Operation]:
    """Lists pending requests: urgent types first, then the oldest. For providers and support."""
    authorize(get_actor(request), Action.OVERSEE)
    check_filters(filters := InboxFilterForm(query.filters()))
    return paginate(request, query, filters.apply(list_pending_approvals()), serialize_operations)


@router.get(APPROVAL_PATH, response=OperationDetail)
def read_approval(request: HttpRequest, project: str, operation: str) -> HttpResponse:
    """Returns a request with its preview, whether or not it has been decided."""
    authorize(actor := get_actor(request), Action.OVERSEE)
    return json_response(serialize_operation_row(access_operation(actor, project, operation)))


@router.post(f"{APPROVAL_PATH}/approve", response=OperationDetail)
def approve(
    request: HttpRequest,
    project: str,
    operation: str,
    writing: Query[WriteParams],
    body: Approval = Approval(),  # noqa: B008
    if_match: IfMatch = None,
) -> HttpResponse:
    """Approves someone else's request. Of two decisions, only the first counts."""
    actor = get_actor(request)
    row = access_for_decision(actor, project, operation, if_match)
    decide_operation(
        actor,
        row,
        row.uid,
        Decision.APPROVED,
        body.note.strip(),
        in_window=body.in_window,
        expected_window=body.window_to_approve,
    )
    return updated_response(actor, writing, row)


@router.post(f"{APPROVAL_PATH}/reject", response=OperationDetail)
def reject(
    request: HttpRequest,
    project: str,
    operation: str,
    body: Rejection,
    writing: Query[WriteParams],
    if_match: IfMatch = None,
) -> HttpResponse:
    actor = get_actor(request)
    row = access_for_decision(actor, project, operation, if_match)
    decide_operation(actor, row, row.uid, Decision.REJECTED, body.note.strip())
    return updated_response(actor, writing, row)
