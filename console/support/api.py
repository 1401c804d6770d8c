"""The REST endpoint for the audit record."""

from datetime import date, datetime
from typing import Annotated, Any

from django.db.models import Max
from django.http import HttpRequest
from ninja import Query, Router
from pydantic import BeforeValidator, Field

from chandlery.contract.meta import Json
from chandlery.core.accounts.actor import get_actor
from chandlery.core.audit import models
from chandlery.core.rest.paging import Page, PagingParams, paginate
from chandlery.core.rest.query_strings import check_filters
from chandlery.core.rest.schemas import OutputSchema
from console.support.audit_log import (
    AuditLogRow,
    access_audit_log,
    build_audit_rows,
    list_organization_events,
    serialize_audit_row,
)
from console.support.forms import AuditFilterForm

router = Router(tags=["Audit"], by_alias=True)
# Pydantic alone would take a number for seconds since 1970.
IsoDate = Annotated[date, BeforeValidator(date.fromisoformat)]


class AuditQuery(PagingParams):
    organization: str = Field("", max_length=63)
    """An organization's slug. Only staff may leave it out."""
    q: str = Field("", max_length=500)
    """Words to find in who, action, project or name; or a UID or request ID."""
    outcome: models.AuditEvent.Outcome | None = None
    """Only events with this outcome."""
    door: models.AuditEvent.Source | None = None
    """Only events from this source."""
    since: IsoDate | None = None
    """The first day, in UTC."""
    until: IsoDate | None = None
    """The last day, in UTC."""
    up_to: int | None = Field(None, ge=0, le=2**62)
    """The highest `id` to count. `next` sets it, so that new events do not shift the pages."""


class AuditEvent(OutputSchema):
    id: int
    """Rises with each event."""
    at: datetime
    """When it happened."""
    who: str
    """Who did it."""
    door: str
    """The source, such as `console`, `api` or `kubectl`."""
    action: str
    """A stable code, such as `service.create`."""
    title: str
    """The action in words."""
    outcome: str
    """`done` or `refused`."""
    organization: str
    """The organization's slug. Empty for what belongs to none, such as a sign-in."""
    project: str
    """The project, if there is one."""
    name: str
    """What it was done to."""
    uid: str
    """That object's UID."""
    request_id: str
    """Shared by the events of one request."""
    before: Any
    """What was changed, as it was."""
    after: Any
    """What was changed, as it became."""
    detail: Json
    """The rest. Never a secret."""

    @classmethod
    def from_entry(cls, entry: AuditLogRow) -> "AuditEvent":
        return cls(id=entry.event.pk, title=entry.description.title, **serialize_audit_row(entry))


@router.get("/audit", response=Page[AuditEvent])
def list_audit_events(request: HttpRequest, query: Query[AuditQuery]) -> Page[AuditEvent]:
    """Lists audit events, newest first. For staff, and for an organization's admins."""
    organization = access_audit_log(get_actor(request), query.organization)
    check_filters(filters := AuditFilterForm(query.filters()))
    events = filters.apply(list_organization_events(organization))
    up_to = events.aggregate(n=Max("id", default=0))["n"] if query.up_to is None else query.up_to
    return paginate(
        request,
        query,
        events.filter(id__lte=up_to),
        lambda page: map(AuditEvent.from_entry, build_audit_rows(page)),
        up_to=up_to,
    )
