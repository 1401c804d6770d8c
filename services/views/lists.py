from django.core.paginator import Paginator
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.utils import timezone
from django.views.decorators.http import require_safe

from chandlery.contract.kinds.service_status import ServicePhase
from chandlery.contract.meta import Json
from chandlery.core.accounts.actor import actor_of
from chandlery.core.accounts.models import Organization
from chandlery.core.accounts.policy import Action, access_project, authorize
from chandlery.core.mirror.models import Deleted, Plan, Service
from chandlery.core.mirror.queries import mark_of
from chandlery.core.ui.badges import badge_for
from chandlery.core.ui.live import PAGE_SIZE, not_modified, render_live, versions
from chandlery.core.ui.spreadsheet import csv_download
from services.export import COLUMNS, rows_of
from services.forms.filters import STATES, TROUBLES, ServiceFilter, count_by_state, count_by_trouble
from services.kept import kept_records
from services.queries import describe, stuck_among


@require_safe
def project_services(request: HttpRequest, namespace: str) -> HttpResponse:
    project = access_project(actor_of(request), namespace)
    if unchanged := not_modified(request, mark_of(namespace)):
        return unchanged
    services = Service.objects.filter(namespace=namespace)
    kept = kept_records().filter(namespace=namespace)
    return _listing(request, "services/list.html", services, kept, "-created", {"project": project})


@require_safe
def fleet(request: HttpRequest) -> HttpResponse:
    authorize(actor_of(request), Action.OVERSEE)
    if unchanged := not_modified(request, mark_of()):
        return unchanged
    services = Service.objects.all()
    troubles = [(key, TROUBLES[key], count) for key, count in count_by_trouble(services).items()]
    extra = {
        "plans": Plan.objects.order_by("name").values_list("name", flat=True),
        "organizations": Organization.objects.order_by("name"),
        "troubles": troubles,
    }
    return _listing(request, "services/fleet.html", services, kept_records(), "state", extra)


@require_safe
def export(request: HttpRequest) -> HttpResponse:
    authorize(actor_of(request), Action.OVERSEE)
    services = ServiceFilter(request.GET, "state").apply_with_retained(
        Service.objects.all(), kept_records()
    )
    return csv_download(f"fleet-{timezone.now():%Y-%m-%d}.csv", COLUMNS, rows_of(services))


def _listing(
    request: HttpRequest,
    template: str,
    services: QuerySet[Service],
    kept: QuerySet[Deleted],
    default_sort: str,
    extra: Json,
) -> HttpResponse:
    filters = ServiceFilter(request.GET, default_sort)
    page = Paginator(filters.apply_with_retained(services, kept), PAGE_SIZE).get_page(
        request.GET.get("page")
    )
    counts = count_by_state(services, kept.count())
    rows = list(page)

    def context() -> Json:
        states = [(state, STATES[state], count) for state, count in counts.items()]
        totals = {"states": states, "total": sum(counts.values())}
        shown = {"services": describe(rows), "stuck": stuck_among(rows)}
        return extra | totals | shown | {"filters": filters, "page": page}

    busy = any(
        row.phase != ServicePhase.READY and badge_for(row.resource).tone == "busy" for row in rows
    )
    state = (versions(rows), counts, extra.get("troubles"), request.GET)
    return render_live(request, template, state, context, busy=busy)
