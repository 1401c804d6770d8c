from http import HTTPStatus
from typing import Annotated

from django.http import HttpRequest, HttpResponse
from ninja import Query, Router
from pydantic import AwareDatetime, Field, Strict

from approvals.commands import decide
from approvals.forms import InboxFilter
from approvals.queries import waiting
from chandlery.contract.kinds.common import OperationType, Risk
from chandlery.contract.kinds.operation import Decision
from chandlery.core.accounts.actor import actor_of
from chandlery.core.accounts.policy import Action, authorize
from chandlery.core.mirror import models
from chandlery.core.rest.paging import Page, Paging, page_of
from chandlery.core.rest.query_strings import check_filters
from chandlery.core.rest.schemas import Input, Note
from chandlery.core.rest.versions import IfMatch, answer, check_match
from chandlery.core.rest.writes import Writing
from services.api.operation_outputs import (
    Operation,
    OperationDetail,
    in_detail,
    present_operations,
    version_of,
)
from services.api.written import renewed
from services.queries import access_operation

router = Router(tags=["Approvals"], by_alias=True)
ONE = "/approvals/{project}/{operation}"
Time = Annotated[AwareDatetime, Strict(False)]


class ApprovalQuery(Paging):
    organization: str = Field("", max_length=63)
    """An organization's slug."""
    family: str = Field("", max_length=253)
    """An engine family."""
    type: OperationType | None = None
    """Only those of this type."""
    risk: Risk | None = None
    """Only those of this risk."""


class Approval(Input):
    note: Note = ""
    """To the tenant."""
    in_window: bool = False
    """Whether it is to wait for the service's next maintenance window."""
    window_to_approve: Time | None = None
    """As the request showed it. Refuses an approval for the window if that has moved since."""


class Rejection(Input):
    note: Note
    """Why, so that the tenant knows what to do next."""


def access_request(
    request: HttpRequest, project: str, operation: str, action: Action
) -> models.Operation:
    authorize(actor := actor_of(request), Action.OVERSEE)
    return access_operation(actor, project, operation, action)


@router.get("/approvals", response=Page[Operation])
def list_approvals(request: HttpRequest, query: Query[ApprovalQuery]) -> Page[Operation]:
    """What awaits a decision: urgent types, then the oldest. For providers and support."""
    authorize(actor_of(request), Action.OVERSEE)
    check_filters(filters := InboxFilter(query.filters()))
    return page_of(request, query, filters.apply(waiting()), present_operations)


@router.get(ONE, response=OperationDetail)
def read_approval(request: HttpRequest, project: str, operation: str) -> HttpResponse:
    """A request with its preview, whether or not it has been decided."""
    return answer(in_detail(access_request(request, project, operation, Action.VIEW)))


@router.post(f"{ONE}/approve", response=OperationDetail)
def approve(
    request: HttpRequest,
    project: str,
    operation: str,
    writing: Query[Writing],
    body: Approval = Approval(),  # noqa: B008
    if_match: IfMatch = None,
) -> HttpResponse:
    """Nobody decides their own request, and of two decisions only the first counts."""
    actor, row = actor_of(request), access_request(request, project, operation, Action.DECIDE)
    check_match(if_match, version_of(row), operation)
    decide(
        actor,
        row,
        row.uid,
        Decision.APPROVED,
        body.note.strip(),
        in_window=body.in_window,
        expected_window=body.window_to_approve,
    )
    return writing.build_response(in_detail(renewed(actor, row)), HTTPStatus.OK)


@router.post(f"{ONE}/reject", response=OperationDetail)
def reject(
    request: HttpRequest,
    project: str,
    operation: str,
    body: Rejection,
    writing: Query[Writing],
    if_match: IfMatch = None,
) -> HttpResponse:
    actor, row = actor_of(request), access_request(request, project, operation, Action.DECIDE)
    check_match(if_match, version_of(row), operation)
    decide(actor, row, row.uid, Decision.REJECTED, body.note.strip())
    return writing.build_response(in_detail(renewed(actor, row)), HTTPStatus.OK)
