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
    found = search_services(form.cleaned_data.get("q", ""))
    if len(found.services) == 1:
        [only] = found.services
        return redirect("support:service", only.namespace, only.name)
    shown = describe_services(list(found.services)[:MAX_RESULTS])
    context = {
        "form": form,
        "matches": [(each, found.services[each.row]) for each in shown],
        "more": len(found.services) > MAX_RESULTS,
        "in_audit": found.audit_ids,
    }
    return render(request, "support/search.html", context)


@require_safe
def system_status(request: HttpRequest) -> HttpResponse:
    authorize(get_actor(request), Action.OVERSEE)
    now = list_component_statuses()
    context = {"parts": now, "ailing": [each for each in now if each.health.state != "good"]}
    state = [(each.health.state, each.health.summary) for each in now]
    return render_live(request, "support/status.html", state, lambda: context)
