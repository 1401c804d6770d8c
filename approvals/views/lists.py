"""The pages that list past decisions and scheduled requests."""

from datetime import timedelta
from urllib.parse import quote

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils import timezone
from django.views.decorators.http import require_safe

from approvals.history import build_history_entries, list_history_events
from approvals.schedule import list_schedule_slots
from chandlery.core.accounts.actor import get_actor
from chandlery.core.accounts.policy import Action, authorize
from chandlery.core.ui import time_zones
from chandlery.core.ui.paging import get_page

_SLOTS_PER_PAGE = 10


@require_safe
def history(request: HttpRequest) -> HttpResponse:
    authorize(get_actor(request), Action.OVERSEE)
    page = get_page(request, list_history_events())
    context = {"page": page, "entries": build_history_entries(page)}
    return render(request, "approvals/history.html", context)


@require_safe
def schedule(request: HttpRequest) -> HttpResponse:
    authorize(get_actor(request), Action.OVERSEE)
    zone = time_zones.get_time_zone(request)
    context = {
        "page": get_page(request, list_schedule_slots(), _SLOTS_PER_PAGE),
        "now": timezone.now(),
        "zone": zone,
        "zones": time_zones.time_zone_names(),
    }
    response = render(request, "approvals/schedule.html", context)
    if time_zones.TIME_ZONE_COOKIE in request.GET:
        value, year = quote(zone.key, safe=""), timedelta(days=365)
        response.set_cookie(time_zones.TIME_ZONE_COOKIE, value, max_age=year, samesite="Lax")
    return response
