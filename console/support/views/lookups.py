"""The search and status pages."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_safe

from chandlery.core.accounts.actor import get_actor
from chandlery.core.accounts.policy import Action, authorize
from chandlery.core.ui.live import render_live
from console.support.forms import SearchForm
from console.support.search import MAX_RESULTS, search_services
from console.support.status import list_component_statuses
from services.service_info import describe_services


@require_safe
def service_search(request: HttpRequest) -> HttpResponse:
    authorize(get_actor(request), Action.OVERSEE)
    form = SearchForm(request.GET)
    result = search_services(form.cleaned_data.get("q", ""))
    if len(result.services) == 1:
        [only] = result.services
        return redirect("support:service", only.namespace, only.name)
    infos = describe_services(list(result.services)[:MAX_RESULTS])
    context = {
        "form": form,
        "matches": [(info, result.services[info.row]) for info in infos],
        "more": len(result.services) > MAX_RESULTS,
        "audit_ids": result.audit_ids,
    }
    return render(request, "support/search.html", context)


@require_safe
def system_status(request: HttpRequest) -> HttpResponse:
    authorize(get_actor(request), Action.OVERSEE)
    components = list_component_statuses()
    unhealthy = [component for component in components if component.health.state != "good"]
    context = {"components": components, "unhealthy": unhealthy}
    state = [(component.health.state, component.health.summary) for component in components]
    return render_live(request, "support/status.html", state, lambda: context)
