from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_safe

from accounts.actor import actor_of
from accounts.policy import Action, authorize
from desk.forms import SearchForm
from desk.search import MOST_FOUND, search
from desk.status import parts
from services.queries import describe
from ui.live import render_live


@require_safe
def find(request: HttpRequest) -> HttpResponse:
    authorize(actor_of(request), Action.OVERSEE)
    form = SearchForm(request.GET)
    found = search(form.cleaned_data.get("q", ""))
    if len(found.services) == 1:
        [only] = found.services
        return redirect("desk:service", only.namespace, only.name)
    shown = describe(list(found.services)[:MOST_FOUND])
    context = {
        "form": form,
        "matches": [(each, found.services[each.row]) for each in shown],
        "more": len(found.services) > MOST_FOUND,
        "in_audit": found.in_audit,
    }
    return render(request, "desk/search.html", context)


@require_safe
def status(request: HttpRequest) -> HttpResponse:
    authorize(actor_of(request), Action.OVERSEE)
    now = parts()
    context = {"parts": now, "ailing": [each for each in now if each.health.state != "good"]}
    state = [(each.health.state, each.health.summary) for each in now]
    return render_live(request, "desk/status.html", state, lambda: context)
