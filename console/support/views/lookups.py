from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_safe

from chandlery.core.accounts.actor import actor_of
from chandlery.core.accounts.policy import Action, authorize
from chandlery.core.ui.live import render_live
from console.support.forms import SearchForm
from console.support.search import MOST_FOUND, search
from console.support.status import parts
from services.queries import describe


@require_safe
def find(request: HttpRequest) -> HttpResponse:
    authorize(actor_of(request), Action.OVERSEE)
    form = SearchForm(request.GET)
    found = search(form.cleaned_data.get("q", ""))
    if len(found.services) == 1:
        [only] = found.services
        return redirect("support:service", only.namespace, only.name)
    shown = describe(list(found.services)[:MOST_FOUND])
    context = {
        "form": form,
        "matches": [(each, found.services[each.row]) for each in shown],
        "more": len(found.services) > MOST_FOUND,
        "in_audit": found.audit_ids,
    }
    return render(request, "support/search.html", context)


@require_safe
def status(request: HttpRequest) -> HttpResponse:
    authorize(actor_of(request), Action.OVERSEE)
    now = parts()
    context = {"parts": now, "ailing": [each for each in now if each.health.state != "good"]}
    state = [(each.health.state, each.health.summary) for each in now]
    return render_live(request, "support/status.html", state, lambda: context)
