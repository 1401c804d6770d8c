"""A project's registries, and one registry, template or tenant."""

from collections import Counter

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_safe

from chandlery.contract.meta import Json
from chandlery.core.accounts.actor import actor_of
from chandlery.core.accounts.policy import Action, access_project, allowed
from chandlery.core.mirror.models import Registry, Template, Tenant
from chandlery.core.ui.live import PAGE_SIZE, VERSION_HEADER, render_live, versions
from console.registries import queries, wording
from console.registries.forms.filters import TenantFilters
from console.registries.manifests import as_text
from console.registries.settings import SignIn


@require_safe
def index(request: HttpRequest, namespace: str) -> HttpResponse:
    rights = _rights(request, namespace)
    rows = Registry.objects.filter(namespace=namespace).order_by("name")
    counts = queries.states_by("registry_name", Tenant.objects.filter(namespace=namespace))
    strays = queries.templates_without_registry(namespace)
    state = (versions(rows), versions(strays), repr(counts), rights)
    listed: list[Json] = [
        wording.of_registry(row.resource)
        | wording.difference_from_desired(row.resource, counts[row.name])
        | {"counts": counts[row.name]}
        for row in rows
    ]

    def context() -> Json:
        return rights | {"rows": listed, "templates": strays}

    busy = any(each["state"].tone == "busy" for each in listed)
    return render_live(request, "registries/list.html", state, context, busy=busy)


@require_safe
def detail(request: HttpRequest, namespace: str, name: str) -> HttpResponse:
    rights, registry = _rights(request, namespace), queries.find_registry(namespace, name)
    if registry is None:
        return _gone(request, namespace, name)
    tenants, templates = queries.tenants_of(namespace, name), queries.templates_of(registry)
    counts = queries.states_by("template_name", tenants)
    total = sum(counts.values(), Counter[str]())
    filters = TenantFilters(request.GET, {*counts, *(row.name for row in templates)})
    page = Paginator(filters.apply(tenants), PAGE_SIZE).get_page(request.GET.get("page"))
    described = wording.of_registry(registry)

    def context() -> Json:
        return {
            **rights,
            **described,
            **wording.difference_from_desired(registry, total),
            "may_change": rights["may_change"] and not registry.deleting,
            "table": registry.spec.source.table,
            "tls": wording.TLS_MODES[registry.spec.source.table.tls],
            "sign_in": SignIn.from_registry(registry),
            "extras": list(registry.spec.extra_value_mappings.items()),
            "tallies": [
                (each, wording.BADGES[each], total[each])
                for each in reversed(Tenant.STATES)
                if total[each] or each != "Deleting"
            ],
            "templates": [
                wording.of_template(row.resource)
                | {"counts": counts[row.name], "total": counts[row.name].total()}
                for row in templates
            ],
            "filters": filters,
            "page": page,
            "tenants": [wording.of_tenant(row, may_reveal=rights["may_reveal"]) for row in page],
        }

    shown = (versions(templates), versions(page), page.paginator.count, repr(counts))
    state = (registry.metadata.resource_version, shown, rights)
    busy = described["state"].tone == "busy" or bool(total["Progressing"] or total["Deleting"])
    return render_live(request, "registries/detail.html", state, context, busy=busy)


@require_safe
def template(request: HttpRequest, namespace: str, name: str) -> HttpResponse:
    rights = _rights(request, namespace)
    row = Template.objects.filter(namespace=namespace, name=name).first()
    if row is None:
        return _gone(request, namespace, name)
    registry = queries.find_registry(namespace, row.registry_name)
    counts = queries.states_by("template_name", queries.tenants_from(row.resource))[name]
    described = wording.of_template(row.resource)

    def context() -> Json:
        more = {
            "registry": registry,
            "counts": counts,
            "total": counts.total(),
            "text": as_text(row.manifest),
        }
        return rights | described | more

    state = (versions([row]), registry is None, repr(counts), rights)
    busy = described["state"].tone == "busy"
    return render_live(request, "registries/template.html", state, context, busy=busy)


@require_safe
def tenant(request: HttpRequest, namespace: str, name: str) -> HttpResponse:
    rights = _rights(request, namespace)
    row = Tenant.objects.filter(namespace=namespace, name=name).first()
    if row is None:
        return _gone(request, namespace, name)
    registry = queries.find_registry(namespace, row.registry_name)
    held = registry.status.held_removals if registry else None
    children = queries.with_services(namespace, row.resource.status.resources)
    around = {
        "has_template": Template.objects.filter(
            namespace=namespace, name=row.template_name
        ).exists(),
        "is_held": held is not None and name in held.tenants,
        "stays": held is not None and name in held.staying,
    }

    def context() -> Json:
        may_reveal = rights["may_reveal"]
        resources = [
            (
                child,
                wording.BADGES[child.state],
                wording.message_of(child, may_reveal=may_reveal),
                service,
            )
            for child, service in children
        ]
        more = {"registry": registry, "resources": resources}
        return rights | wording.of_tenant(row, may_reveal=may_reveal) | around | more

    linked = [service is not None for _, service in children]
    state = (versions([row]), registry is None, around, linked, rights)
    busy = wording.BADGES[row.state].tone == "busy"
    return render_live(request, "registries/tenant.html", state, context, busy=busy)


def _rights(request: HttpRequest, namespace: str) -> Json:
    access_project(actor_of(request), namespace)
    can = allowed(actor_of(request), namespace)
    return {"may_change": Action.KEEP_REGISTRIES in can, "may_reveal": Action.REVEAL in can}


def _gone(request: HttpRequest, namespace: str, name: str) -> HttpResponse:
    if VERSION_HEADER not in request.headers:
        raise Http404
    # A poll, from a page that still shows it.
    messages.success(request, f"{name} has been deleted.")
    return redirect("registries:list", namespace)
