import json
from collections.abc import Iterator
from itertools import islice

from django.conf import settings
from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils import timezone
from django.views.decorators.http import require_safe

from chandlery.core.accounts.actor import actor_of
from chandlery.core.audit.models import Event
from chandlery.core.audit.record import audited
from chandlery.core.ui.spreadsheet import csv_download
from console.support.forms import AuditFilter
from console.support.record import access_record, as_json, events_of, read_entries

MOST_EXPORTED = 100_000
_PAGE_SIZE = 50
_CHUNK = 500
_COLUMNS = (
    *("at", "who", "door", "action", "outcome", "organization", "project", "name", "uid"),
    *("request_id", "before", "after", "detail"),
)


def _address(kind: str, slug: str | None) -> str:
    return (
        reverse(f"support:organization-{kind}", args=[slug]) if slug else reverse(f"support:{kind}")
    )


@require_safe
def page(request: HttpRequest, organization: str | None = None) -> HttpResponse:
    whose, filters = access_record(actor_of(request), organization), AuditFilter(request.GET)
    shown = Paginator(filters.apply(events_of(whose)), _PAGE_SIZE).get_page(request.GET.get("page"))
    context = {
        "organization": whose,
        "filters": filters,
        "page": shown,
        "entries": read_entries(shown),
        "hears_kubectl": settings.API_AUDIT_FOLDER is not None,
        "export": _address("audit-csv", organization),
    }
    return render(request, "support/audit.html", context)


@require_safe
def export(request: HttpRequest, organization: str | None = None) -> HttpResponse:
    whose, filters = access_record(actor_of(request), organization), AuditFilter(request.GET)
    events = filters.apply(events_of(whose))
    count = events.count()
    if filters.errors or count > MOST_EXPORTED:
        if not filters.errors:
            messages.error(
                request, f"An export holds at most {MOST_EXPORTED:,} rows. Choose fewer days."
            )
        return redirect(f"{_address('audit', organization)}?{request.GET.urlencode()}")
    with audited(
        actor_of(request).origin, "audit.export", organization=organization or ""
    ) as entry:
        entry.detail["rows"] = count
        name = f"audit-{organization or 'all'}-{timezone.now():%Y-%m-%d}.csv"
        return csv_download(name, _COLUMNS, _rows(events))


def _rows(events: QuerySet[Event]) -> Iterator[list[object]]:
    everything = events.iterator(_CHUNK)
    while chunk := list(islice(everything, _CHUNK)):
        for values in map(as_json, read_entries(chunk)):
            cells = (values[key] for key in _COLUMNS)
            yield [
                json.dumps(each, ensure_ascii=False) if isinstance(each, dict) else each
                for each in cells
            ]
