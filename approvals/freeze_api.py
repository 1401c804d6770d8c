"""The REST endpoints for change freezes."""

from datetime import datetime
from http import HTTPStatus

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.urls import reverse
from ninja import Query, Router
from pydantic import Field

from approvals import freezes
from chandlery.contract.kinds.change_freeze import MAX_FREEZE_REASON_LENGTH
from chandlery.core.accounts.actor import get_actor
from chandlery.core.accounts.policy import Action, access_project, authorize
from chandlery.core.mirror import models
from chandlery.core.rest.etags import json_response
from chandlery.core.rest.idempotency import get_request_key
from chandlery.core.rest.paging import Page, PagingParams, paginate
from chandlery.core.rest.schemas import AwareTime, InputSchema, OutputSchema
from chandlery.core.rest.writes import WriteParams
from services.api.read_back import get_written_row
from services.blockers import current_freezes, project_freezes

router = Router(tags=["Approvals"], by_alias=True)


class NewFreeze(InputSchema):
    reason: str = Field(max_length=MAX_FREEZE_REASON_LENGTH)
    """Why. Tenants read this."""
    starts_at: AwareTime | None = None
    """With a time zone. Default: now."""
    ends_at: AwareTime
    """With a time zone."""
    organization: str = Field("", max_length=63)
    """An organization's slug. Default: the whole fleet."""


class FreezePeriod(OutputSchema):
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
    def from_row(cls, row: models.FreezeRecord) -> "Freeze":
        return cls(name=row.name, **dict(row.resource.spec))


@router.get("/projects/{project}/freezes", response=Page[FreezePeriod], tags=["Operations"])
def list_project_freezes(
    request: HttpRequest, project: str, paging: Query[PagingParams]
) -> Page[FreezePeriod]:
    """The current and future periods in which no disruptive operation starts in this project."""
    access_project(get_actor(request), project)
    periods = project_freezes(project)
    return paginate(request, paging, periods, lambda page: map(FreezePeriod.model_validate, page))


@router.get("/freezes", response=Page[Freeze])
def list_freezes(request: HttpRequest, paging: Query[PagingParams]) -> Page[Freeze]:
    """Every change freeze that has not ended, soonest first. For providers and support."""
    authorize(get_actor(request), Action.OVERSEE)
    return paginate(request, paging, current_freezes(), lambda page: map(Freeze.from_row, page))


@router.post("/freezes", response={201: Freeze, 200: Freeze})
def declare_freeze(
    request: HttpRequest, body: NewFreeze, writing: Query[WriteParams]
) -> HttpResponse:
    """Declares a period in which no disruptive operation starts, except a Failover."""
    actor, reason, key = get_actor(request), body.reason.strip(), get_request_key(request)
    name = freezes.create_freeze(
        actor, reason, body.starts_at, body.ends_at, body.organization, key
    )
    row = get_written_row(actor, models.FreezeRecord, "", name)
    assert row is not None
    location = reverse("api:read_freeze", args=[name])
    return writing.build_response(Freeze.from_row(row), HTTPStatus.CREATED, location)


@router.get("/freezes/{freeze}", response=Freeze)
def read_freeze(request: HttpRequest, freeze: str) -> HttpResponse:
    authorize(get_actor(request), Action.OVERSEE)
    return json_response(Freeze.from_row(get_object_or_404(models.FreezeRecord, name=freeze)))


@router.delete("/freezes/{freeze}", response=Freeze)
def lift_freeze(request: HttpRequest, freeze: str, writing: Query[WriteParams]) -> HttpResponse:
    """Lifts a freeze. What it has held back may start at once."""
    authorize(actor := get_actor(request), Action.DECIDE)
    row = get_object_or_404(models.FreezeRecord, name=freeze)
    freezes.delete_freeze(actor, row)
    return writing.build_response(Freeze.from_row(row), HTTPStatus.OK)
