"""The REST endpoints that change when a request runs, or cancel it as a provider."""

from django.http import HttpRequest, HttpResponse
from ninja import Query, Router

from approvals import rescheduling
from approvals.api import APPROVAL_PATH, Rejection, access_for_decision
from approvals.schedule import list_schedule_slots
from chandlery.core.accounts.actor import get_actor
from chandlery.core.accounts.policy import Action, authorize
from chandlery.core.rest.etags import IfMatch
from chandlery.core.rest.paging import Page, PagingParams, paginate
from chandlery.core.rest.schemas import AwareTime, InputSchema, NoteText
from chandlery.core.rest.writes import WriteParams
from services.api.operation_outputs import OperationDetail, serialize_operation_detail
from services.api.operations import access_for_update, updated_response

router = Router(tags=["Approvals"], by_alias=True)


class RunNow(InputSchema):
    note: NoteText = ""
    """A note to the tenant."""


class NewTime(RunNow):
    run_at: AwareTime
    """When it is to start, with a time zone."""


class Consent(InputSchema):
    run_at: AwareTime
    """The time that is agreed to: the operation's `preview.proposedStart`."""


@router.get("/schedule", response=Page[OperationDetail])
def list_schedule(request: HttpRequest, paging: Query[PagingParams]) -> Page[OperationDetail]:
    """Lists what waits for a window, a provider's time or the end of a freeze, soonest first."""
    authorize(get_actor(request), Action.OVERSEE)
    items = [item for slot in list_schedule_slots() for item in slot.requests]
    return paginate(request, paging, items, lambda page: map(serialize_operation_detail, page))


@router.post(f"{APPROVAL_PATH}/run-now", response=OperationDetail)
def run_now(
    request: HttpRequest,
    project: str,
    operation: str,
    writing: Query[WriteParams],
    body: RunNow = RunNow(),  # noqa: B008
    if_match: IfMatch = None,
) -> HttpResponse:
    """Starts an approved request. If the tenant asked for the window, it asks for their consent."""
    actor = get_actor(request)
    row = access_for_decision(actor, project, operation, if_match)
    version = rescheduling.schedule_version(row.resource)
    rescheduling.reschedule_operation(actor, row, version, None, body.note.strip())
    return updated_response(actor, writing, row)


@router.post(f"{APPROVAL_PATH}/reschedule", response=OperationDetail)
def reschedule(
    request: HttpRequest,
    project: str,
    operation: str,
    body: NewTime,
    writing: Query[WriteParams],
    if_match: IfMatch = None,
) -> HttpResponse:
    """Sets another time. Outside a window that the tenant asked for, it needs their consent."""
    actor = get_actor(request)
    row = access_for_decision(actor, project, operation, if_match)
    version = rescheduling.schedule_version(row.resource)
    rescheduling.reschedule_operation(actor, row, version, body.run_at, body.note.strip())
    return updated_response(actor, writing, row)


@router.post(f"{APPROVAL_PATH}/cancel", response=OperationDetail)
def cancel_request(
    request: HttpRequest,
    project: str,
    operation: str,
    body: Rejection,
    writing: Query[WriteParams],
    if_match: IfMatch = None,
) -> HttpResponse:
    """Cancels any request that has not started, with a note to the tenant."""
    actor = get_actor(request)
    row = access_for_decision(actor, project, operation, if_match)
    version = rescheduling.schedule_version(row.resource)
    rescheduling.cancel_as_provider(actor, row, version, body.note.strip())
    return updated_response(actor, writing, row)


@router.post(
    "/projects/{project}/operations/{operation}/consent",
    response=OperationDetail,
    tags=["Operations"],
)
def consent_to_time(
    request: HttpRequest,
    project: str,
    operation: str,
    body: Consent,
    writing: Query[WriteParams],
    if_match: IfMatch = None,
) -> HttpResponse:
    """Agrees to the time outside the maintenance window that a provider has proposed."""
    actor = get_actor(request)
    row = access_for_update(actor, project, operation, Action.MANAGE, if_match)
    rescheduling.consent_to_proposed_time(actor, row, body.run_at)
    return updated_response(actor, writing, row)
