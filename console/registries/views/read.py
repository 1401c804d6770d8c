"""A project's registries, and one registry, template or tenant."""

from collections import Counter

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_safe

from chandlery.contract.meta import Json
from chandlery.core.accounts.actor import get_actor
from chandlery.core.accounts.policy import Action, access_project, allowed_actions
from chandlery.core.mirror.models import Registry, Template, Tenant
from chandlery.core.ui.live import VERSION_HEADER, render_live, row_versions
from chandlery.core.ui.paging import get_page
from console.registries import labels, queries
from console.registries.forms.filters import TenantFilterForm
from console.registries.manifests import format_template_yaml
from console.registries.specs import RegistryAuthMethod


@require_safe
def index(request: HttpRequest, namespace: str) -> HttpResponse:
    permissions = _get_permissions(request, namespace)
    rows = Registry.objects.filter(namespace=namespace).order_by("name")
    counts = queries.count_states_by("registry_name", Tenant.objects.filter(namespace=namespace))
    orphans = queries.templates_without_registry(namespace)
    state = (row_versions(rows), row_versions(orphans), repr(counts), permissions)
    listed: list[Json] = [
        labels.build_registry_context(row.resource)
        | labels.count_missing_and_surplus(row.resource, counts[row.name])
        | {"counts": counts[row.name]}
        for row in rows
    ]

    def context() -> Json:
        return permissions | {"rows": listed, "templates": orphans}

    busy = any(item["state"].tone == "busy" for item in listed)
    return render_live(request, "registries/list.html", state, context, busy=busy)


@require_safe
def detail(request: HttpRequest, namespace: str, name: str) -> HttpResponse:
    permissions = _get_permissions(request, namespace)
    registry = queries.find_registry(namespace, name)
    if registry is None:
        return _handle_missing_object(request, namespace, name)
    tenants = queries.list_registry_tenants(namespace, name)
    templates = queries.list_templates(registry)
    counts = queries.count_states_by("template_name", tenants)
    total = sum(counts.values(), Counter[str]())
    filters = TenantFilterForm(request.GET, {*counts, *(row.name for row in templates)})
    page = get_page(request, filters.apply(tenants))
    summary = labels.build_registry_context(registry)

    def context() -> Json:
        return {
            **permissions,
            **summary,
            **labels.count_missing_and_surplus(registry, total),
            "may_change": permissions["may_change"] and not registry.deleting,
            "table": registry.spec.source.table,
            "tls": labels.TLS_MODE_LABELS[registry.spec.source.table.tls],
            "sign_in": RegistryAuthMethod.from_registry(registry),
            "extras": list(registry.spec.extra_value_mappings.items()),
            "tallies": [
                (key, labels.STATE_BADGES[key], total[key])
                for key in reversed(Tenant.STATES)
                if total[key] or key != "Deleting"
            ],
            "templates": [
                labels.build_template_context(row.resource)
                | {"counts": counts[row.name], "total": counts[row.name].total()}
                for row in templates
            ],
            "filters": filters,
            "page": page,
            "tenants": [
                labels.build_tenant_context(row, may_reveal=permissions["may_reveal"])
                for row in page
            ],
        }

    versions = (row_versions(templates), row_versions(page), page.paginator.count, repr(counts))
    state = (registry.metadata.resource_version, versions, permissions)
    busy = summary["state"].tone == "busy" or bool(total["Progressing"] or total["Deleting"])
    return render_live(request, "registries/detail.html", state, context, busy=busy)


@require_safe
def template_detail(request: HttpRequest, namespace: str, name: str) -> HttpResponse:
    permissions = _get_permissions(request, namespace)
    row = Template.objects.filter(namespace=namespace, name=name).first()
    if row is None:
        return _handle_missing_object(request, namespace, name)
    registry = queries.find_registry(namespace, row.registry_name)
    tenants = queries.list_template_tenants(row.resource)
    counts = queries.count_states_by("template_name", tenants)[name]
    summary = labels.build_template_context(row.resource)

    def context() -> Json:
        extra = {"registry": registry, "counts": counts, "total": counts.total()}
        return permissions | summary | extra | {"text": format_template_yaml(row.manifest)}

    state = (row_versions([row]), registry is None, repr(counts), permissions)
    busy = summary["state"].tone == "busy"
    return render_live(request, "registries/template.html", state, context, busy=busy)


@require_safe
def tenant_detail(request: HttpRequest, namespace: str, name: str) -> HttpResponse:
    permissions = _get_permissions(request, namespace)
    row = Tenant.objects.filter(namespace=namespace, name=name).first()
    if row is None:
        return _handle_missing_object(request, namespace, name)
    registry = queries.find_registry(namespace, row.registry_name)
    held = registry.status.held_removals if registry else None
    children = queries.pair_with_services(namespace, row.resource.status.resources)
    templates = Template.objects.filter(namespace=namespace, name=row.template_name)
    flags = {
        "has_template": templates.exists(),
        "is_held": held is not None and name in held.tenants,
        "stays": held is not None and name in held.staying,
    }

    def context() -> Json:
        may_reveal = permissions["may_reveal"]
        resources = [
            (
                child,
                labels.STATE_BADGES[child.state],
                labels.get_child_message(child, may_reveal=may_reveal),
                service,
            )
            for child, service in children
        ]
        extra = {"registry": registry, "resources": resources}
        return permissions | labels.build_tenant_context(row, may_reveal=may_reveal) | flags | extra

    linked = [service is not None for _, service in children]
    state = (row_versions([row]), registry is None, flags, linked, permissions)
    busy = labels.STATE_BADGES[row.state].tone == "busy"
    return render_live(request, "registries/tenant.html", state, context, busy=busy)


def _get_permissions(request: HttpRequest, namespace: str) -> Json:
    access_project(get_actor(request), namespace)
    can = allowed_actions(get_actor(request), namespace)
    return {"may_change": Action.KEEP_REGISTRIES in can, "may_reveal": Action.REVEAL in can}


def _handle_missing_object(request: HttpRequest, namespace: str, name: str) -> HttpResponse:
    if VERSION_HEADER not in request.headers:
        raise Http404
    # A page that still shows the deleted object is polling.
    messages.success(request, f"{name} has been deleted.")
    return redirect("registries:list", namespace)
