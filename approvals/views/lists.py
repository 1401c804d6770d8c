from datetime import timedelta
from urllib.parse import quote

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils import timezone
from django.views.decorators.http import require_safe

from approvals.history import endings, read_endings
from approvals.schedule import slots
from chandlery.core.accounts.actor import actor_of
from chandlery.core.accounts.policy import Action, authorize
from chandlery.core.ui import zones
from chandlery.core.ui.live import PAGE_SIZE

_SLOTS_A_PAGE = 10


@require_safe
def history(request: HttpRequest) -> HttpResponse:
    authorize(actor_of(request), Action.OVERSEE)
    page = Paginator(endings(), PAGE_SIZE).get_page(request.GET.get("page"))
    return render(request, "approvals/history.html", {"page": page, "endings": read_endings(page)})


@require_safe
def schedule(request: HttpRequest) -> HttpResponse:
    authorize(actor_of(request), Action.OVERSEE)
    zone = zones.zone_of(request)
    context = {
        "page": Paginator(slots(), _SLOTS_A_PAGE).get_page(request.GET.get("page")),
        "now": timezone.now(),
        "zone": zone,
        "zones": zones.zone_names(),
    }
    response = render(request, "approvals/schedule.html", context)
    if zones.COOKIE in request.GET:
        response.set_cookie(
            zones.COOKIE, quote(zone.key, safe=""), max_age=timedelta(days=365), samesite="Lax"
        )
    return response
