"""The list of a scope's brokers, and one broker with its catalog."""

from datetime import timedelta

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils import timezone
from django.views.decorators.http import require_safe

from catalog.brokered import load_broker_catalog
from chandlery.contract.meta import Json
from chandlery.contract.names import MAX_PROJECT_BROKERS
from chandlery.core.accounts.actor import get_actor
from chandlery.core.accounts.models import Project
from chandlery.core.mirror.models import ProjectBroker
from chandlery.core.ui.live import VERSION_HEADER, render_live, row_versions
from chandlery.core.ui.paging import get_page
from console.brokers import labels, queries
from console.brokers.restrictions import CatalogFilter
from console.brokers.scope import BrokerScope


@require_safe
def index(request: HttpRequest, namespace: str = "") -> HttpResponse:
    scope = BrokerScope.for_read(get_actor(request), namespace)
    brokers = [row.resource for row in scope.rows]
    project_brokers = ProjectBroker.objects.none() if namespace else ProjectBroker.objects.all()
    page = get_page(request, project_brokers.order_by("namespace", "name"))

    def context() -> Json:
        owners = Project.objects.filter(namespace__in={row.namespace for row in page})
        projects = {project.namespace: project for project in owners.select_related("organization")}
        full = bool(namespace) and len(brokers) >= MAX_PROJECT_BROKERS
        may_add = scope.can_change and scope.allows_brokers
        return {
            "scope": scope,
            "rows": [labels.build_broker_context(broker) for broker in brokers],
            "page": page,
            "project_brokers": [
                labels.build_broker_context(row.resource) | {"project": projects.get(row.namespace)}
                for row in page
            ],
            "presets": [] if namespace else queries.list_presets(load_broker_catalog()),
            "new_url": scope.url("new") if may_add and not full else "",
            "limit": MAX_PROJECT_BROKERS if may_add and full else None,
        }

    versions = queries.catalog_versions(namespace)
    state = (versions, row_versions(page), page.paginator.count, _get_permissions(scope))
    busy = any(broker.catalog_pending or broker.deleting for broker in brokers)
    return render_live(request, "brokers/list.html", state, context, busy=busy)


@require_safe
def detail(request: HttpRequest, name: str, namespace: str = "") -> HttpResponse:
    scope = BrokerScope.for_read(get_actor(request), namespace)
    if VERSION_HEADER in request.headers and not scope.rows.filter(name=name).exists():
        # A page that still shows the removed broker is polling.
        messages.success(request, f"{name} is removed.")
        return redirect(scope.url())
    broker = scope.get_broker(name)

    def context() -> Json:
        catalog, due = load_broker_catalog(namespace), broker.status.next_list_at
        catalog_filter, others = CatalogFilter.split_restrictions(broker.spec.catalog_restrictions)
        presets = [] if namespace else queries.list_presets(catalog)
        return labels.build_broker_context(broker) | {
            "scope": scope,
            "may_change": scope.can_change and not broker.deleting,
            "links": {page: scope.url(page, name) for page in ("edit", "relist", "remove")},
            "offerings": queries.list_offerings(catalog, broker),
            "presets": [p for p in presets if p.source and p.source.broker.uid == broker.uid],
            "schedule": labels.format_relist_interval(labels.get_relist_seconds(broker.spec)),
            "due_soon": due is not None and due < timezone.now() + timedelta(minutes=1),
            "catalog_filter": catalog_filter,
            "other_rules": others,
        }

    state = (queries.catalog_versions(namespace), _get_permissions(scope))
    busy = broker.catalog_pending or broker.deleting
    return render_live(request, "brokers/detail.html", state, context, busy=busy)


def _get_permissions(scope: BrokerScope) -> tuple[bool, bool]:
    return scope.can_change, scope.allows_brokers
