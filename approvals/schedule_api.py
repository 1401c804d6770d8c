"""REST for the schedule: a request's time, a provider's cancellation, and change freezes."""

from datetime import datetime
from http import HTTPStatus

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.urls import reverse
from ninja import Query, Router
from pydantic import Field

from approvals import freezes, rescheduling
from approvals.api import ONE, Rejection, Time, access_request
from approvals.schedule import slots
from chandlery.contract.kinds.change_freeze import MAX_FREEZE_REASON_LENGTH
from chandlery.core.accounts.actor import actor_of
from chandlery.core.accounts.policy import Action, access_project, authorize
from chandlery.core.mirror import models
from chandlery.core.rest.paging import Page, Paging, page_of
from chandlery.core.rest.repeats import request_key
from chandlery.core.rest.schemas import Input, Note, Output
from chandlery.core.rest.versions import IfMatch, answer, check_match
from chandlery.core.rest.writes import Writing
from services.api.operation_outputs import OperationDetail, detail_of, in_detail, version_of
from services.api.written import renewed, written
from services.queries import access_operation
from services.restraints import current_freezes, freezes_in

router = Router(tags=["Approvals"], by_alias=True)


class RunNow(Input):
    note: Note = ""
    """To the tenant."""


class NewTime(RunNow):
    run_at: Time
    """When it is to start, with a time zone."""


class Consent(Input):
    run_at: Time
    """The time that is agreed to: the operation's `preview.proposedStart`."""


class NewFreeze(Input):
    reason: str = Field(max_length=MAX_FREEZE_REASON_LENGTH)
    """Why. Tenants read this."""
    starts_at: Time | None = None
    """With a time zone. Default: now."""
    ends_at: Time
    """With a time zone."""
    organization: str = Field("", max_length=63)
    """An organization's slug. Default: the whole fleet."""


class FreezePeriod(Output):
    reason: str
    """Why."""
    starts_at: datetime
    """When it begins."""
    ends_at: datetime
    """When it ends."""


class Freeze(FreezePeriod):
    name: str
    """As `{freeze}` in paths."""
    organization: str | None
    """The slug of the organization that it covers. Null: the whole fleet."""

    @classmethod
    def from_row(cls, row: models.Freeze) -> "Freeze":
        return cls(name=row.name, **dict(row.resource.spec))


def _to_change(
    request: HttpRequest, project: str, operation: str, if_match: IfMatch
) -> tuple[models.Operation, str]:
    row = access_request(request, project, operation, Action.DECIDE)
    check_match(if_match, version_of(row), operation)
    return row, rescheduling.schedule_version(row.resource)


@router.get("/schedule", response=Page[OperationDetail])
def list_schedule(request: HttpRequest, paging: Query[Paging]) -> Page[OperationDetail]:
    """What waits for a window, a provider's time or the end of a freeze, soonest first."""
    authorize(actor_of(request), Action.OVERSEE)
    items = [item for slot in slots() for item in slot.requests]
    return page_of(request, paging, items, lambda shown: map(detail_of, shown))


@router.post(f"{ONE}/run-now", response=OperationDetail)
def run_now(
    request: HttpRequest,
    project: str,
    operation: str,
    writing: Query[Writing],
    body: RunNow = RunNow(),  # noqa: B008
    if_match: IfMatch = None,
) -> HttpResponse:
    """Starts an approved request. If the tenant asked for the window, it asks for their consent."""
    actor, (row, seen) = actor_of(request), _to_change(request, project, operation, if_match)
    rescheduling.reschedule(actor, row, seen, None, body.note.strip())
    return writing.build_response(in_detail(renewed(actor, row)), HTTPStatus.OK)


@router.post(f"{ONE}/reschedule", response=OperationDetail)
def reschedule(
    request: HttpRequest,
    project: str,
    operation: str,
    body: NewTime,
    writing: Query[Writing],
    if_match: IfMatch = None,
) -> HttpResponse:
    """Sets another time. Outside a window that the tenant asked for, it needs their consent."""
    actor, (row, seen) = actor_of(request), _to_change(request, project, operation, if_match)
    rescheduling.reschedule(actor, row, seen, body.run_at, body.note.strip())
    return writing.build_response(in_detail(renewed(actor, row)), HTTPStatus.OK)


@router.post(f"{ONE}/cancel", response=OperationDetail)
def cancel_request(
    request: HttpRequest,
    project: str,
    operation: str,
    body: Rejection,
    writing: Query[Writing],
    if_match: IfMatch = None,
) -> HttpResponse:
    """Cancels any request that has not started, with a note to the tenant."""
    actor, (row, seen) = actor_of(request), _to_change(request, project, operation, if_match)
    rescheduling.cancel(actor, row, seen, body.note.strip())
    return writing.build_response(in_detail(renewed(actor, row)), HTTPStatus.OK)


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
    writing: Query[Writing],
    if_match: IfMatch = None,
) -> HttpResponse:
    """Agrees to the time outside the maintenance window that a provider has proposed."""
    actor = actor_of(request)
    row = access_operation(actor, project, operation, Action.MANAGE)
    check_match(if_match, version_of(row), operation)
    rescheduling.consent(actor, row, body.run_at)
    return writing.build_response(in_detail(renewed(actor, row)), HTTPStatus.OK)


@router.get("/projects/{project}/freezes", response=Page[FreezePeriod], tags=["Operations"])
def list_project_freezes(
    request: HttpRequest, project: str, paging: Query[Paging]
) -> Page[FreezePeriod]:
    """The current and future periods in which no disruptive operation starts in this project."""
    access_project(actor_of(request), project)
    periods = freezes_in(project)
    return page_of(request, paging, periods, lambda shown: map(FreezePeriod.model_validate, shown))


@router.get("/freezes", response=Page[Freeze])
def list_freezes(request: HttpRequest, paging: Query[Paging]) -> Page[Freeze]:
    """Every change freeze that has not ended, soonest first. For providers and support."""
    authorize(actor_of(request), Action.OVERSEE)
    return page_of(request, paging, current_freezes(), lambda shown: map(Freeze.from_row, shown))


@router.post("/freezes", response={201: Freeze, 200: Freeze})
def declare_freeze(request: HttpRequest, body: NewFreeze, writing: Query[Writing]) -> HttpResponse:
    """Declares a period in which no disruptive operation starts, except a Failover."""
    actor, reason, key = actor_of(request), body.reason.strip(), request_key(request)
    name = freezes.declare(actor, reason, body.starts_at, body.ends_at, body.organization, key)
    row = written(actor, models.Freeze, "", name)
    assert row is not None
    location = reverse("api:read_freeze", args=[name])
    return writing.build_response(Freeze.from_row(row), HTTPStatus.CREATED, location)


@router.get("/freezes/{freeze}", response=Freeze)
def read_freeze(request: HttpRequest, freeze: str) -> HttpResponse:
    authorize(actor_of(request), Action.OVERSEE)
    return answer(Freeze.from_row(get_object_or_404(models.Freeze, name=freeze)))


@router.delete("/freezes/{freeze}", response=Freeze)
def lift_freeze(request: HttpRequest, freeze: str, writing: Query[Writing]) -> HttpResponse:
    """Lifts a freeze. What it has held back may start at once."""
    authorize(actor := actor_of(request), Action.DECIDE)
    row = get_object_or_404(models.Freeze, name=freeze)
    freezes.lift(actor, row)
    return writing.build_response(Freeze.from_row(row), HTTPStatus.OK)
