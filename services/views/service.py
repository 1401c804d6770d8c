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
from chandlery.core.accounts.actor import actor_of
from chandlery.core.accounts.policy import Action, allowed, authorize
from chandlery.core.audit.models import Event
from chandlery.core.mirror.history import ENGINE_KEPT, REMOVED
from chandlery.core.mirror.models import Deleted, Service
from chandlery.core.mirror.queries import mark_of
from chandlery.core.ui.live import PAGE_SIZE, is_htmx, not_modified, render_live, versions
from services import queries
from services.brokered import Brokered
from services.connect import connection_for
from services.controls import beyond_the_class, controls, in_header, remedies_now, with_remedies
from services.forms.prefill import values_of
from services.kept import as_row, kept_records
from services.manifests import portable
from services.recovery import timeline_of
from services.requests import read_requests
from services.restraints import freezes_in

_RECENT = 5


def service_tab(
    view: Callable[[HttpRequest, Service], HttpResponse],
) -> Callable[..., HttpResponse]:
    @wraps(view)
    def with_service(request: HttpRequest, namespace: str, name: str) -> HttpResponse:
        actor = actor_of(request)
        try:
            service = queries.access_engine(actor, namespace, name)
        except Http404:
            if Action.VIEW not in allowed(actor, namespace):
                raise
            if record := kept_records().filter(namespace=namespace, service_name=name).first():
                return redirect(as_row(record))
            # A page that was following the service has seen it go.
            if not is_htmx(request):
                raise
            messages.success(request, _farewell(namespace, name))
            return redirect("services:list", namespace)
        return _kept_engine(request, service) if service.retained else view(request, service)

    return require_safe(with_service)


def _farewell(namespace: str, handle: str) -> str:
    """The mirror may see a service go before it sees the record of its kept engine."""
    departures = Event.objects.filter(namespace=namespace, action=REMOVED)
    if departures.filter(uid=handle).exists():
        return "The kept engine has been removed."
    last = departures.filter(name=handle).order_by("-id").first()
    if last and last.detail.get(ENGINE_KEPT):
        return f"{handle} is no longer managed. Its engine keeps running."
    return f"{handle} has been deleted."


def _kept_engine(request: HttpRequest, service: Service) -> HttpResponse:
    """A kept engine has one page, in place of every tab."""
    bindings, users = list(queries.bindings_of(service)), list(queries.logins_of(service))
    state = [versions(rows) for rows in ([service], bindings, users)], request.GET
    return render_live(
        request,
        overview_template(service),
        state,
        lambda: overview_context(service, request.GET),
        busy=any(row.resource.deleting for row in users)
        or any(not row.resource.status.conditions for row in bindings),
    )


def mirrored_tab(
    view: Callable[[HttpRequest, Service], HttpResponse],
) -> Callable[..., HttpResponse]:
    """A tab that follows nothing but its project's objects."""
    tab = service_tab(view)

    @wraps(view)
    def unless_unchanged(request: HttpRequest, namespace: str, name: str) -> HttpResponse:
        authorize(actor_of(request), Action.VIEW, namespace, name)
        return not_modified(request, mark_of(namespace)) or tab(request, namespace, name)

    return require_safe(unless_unchanged)


def header(service: Service, tab: str) -> Json:
    """What the top of every tab shows."""
    [described] = queries.describe([service])
    buttons, menu = in_header(service.resource, described.blueprint)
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
        "pressures": with_remedies(service.resource, described.blueprint),
        "remedies": remedies_now(service.resource, described.blueprint),
    }


def overview_context(service: Service, asked: Mapping[str, object]) -> Json:
    context = header(service, "overview")
    blueprint = context["described"].blueprint
    bindings = [row.resource for row in queries.bindings_of(service)]
    if service.resource.brokered:
        return context | {
            "brokered": Brokered.from_row(service, bindings),
            "asked": asked.get("binding"),
        }
    context["connection"] = blueprint and connection_for(
        service.resource, blueprint, bindings, asked
    )
    if service.retained:
        record = get_object_or_404(Deleted, namespace=service.namespace, service_uid=service.uid)
        return context | {
            "record": record.resource,
            "users": [row.resource for row in queries.logins_of(service)],
            "last_backup": next(iter(queries.restorable(queries.backups_of(service))), None),
        }
    return context | {
        "prefill": "" if service.placed else urlencode({"fix": "", **values_of(service.resource)}),
        "freezes": freezes_in(service.namespace),
        "active": read_requests(queries.unfinished_operations_of(service)[:_RECENT]),
        "requests": read_requests(queries.operations_of(service)[:_RECENT]),
    }


def overview_template(service: Service) -> str:
    if service.retained:
        return "services/kept.html"
    return f"services/{'brokered/' if service.resource.brokered else ''}overview.html"


def _is_busy(service: Service) -> bool:
    return queries.is_busy(service, queries.unfinished_operations_of(service))


@mirrored_tab
def overview(request: HttpRequest, service: Service) -> HttpResponse:
    operations = (
        queries.operations_of(service)[:_RECENT],
        queries.unfinished_operations_of(service)[:_RECENT],
    )
    bindings = list(queries.bindings_of(service))
    state = [versions(rows) for rows in ([service], bindings, *operations)], request.GET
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


@mirrored_tab
def operations(request: HttpRequest, service: Service) -> HttpResponse:
    page = Paginator(queries.operations_of(service), PAGE_SIZE).get_page(request.GET.get("page"))

    def context() -> Json:
        top = header(service, "operations")
        blueprint, rights = (
            top["described"].blueprint,
            allowed(actor_of(request), service.namespace),
        )
        return top | {
            "page": page,
            "requests": read_requests(page),
            "controls": controls(service.resource, blueprint, Action.OPERATE in rights),
            "beyond": beyond_the_class(service.resource, blueprint),
        }

    state = versions([service, *page])
    return render_live(
        request, "services/service_operations.html", state, context, busy=_is_busy(service)
    )


@mirrored_tab
def backups(request: HttpRequest, service: Service) -> HttpResponse:
    page = Paginator(queries.backups_of(service), PAGE_SIZE).get_page(request.GET.get("page"))

    def context() -> Json:
        top, now = header(service, "backups"), timezone.now()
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
            "timeline": timeline_of(queries.restorable(queries.backups_of(service)), now),
            "next_backups": next_runs(running, now, 3) if running else [],
            "drill_failure": proven.message if proven and proven.status != "True" else "",
        }

    return render_live(
        request,
        "services/backups.html",
        versions([service, *page]),
        context,
        busy=_is_busy(service),
    )


@service_tab
def manifest(request: HttpRequest, service: Service) -> HttpResponse:
    bindings = (row for row in queries.bindings_of(service) if not row.resource.belongs_to_user)
    rows = (service, *bindings, *queries.logins_of(service), *queries.policies_of(service))
    context = header(service, "yaml") | {"yaml": to_yaml(portable(row.manifest) for row in rows)}
    return render(request, "services/yaml.html", context)
