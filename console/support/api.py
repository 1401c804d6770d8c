from datetime import date, datetime
from typing import Annotated, Any

from django.db.models import Max
from django.http import HttpRequest
from ninja import Query, Router
from pydantic import BeforeValidator, Field

from chandlery.contract.meta import Json
from chandlery.core.accounts.actor import actor_of
from chandlery.core.audit.models import Event
from chandlery.core.rest.paging import Page, Paging, page_of
from chandlery.core.rest.query_strings import check_filters
from chandlery.core.rest.schemas import Output
from console.support.forms import AuditFilter
from console.support.record import Entry, access_record, as_json, events_of, read_entries

router = Router(tags=["Audit"], by_alias=True)
# Pydantic alone would take a number for seconds since 1970.
Day = Annotated[date, BeforeValidator(date.fromisoformat)]


class AuditQuery(Paging):
    organization: str = Field("", max_length=63)
    """An organization's slug. Only staff may leave it out."""
    q: str = Field("", max_length=500)
    """Words to find in who, action, project or name; or a UID or request ID."""
    outcome: Event.Outcome | None = None
    """Only those that ended so."""
    door: Event.Source | None = None
    """Only those that came this way."""
    since: Day | None = None
    """The first day, in UTC."""
    until: Day | None = None
    """The last."""
    up_to: int | None = Field(None, ge=0, le=2**62)
    """The highest `id` to count. `next` sets it, so that new events do not shift the pages."""


class AuditEvent(Output):
    id: int
    """Rises with each event."""
    at: datetime
    """When it happened."""
    who: str
    """Who did it."""
    door: str
    """Which way it came, such as `console`, `api` or `kubectl`."""
    action: str
    """A stable code, such as `service.create`."""
    title: str
    """The same in words."""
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
    """The same afterwards."""
    detail: Json
    """The rest. Never a secret."""

    @classmethod
    def from_entry(cls, entry: Entry) -> "AuditEvent":
        return cls(id=entry.event.pk, title=entry.description.title, **as_json(entry))


@router.get("/audit", response=Page[AuditEvent])
def list_audit_events(request: HttpRequest, query: Query[AuditQuery]) -> Page[AuditEvent]:
    """The newest first. For staff, and for an organization's admins."""
    whose = access_record(actor_of(request), query.organization)
    check_filters(filters := AuditFilter(query.filters()))
    events = filters.apply(events_of(whose))
    up_to = events.aggregate(n=Max("id", default=0))["n"] if query.up_to is None else query.up_to
    return page_of(
        request,
        query,
        events.filter(id__lte=up_to),
        lambda shown: map(AuditEvent.from_entry, read_entries(shown)),
        up_to=up_to,
    )
