"""A project's catalog pages."""

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from catalog.project_catalog import ProjectCatalog
from chandlery.contract.rules.meters import METER_UNITS
from chandlery.contract.rules.offerings import has_pitr
from chandlery.core.accounts.actor import get_actor
from chandlery.core.accounts.policy import access_project


@require_safe
def index(request: HttpRequest, namespace: str) -> HttpResponse:
    project, query = access_project(get_actor(request), namespace), request.GET.get("q", "")[:200]
    catalog = ProjectCatalog.for_project(project)
    families = {tile.blueprint.family: tile for tile in catalog.families if tile.matches(query)}
    offerings = {tile.offering.name: tile for tile in catalog.offering_tiles if tile.matches(query)}
    tiles = [*families, *offerings]
    chosen = request.GET["family"] if request.GET.get("family") in tiles else next(iter(tiles), "")
    context = {
        "project": project,
        "query": query,
        "published": bool(catalog.families or catalog.offering_tiles),
        "families": families.values(),
        "family": families.get(chosen),
        "offering_tiles": offerings.values(),
        "offering_tile": offerings.get(chosen),
    }
    return render(request, "catalog/index.html", context)


@require_safe
def plan_detail(request: HttpRequest, namespace: str, name: str) -> HttpResponse:
    catalog = ProjectCatalog.for_project(access_project(get_actor(request), namespace))
    offer = catalog.get_offer(name)
    if offer is None:
        raise Http404
    rates = offer.plan.pricing.rates if offer.plan.pricing else {}
    context = {
        "project": catalog.project,
        "offer": offer,
        "plan": offer.plan,
        "used": catalog.reservations.on_plan.get(name, 0),
        "pitr": has_pitr(offer.plan, namespace, catalog.catalog),
        "meters": [(meter, METER_UNITS[meter], rates.get(meter)) for meter in offer.plan.meters],
    }
    return render(request, "catalog/plan.html", context)
