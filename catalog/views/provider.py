"""The provider's catalog pages. They edit no plan, since Git is the source of truth."""

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST, require_safe

from catalog import provider_queries
from catalog.commands import adopt_catalog
from catalog.queries import load_catalog
from chandlery.contract.documents import to_yaml
from chandlery.contract.errors import ChandleryError
from chandlery.contract.meta import Json
from chandlery.contract.quantities import format_count
from chandlery.contract.rules.disks import list_disk_warnings
from chandlery.contract.rules.pins import adoption_token
from chandlery.core.accounts.actor import get_actor
from chandlery.core.accounts.policy import Action, authorize
from chandlery.core.mirror.queries import get_change_marker
from chandlery.core.ui.live import not_modified_response, render_live, row_versions
from chandlery.core.ui.paging import get_page

# Also limits how many services one request moves.
_PAGE_SIZE = 100
_MAX_ERRORS_SHOWN = 5


@require_safe
def overview(request: HttpRequest) -> HttpResponse:
    authorize(get_actor(request), Action.OVERSEE)
    if unchanged := not_modified_response(request, get_change_marker()):
        return unchanged
    catalog = load_catalog()
    context = {
        "plans": provider_queries.list_plan_rows(catalog),
        "classes": catalog.classes.values(),
        "planes": [(plane, provider_queries.list_storage_pools(plane)) for plane in catalog.planes],
        "disk_warnings": list_disk_warnings(catalog.planes),
    }
    state = context["plans"], catalog.classes, catalog.planes
    return render_live(request, "catalog/overview.html", state, lambda: context)


@require_safe
def revisions(request: HttpRequest, name: str) -> HttpResponse:
    authorize(get_actor(request), Action.OVERSEE)
    if unchanged := not_modified_response(request, get_change_marker()):
        return unchanged
    catalog = load_catalog()
    rows = provider_queries.list_plan_rows(catalog)
    row = next((row for row in rows if row.plan.name == name), None)
    if row is None:
        raise Http404
    target = catalog.pins(name)
    page = get_page(request, provider_queries.list_outdated_services(name), _PAGE_SIZE)
    token = adoption_token(target) if target else ""

    def context() -> Json:
        spec = row.plan.spec.model_dump(mode="json", by_alias=True, exclude_defaults=True)
        return {
            "row": row,
            "page": page,
            "pin_groups": provider_queries.group_by_pins(page, target, catalog) if target else [],
            "token": token,
            "yaml": to_yaml([spec]),
        }

    state = row, token, row_versions(page)
    moving = any(service.resource.adoption_requested for service in page)
    return render_live(request, "catalog/revisions.html", state, context, busy=moving)


@require_POST
def adopt(request: HttpRequest, name: str) -> HttpResponse:
    actor, catalog = get_actor(request), load_catalog()
    authorize(actor, Action.ADOPT)
    chosen = request.POST.getlist("service")
    if len(chosen) > _PAGE_SIZE:
        messages.error(request, f"Tick at most {_PAGE_SIZE} services.")
        return redirect("catalog:revisions", name)
    moved, refusals = 0, []
    for service in provider_queries.list_outdated_services(name).filter(uid__in=chosen):
        try:
            adopt_catalog(actor, service, request.POST.get("token", "")[:200], catalog)
            moved += 1
        except ChandleryError as error:
            refusals.append(f"{service} stays: {error}")
    lines = [f"You asked to move {format_count(moved, 'service')}."] if moved else []
    lines += refusals[:_MAX_ERRORS_SHOWN]
    if len(refusals) > _MAX_ERRORS_SHOWN:
        lines.append(f"{len(refusals) - _MAX_ERRORS_SHOWN} more could not be moved.")
    flash = messages.success if moved and not refusals else messages.error
    flash(request, " ".join(lines) or "Tick at least one service that is still behind.")
    return redirect("catalog:revisions", name)
