"""The two tabs that ask the controller, and not the mirror."""

import time

from django.http import HttpRequest, HttpResponse

from chandlery.adapters.telemetry import TelemetryUnavailable
from chandlery.contract.meta import Json
from chandlery.contract.telemetry import MOST_LOG_LINES, PERIODS
from chandlery.core.accounts.actor import actor_of
from chandlery.core.accounts.policy import Action, authorize
from chandlery.core.mirror.models import Service
from chandlery.core.ui.live import is_htmx, render_live, versions
from services.charts import panels_of
from services.views.service import header, service_tab

_REDRAW_SECONDS = 15
_MOST_SEARCH = 200


@service_tab
def metrics(request: HttpRequest, service: Service) -> HttpResponse:
    asked = request.GET.get("period", "")
    period = asked if asked in PERIODS else next(iter(PERIODS))

    def context() -> Json:
        top: Json = header(service, "metrics") | {"periods": PERIODS, "period": period}
        blueprint = top["described"].blueprint
        if not (blueprint and service.resource.provisioned):
            return top
        try:
            recorded = actor_of(request).reader.metrics(service.resource, period)
        except TelemetryUnavailable as error:
            return top | {"problem": str(error)}
        return top | {"panels": panels_of(blueprint.metrics, recorded)}

    state = versions([service]), int(time.time()) // _REDRAW_SECONDS
    return render_live(request, "services/metrics.html", state, context)


@service_tab
def logs(request: HttpRequest, service: Service) -> HttpResponse:
    actor, topology = actor_of(request), service.resource.status.topology
    authorize(actor, Action.READ_LOGS, service.namespace, service.name)
    names = [each.name for each in topology.members]
    member = next(
        (each for each in (request.GET.get("member"), topology.primary, *names) if each in names),
        "",
    )
    search, follow = request.GET.get("q", "")[:_MOST_SEARCH], "follow" in request.GET
    found: Json = {"member": member, "search": search, "follow": follow, "most": MOST_LOG_LINES}
    # Unless it is being followed, a log holds still while it is read.
    if member and (follow or not is_htmx(request)):
        try:
            found["lines"] = actor.reader.log(service.resource, member, search).lines
        except TelemetryUnavailable as error:
            found["problem"] = str(error)
    state = versions([service]), found if follow else None
    return render_live(
        request, "services/logs.html", state, lambda: header(service, "logs") | found
    )
