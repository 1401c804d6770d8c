"""A project's list of services, the fleet page and its CSV export."""

from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.utils import timezone
from django.views.decorators.http import require_safe

from chandlery.contract.kinds.service_status import ServicePhase
from chandlery.contract.meta import Json
from chandlery.contract.rules.disks import list_disk_warnings
from chandlery.core.accounts.actor import get_actor
from chandlery.core.accounts.models import Organization
from chandlery.core.accounts.policy import Action, access_project, authorize
from chandlery.core.mirror.models import DeletedServiceRecord, Plan, Service
from chandlery.core.mirror.queries import get_change_marker
from chandlery.core.ui.badges import badge_for
from chandlery.core.ui.downloads import csv_response
from chandlery.core.ui.live import not_modified_response, render_live, row_versions
from chandlery.core.ui.paging import get_page
from services.export import COLUMNS, iter_export_rows
from services.forms.filters import (
    STATE_BADGES,
    TROUBLE_LABELS,
    ServiceFilterForm,
    count_by_state,
    count_by_trouble,
)
from services.queries import planes_by_name, stuck_service_uids
from services.retained import retained_engine_records
from services.service_info import describe_services


@require_safe
def project_services(request: HttpRequest, namespace: str) -> HttpResponse:
    project = access_project(get_actor(request), namespace)
    if unchanged := not_modified_response(request, get_change_marker(namespace)):
        return unchanged
    services = Service.objects.filter(namespace=namespace)
    retained = retained_engine_records().filter(namespace=namespace)
    return _render_service_list(
        request, "services/list.html", services, retained, "-created", {"project": project}
    )


@require_safe
def fleet(request: HttpRequest) -> HttpResponse:
    authorize(get_actor(request), Action.OVERSEE)
    if unchanged := not_modified_response(request, get_change_marker()):
        return unchanged
    services = Service.objects.all()
    counts = count_by_trouble(services)
    extra = {
        "plans": Plan.objects.order_by("name").values_list("name", flat=True),
        "organizations": Organization.objects.order_by("name"),
        "troubles": [(key, TROUBLE_LABELS[key], count) for key, count in counts.items()],
        "disk_warnings": list_disk_warnings(planes_by_name().values()),
    }
    return _render_service_list(
        request, "services/fleet.html", services, retained_engine_records(), "state", extra
    )


@require_safe
def export(request: HttpRequest) -> HttpResponse:
    authorize(get_actor(request), Action.OVERSEE)
    services = ServiceFilterForm(request.GET, "state").apply_with_retained(
        Service.objects.all(), retained_engine_records()
    )
    return csv_response(f"fleet-{timezone.now():%Y-%m-%d}.csv", COLUMNS, iter_export_rows(services))


def _render_service_list(
    request: HttpRequest,
    template: str,
    services: QuerySet[Service],
    retained: QuerySet[DeletedServiceRecord],
    default_sort: str,
    extra: Json,
) -> HttpResponse:
    filters = ServiceFilterForm(request.GET, default_sort)
    page = get_page(request, filters.apply_with_retained(services, retained))
    counts = count_by_state(services, retained.count())
    rows = list(page)

    def context() -> Json:
        states = [(state, STATE_BADGES[state], count) for state, count in counts.items()]
        totals = {"states": states, "total": sum(counts.values())}
        listing = {"services": describe_services(rows), "stuck": stuck_service_uids(rows)}
        return extra | totals | listing | {"filters": filters, "page": page}

    busy = any(
        row.phase != ServicePhase.READY and badge_for(row.resource).tone == "busy" for row in rows
    )
    state = (
        row_versions(rows),
        counts,
        extra.get("troubles"),
        extra.get("disk_warnings"),
        request.GET,
    )
    return render_live(request, template, state, context, busy=busy)
