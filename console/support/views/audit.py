"""The audit page and its CSV export."""

import json
from collections.abc import Iterator
from itertools import islice

from django.conf import settings
from django.contrib import messages
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils import timezone
from django.views.decorators.http import require_safe

from chandlery.core.accounts.actor import get_actor
from chandlery.core.audit.models import AuditEvent
from chandlery.core.audit.record import audit_action
from chandlery.core.ui.downloads import csv_response
from chandlery.core.ui.paging import get_page
from console.support import audit_log
from console.support.forms import AuditFilterForm

MAX_EXPORT_ROWS = 100_000
_PAGE_SIZE = 50
_CHUNK_SIZE = 500
_CSV_COLUMNS = (
    *("at", "who", "door", "action", "outcome", "organization", "project", "name", "uid"),
    *("request_id", "before", "after", "detail"),
)


def _build_audit_url(kind: str, slug: str | None) -> str:
    if slug:
        return reverse(f"support:organization-{kind}", args=[slug])
    return reverse(f"support:{kind}")


@require_safe
def event_list(request: HttpRequest, organization: str | None = None) -> HttpResponse:
    owner = audit_log.access_audit_log(get_actor(request), organization)
    filters = AuditFilterForm(request.GET)
    page = get_page(request, filters.apply(audit_log.list_organization_events(owner)), _PAGE_SIZE)
    context = {
        "organization": owner,
        "filters": filters,
        "page": page,
        "entries": audit_log.build_audit_rows(page),
        "audits_kubectl": settings.API_AUDIT_FOLDER is not None,
        "export": _build_audit_url("audit-csv", organization),
    }
    return render(request, "support/audit.html", context)


@require_safe
def export_csv(request: HttpRequest, organization: str | None = None) -> HttpResponse:
    owner = audit_log.access_audit_log(get_actor(request), organization)
    filters = AuditFilterForm(request.GET)
    events = filters.apply(audit_log.list_organization_events(owner))
    count = events.count()
    if filters.errors or count > MAX_EXPORT_ROWS:
        if not filters.errors:
            message = f"An export holds at most {MAX_EXPORT_ROWS:,} rows. Choose fewer days."
            messages.error(request, message)
        return redirect(f"{_build_audit_url('audit', organization)}?{request.GET.urlencode()}")
    origin = get_actor(request).origin
    with audit_action(origin, "audit.export", organization=organization or "") as entry:
        entry.detail["rows"] = count
        name = f"audit-{organization or 'all'}-{timezone.now():%Y-%m-%d}.csv"
        return csv_response(name, _CSV_COLUMNS, _iter_csv_rows(events))


def _iter_csv_rows(events: QuerySet[AuditEvent]) -> Iterator[list[object]]:
    everything = events.iterator(_CHUNK_SIZE)
    while chunk := list(islice(everything, _CHUNK_SIZE)):
        for values in map(audit_log.serialize_audit_row, audit_log.build_audit_rows(chunk)):
            cells = (values[key] for key in _CSV_COLUMNS)
            yield [
                json.dumps(cell, ensure_ascii=False) if isinstance(cell, dict) else cell
                for cell in cells
            ]
