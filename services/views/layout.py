"""What the pages of a service share: finding the service, and the context of their header."""

from collections.abc import Callable, Mapping
from functools import wraps
from urllib.parse import urlencode

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_safe

from chandlery.contract.meta import Json
from chandlery.contract.rules.entitlements import backup_policy
from chandlery.contract.rules.meters import monthly_estimate
from chandlery.core.accounts.actor import get_actor
from chandlery.core.accounts.policy import Action, allowed_actions, authorize
from chandlery.core.audit.models import AuditEvent
from chandlery.core.mirror.history import ENGINE_RETAINED_KEY, SERVICE_REMOVED_ACTION
from chandlery.core.mirror.models import Service
from chandlery.core.mirror.queries import get_change_marker
from chandlery.core.ui.live import is_htmx, not_modified_response, render_live, row_versions
from services import queries
from services.backends import get_backend
from services.forms.prefill import get_prefill_values
from services.operation_options import (
    list_current_remedies,
    list_warnings_with_remedies,
    split_header_options,
)
from services.retained import retained_engine_records, to_service_row
from services.service_info import describe_services
from services.storage_block import describe_storage_block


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
            records = retained_engine_records().filter(namespace=namespace, service_name=name)
            if record := records.first():
                return redirect(to_service_row(record))
            # A page that was following the service has seen it go.
            if not is_htmx(request):
                raise
            messages.success(request, _deletion_message(namespace, name))
            return redirect("services:list", namespace)
        if service.retained:
            return _render_retained_engine(request, service)
        return view(request, service)

    return require_safe(with_service)


def _deletion_message(namespace: str, handle: str) -> str:
    """Words a deletion from the audit log, as the mirror may not have the engine's record yet."""
    removals = AuditEvent.objects.filter(namespace=namespace, action=SERVICE_REMOVED_ACTION)
    if removals.filter(uid=handle).exists():
        return "The retained engine has been removed."
    last = removals.filter(name=handle).order_by("-id").first()
    if last and last.detail.get(ENGINE_RETAINED_KEY):
        return f"{handle} is no longer managed. Its engine keeps running."
    return f"{handle} has been deleted."


def _render_retained_engine(request: HttpRequest, service: Service) -> HttpResponse:
    """Renders a retained engine's only page, which replaces every tab."""
    bindings, users = list(queries.service_bindings(service)), list(queries.service_logins(service))
    state = [row_versions(rows) for rows in ([service], bindings, users)], request.GET
    return render_live(
        request,
        get_backend(service).overview_template,
        state,
        lambda: overview_context(service, request.GET),
        busy=any(row.resource.deleting for row in users)
        or any(not row.resource.status.conditions for row in bindings),
    )


def conditional_service_tab(
    view: Callable[[HttpRequest, Service], HttpResponse],
) -> Callable[..., HttpResponse]:
    """Like `service_tab`, but skips rendering if none of the project's objects has changed."""
    tab = service_tab(view)

    @wraps(view)
    def unless_unchanged(request: HttpRequest, namespace: str, name: str) -> HttpResponse:
        authorize(get_actor(request), Action.VIEW, namespace, name)
        unchanged = not_modified_response(request, get_change_marker(namespace))
        return unchanged or tab(request, namespace, name)

    return require_safe(unless_unchanged)


def header_context(service: Service, tab: str) -> Json:
    """Returns the context for the header of every tab."""
    [info] = describe_services([service])
    buttons, menu = split_header_options(service.resource, info.blueprint)
    pins, config = service.resource.status.pins, service.resource.status.effective_configuration
    return {
        "estimate": monthly_estimate(config, pins.plan) if pins and config else None,
        "backups": backup_policy(pins.plan, config.parameters) if pins and config else None,
        "service_info": info,
        "backend": get_backend(service),
        "service": service.resource,
        "row": service,
        "tab": tab,
        "actions": buttons,
        "more_actions": menu,
        "limit_warnings": list_warnings_with_remedies(service.resource, info.blueprint),
        "remedies": list_current_remedies(service.resource, info.blueprint),
    }


def overview_context(service: Service, query: Mapping[str, object]) -> Json:
    context, backend = header_context(service, "overview"), get_backend(service)
    context["storage"] = describe_storage_block(service.resource, context["service_info"].blueprint)
    if backend.can_recreate:
        context["prefill"] = urlencode({"fix": "", **get_prefill_values(service.resource)})
    return context | backend.overview_context(context["service_info"].blueprint, query)
