"""A service's page. Each tab is a URL."""

from collections.abc import Callable, Mapping
from functools import wraps
from urllib.parse import urlencode

from django.conf import settings
from django.contrib import messages
from django.core.paginator import Paginator
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone
from django.views.decorators.http import require_safe

from chandlery.contract.documents import to_yaml
from chandlery.contract.kinds.common import OperationType
from chandlery.contract.kinds.service_status import ServiceCondition
from chandlery.contract.meta import Json
from chandlery.contract.rules.entitlements import backup_policy
from chandlery.contract.rules.first_backup import first_backup_due
from chandlery.contract.rules.meters import monthly_estimate
from chandlery.contract.rules.schedules import next_runs
from chandlery.core.accounts.actor import get_actor
from chandlery.core.accounts.policy import Action, allowed_actions, authorize
from chandlery.core.audit.models import AuditEvent
from chandlery.core.mirror.history import ENGINE_RETAINED_KEY, SERVICE_REMOVED_ACTION
from chandlery.core.mirror.models import DeletedServiceRecord, Service
from chandlery.core.mirror.queries import get_change_marker
from chandlery.core.ui.live import (
    PAGE_SIZE,
    is_htmx,
    not_modified_response,
    render_live,
    row_versions,
)
from services import queries
from services.blockers import project_freezes
from services.brokered import BrokeredOverview
from services.connection_info import build_connection_info
from services.forms.prefill import get_prefill_values
from services.manifests import portable_manifest
from services.operation_info import describe_operations
from services.operation_options import (
    list_current_remedies,
    list_operation_options,
    list_unsupported_operations,
    list_warnings_with_remedies,
    split_header_options,
)
from services.retained import retained_engine_records, to_service_row
from services.timeline import build_timeline

_MAX_RECENT_OPERATIONS = 5


def service_tab(
    view: Callable[[HttpRequest, Service], HttpResponse],
) -> Callable[..., HttpResponse]:
    @wraps(view)
    def with_service(request: HttpRequest, namespace: str, name: str) -> HttpResponse:
        actor = get_actor(request)
        try:
            service = queries.access_service_or_retained(actor, namespace, name)
        except Http404:
            if Action.VIEW not in allowed_actions(actor, namespace):
                raise
            if (
                record := retained_engine_records()
                .filter(namespace=namespace, service_name=name)
                .first()
            ):
                return redirect(to_service_row(record))
            # A page that was following the service has seen it go.
            if not is_htmx(request):
                raise
            messages.success(request, _deletion_message(namespace, name))
            return redirect("services:list", namespace)
        return (
            _render_retained_engine(request, service)
            if service.retained
            else view(request, service)
        )

    return require_safe(with_service)


def _deletion_message(namespace: str, handle: str) -> str:
    """The mirror may see a service go before it sees the record of its kept engine."""
    departures = AuditEvent.objects.filter(namespace=namespace, action=SERVICE_REMOVED_ACTION)
    if departures.filter(uid=handle).exists():
        return "The kept engine has been removed."
    last = departures.filter(name=handle).order_by("-id").first()
    if last and last.detail.get(ENGINE_RETAINED_KEY):
        return f"{handle} is no longer managed. Its engine keeps running."
    return f"{handle} has been deleted."


def _render_retained_engine(request: HttpRequest, service: Service) -> HttpResponse:
    """A kept engine has one page, in place of every tab."""
    bindings, users = list(queries.service_bindings(service)), list(queries.service_logins(service))
    state = [row_versions(rows) for rows in ([service], bindings, users)], request.GET
    return render_live(
        request,
        overview_template(service),
        state,
        lambda: overview_context(service, request.GET),
        busy=any(row.resource.deleting for row in users)
        or any(not row.resource.status.conditions for row in bindings),
    )


def conditional_service_tab(
    view: Callable[[HttpRequest, Service], HttpResponse],
) -> Callable[..., HttpResponse]:
    """A tab that follows nothing but its project's objects."""
    tab = service_tab(view)

    @wraps(view)
    def unless_unchanged(request: HttpRequest, namespace: str, name: str) -> HttpResponse:
        authorize(get_actor(request), Action.VIEW, namespace, name)
        return not_modified_response(request, get_change_marker(namespace)) or tab(
            request, namespace, name
        )

    return require_safe(unless_unchanged)


def header_context(service: Service, tab: str) -> Json:
    """What the top of every tab shows."""
    [described] = queries.describe_services([service])
    buttons, menu = split_header_options(service.resource, described.blueprint)
    pins, shape = service.resource.status.pins, service.resource.status.effective_configuration
    return {
        "estimate": monthly_estimate(shape, pins.plan) if pins and shape else None,
        "backups": backup_policy(pins.plan, shape.parameters) if pins and shape else None,
        "described": described,
        "service": service.resource,
        "row": service,
        "tab": tab,
        "actions": buttons,
        "more_actions": menu,
        "pressures": list_warnings_with_remedies(service.resource, described.blueprint),
        "remedies": list_current_remedies(service.resource, described.blueprint),
    }


def overview_context(service: Service, asked: Mapping[str, object]) -> Json:
    context = header_context(service, "overview")
    blueprint = context["described"].blueprint
    bindings = [row.resource for row in queries.service_bindings(service)]
    if service.resource.brokered:
        return context | {
            "brokered": BrokeredOverview.from_row(service, bindings),
            "asked": asked.get("binding"),
        }
    context["connection"] = blueprint and build_connection_info(
        service.resource, blueprint, bindings, asked
    )
    if service.retained:
        record = get_object_or_404(
            DeletedServiceRecord, namespace=service.namespace, service_uid=service.uid
        )
        return context | {
            "record": record.resource,
            "users": [row.resource for row in queries.service_logins(service)],
            "last_backup": next(
                iter(queries.filter_restorable(queries.service_backups(service))), None
            ),
        }
    return context | {
        "prefill": ""
        if service.placed
        else urlencode({"fix": "", **get_prefill_values(service.resource)}),
        "freezes": project_freezes(service.namespace),
        "active": describe_operations(
            queries.unfinished_operations(service)[:_MAX_RECENT_OPERATIONS]
        ),
        "requests": describe_operations(
            queries.service_operations(service)[:_MAX_RECENT_OPERATIONS]
        ),
    }


def overview_template(service: Service) -> str:
    if service.retained:
        return "services/kept.html"
    return f"services/{'brokered/' if service.resource.brokered else ''}overview.html"


def _is_busy(service: Service) -> bool:
    return queries.is_busy(service, queries.unfinished_operations(service))


@conditional_service_tab
def overview(request: HttpRequest, service: Service) -> HttpResponse:
    operations = (
        queries.service_operations(service)[:_MAX_RECENT_OPERATIONS],
        queries.unfinished_operations(service)[:_MAX_RECENT_OPERATIONS],
    )
    bindings = list(queries.service_bindings(service))
    state = [row_versions(rows) for rows in ([service], bindings, *operations)], request.GET
    busy = _is_busy(service) or (
        service.placed and not all(row.resource.delivered for row in bindings)
    )
    return render_live(
        request,
        overview_template(service),
        state,
        lambda: overview_context(service, request.GET),
        busy=busy,
    )


@conditional_service_tab
def operations(request: HttpRequest, service: Service) -> HttpResponse:
    page = Paginator(queries.service_operations(service), PAGE_SIZE).get_page(
        request.GET.get("page")
    )

    def context() -> Json:
        top = header_context(service, "operations")
        blueprint, rights = (
            top["described"].blueprint,
            allowed_actions(get_actor(request), service.namespace),
        )
        return top | {
            "page": page,
            "requests": describe_operations(page),
            "controls": list_operation_options(
                service.resource, blueprint, Action.OPERATE in rights
            ),
            "beyond": list_unsupported_operations(service.resource, blueprint),
        }

    state = row_versions([service, *page])
    return render_live(
        request, "services/service_operations.html", state, context, busy=_is_busy(service)
    )


@conditional_service_tab
def backups(request: HttpRequest, service: Service) -> HttpResponse:
    page = Paginator(queries.service_backups(service), PAGE_SIZE).get_page(request.GET.get("page"))

    def context() -> Json:
        top, now = header_context(service, "backups"), timezone.now()
        blueprint = top["described"].blueprint
        schedule, proven = (
            top["backups"] and top["backups"].schedule,
            service.resource.status.condition(ServiceCondition.RESTORE_PROVEN),
        )
        running = None if service.resource.hibernated else schedule
        first = first_backup_due(service.resource, (row.resource for row in page))
        return top | {
            "page": page,
            "first_backup": settings.FIRST_BACKUP and running and first and first > now,
            "in_place": blueprint and blueprint.operation(OperationType.RESTORE_IN_PLACE),
            "timeline": build_timeline(
                queries.filter_restorable(queries.service_backups(service)), now
            ),
            "next_backups": next_runs(running, now, 3) if running else [],
            "drill_failure": proven.message if proven and proven.status != "True" else "",
        }

    return render_live(
        request,
        "services/backups.html",
        row_versions([service, *page]),
        context,
        busy=_is_busy(service),
    )


@service_tab
def manifest(request: HttpRequest, service: Service) -> HttpResponse:
    bindings = (
        row for row in queries.service_bindings(service) if not row.resource.belongs_to_user
    )
    rows = (
        service,
        *bindings,
        *queries.service_logins(service),
        *queries.service_policies(service),
    )
    context = header_context(service, "yaml") | {
        "yaml": to_yaml(portable_manifest(row.manifest) for row in rows)
    }
    return render(request, "services/yaml.html", context)
