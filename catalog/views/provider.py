"""The catalog is read here, never edited: Git is its record."""

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST, require_safe

from catalog import oversight
from catalog.commands import adopt_catalog
from catalog.queries import snapshot
from chandlery.contract.documents import to_yaml
from chandlery.contract.errors import ChandleryError
from chandlery.contract.meta import Json
from chandlery.contract.quantities import show_count
from chandlery.contract.rules.pins import token_for
from chandlery.core.accounts.actor import actor_of
from chandlery.core.accounts.policy import Action, authorize
from chandlery.core.mirror.queries import mark_of
from chandlery.core.ui.live import not_modified, render_live, versions

# Also the most that one request moves.
_PAGE_SIZE = 100
_MOST_TOLD = 5


@require_safe
def overview(request: HttpRequest) -> HttpResponse:
    authorize(actor_of(request), Action.OVERSEE)
    if unchanged := not_modified(request, mark_of()):
        return unchanged
    catalog = snapshot()
    context = {
        "plans": oversight.plan_rows(catalog),
        "classes": catalog.classes.values(),
        "planes": [(plane, oversight.pools_of(plane)) for plane in catalog.planes],
    }
    state = context["plans"], catalog.classes, catalog.planes
    return render_live(request, "catalog/overview.html", state, lambda: context)


@require_safe
def revisions(request: HttpRequest, name: str) -> HttpResponse:
    authorize(actor_of(request), Action.OVERSEE)
    if unchanged := not_modified(request, mark_of()):
        return unchanged
    catalog = snapshot()
    row = next((each for each in oversight.plan_rows(catalog) if each.plan.name == name), None)
    if row is None:
        raise Http404
    target = catalog.pins(name)
    page = Paginator(oversight.services_behind(name), _PAGE_SIZE).get_page(request.GET.get("page"))
    token = token_for(target) if target else ""

    def context() -> Json:
        spec = row.plan.spec.model_dump(mode="json", by_alias=True, exclude_defaults=True)
        return {
            "row": row,
            "page": page,
            "cohorts": oversight.cohorts(page, target, catalog) if target else [],
            "token": token,
            "yaml": to_yaml([spec]),
        }

    state = row, token, versions(page)
    moving = any(service.resource.adoption_requested for service in page)
    return render_live(request, "catalog/revisions.html", state, context, busy=moving)


@require_POST
def adopt(request: HttpRequest, name: str) -> HttpResponse:
    actor, catalog = actor_of(request), snapshot()
    authorize(actor, Action.ADOPT)
    chosen = request.POST.getlist("service")
    if len(chosen) > _PAGE_SIZE:
        messages.error(request, f"Tick at most {_PAGE_SIZE} services.")
        return redirect("catalog:revisions", name)
    moved, refusals = 0, []
    for service in oversight.services_behind(name).filter(uid__in=chosen):
        try:
            adopt_catalog(actor, service, request.POST.get("token", "")[:200], catalog)
            moved += 1
        except ChandleryError as error:
            refusals.append(f"{service} stays: {error}")
    told = [f"You asked to move {show_count(moved, 'service')}."] if moved else []
    told += refusals[:_MOST_TOLD]
    if len(refusals) > _MOST_TOLD:
        told.append(f"So do {len(refusals) - _MOST_TOLD} more.")
    tell = messages.success if moved and not refusals else messages.error
    tell(request, " ".join(told) or "Tick at least one service that is still behind.")
    return redirect("catalog:revisions", name)
