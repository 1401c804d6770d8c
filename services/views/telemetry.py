"""The Metrics and Logs tabs, which query the controller rather than the mirror."""

import time

from django.http import HttpRequest, HttpResponse

from chandlery.adapters.telemetry import TelemetryUnavailableError
from chandlery.contract.meta import Json
from chandlery.contract.telemetry import CHART_PERIODS, MAX_LOG_LINES
from chandlery.core.accounts.actor import get_actor
from chandlery.core.accounts.policy import Action, authorize
from chandlery.core.mirror.models import Service
from chandlery.core.ui.live import is_htmx, render_live, row_versions
from services.charts import build_chart_panels
from services.views.layout import header_context, service_tab

_REDRAW_SECONDS = 15
_MAX_SEARCH_LENGTH = 200


@service_tab
def metrics(request: HttpRequest, service: Service) -> HttpResponse:
    requested = request.GET.get("period", "")
    period = requested if requested in CHART_PERIODS else next(iter(CHART_PERIODS))

    def context() -> Json:
        header = header_context(service, "metrics")
        header |= {"periods": CHART_PERIODS, "period": period}
        blueprint = header["service_info"].blueprint
        if not (blueprint and service.resource.provisioned):
            return header
        try:
            recorded = get_actor(request).reader.metrics(service.resource, period)
        except TelemetryUnavailableError as error:
            return header | {"problem": str(error)}
        return header | {"panels": build_chart_panels(blueprint.metrics, recorded)}

    state = row_versions([service]), int(time.time()) // _REDRAW_SECONDS
    return render_live(request, "services/metrics.html", state, context)


@service_tab
def logs(request: HttpRequest, service: Service) -> HttpResponse:
    actor, topology = get_actor(request), service.resource.status.topology
    authorize(actor, Action.READ_LOGS, service.namespace, service.name)
    names = [member.name for member in topology.members]
    candidates = request.GET.get("member"), topology.primary, *names
    member = next((name for name in candidates if name in names), "")
    search, follow = request.GET.get("q", "")[:_MAX_SEARCH_LENGTH], "follow" in request.GET
    log: Json = {"member": member, "search": search, "follow": follow, "max_lines": MAX_LOG_LINES}
    # Polls reload the log only while it is being followed.
    if member and (follow or not is_htmx(request)):
        try:
            log["lines"] = actor.reader.log(service.resource, member, search).lines
        except TelemetryUnavailableError as error:
            log["problem"] = str(error)
    state = row_versions([service]), log if follow else None
    return render_live(
        request, "services/logs.html", state, lambda: header_context(service, "logs") | log
    )
