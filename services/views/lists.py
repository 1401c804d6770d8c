from django.core.paginator import Paginator
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.views.decorators.http import require_safe

from accounts.actor import actor_of
from accounts.models import Organization
from accounts.policy import Action, access_project, authorize
from contract.kinds.service_status import ServicePhase
from contract.meta import Json
from mirror.models import Plan, Service
from services.forms.filters import STATES, ServiceFilter, count_by_state
from services.queries import describe
from ui.badges import badge_for
from ui.live import PAGE_SIZE, render_live, versions


@require_safe
def project_services(request: HttpRequest, namespace: str) -> HttpResponse:
    project = access_project(actor_of(request), namespace)
    services = Service.objects.filter(namespace=namespace)
    return _listing(request, "services/list.html", services, "-created", {"project": project})


@require_safe
def fleet(request: HttpRequest) -> HttpResponse:
    authorize(actor_of(request), Action.OVERSEE)
    choices = {
        "plans": Plan.objects.order_by("name").values_list("name", flat=True),
        "organizations": Organization.objects.order_by("name"),
    }
    return _listing(request, "services/fleet.html", Service.objects.all(), "state", choices)


def _listing(
    request: HttpRequest, template: str, services: QuerySet[Service], default_sort: str, extra: Json
) -> HttpResponse:
    filters = ServiceFilter(request.GET, default_sort)
    page = Paginator(filters.apply(services), PAGE_SIZE).get_page(request.GET.get("page"))
    counts = count_by_state(services)
    rows = list(page)

    def context() -> Json:
        states = [(state, STATES[state], count) for state, count in counts.items()]
        totals = {"states": states, "total": sum(counts.values())}
        return extra | totals | {"filters": filters, "page": page, "services": describe(rows)}

    busy = any(
        row.phase != ServicePhase.READY and badge_for(row.resource).tone == "busy" for row in rows
    )
    return render_live(request, template, (versions(rows), counts, request.GET), context, busy=busy)
