"""The tabs of a service that only read the mirror. Each tab is a URL."""

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils import timezone

from chandlery.contract.documents import to_yaml
from chandlery.contract.kinds.common import OperationType
from chandlery.contract.kinds.service_status import ServiceCondition
from chandlery.contract.meta import Json
from chandlery.contract.rules.dumps import dump_problem
from chandlery.contract.rules.first_backup import first_backup_due
from chandlery.contract.rules.schedules import next_runs
from chandlery.core.accounts.actor import get_actor
from chandlery.core.accounts.policy import Action, allowed_actions
from chandlery.core.mirror.models import Service
from chandlery.core.ui.live import (
    render_live,
    row_versions,
)
from chandlery.core.ui.paging import get_page
from services import queries
from services.backends import get_backend
from services.backends.managed import MAX_RECENT_OPERATIONS
from services.manifests import portable_manifest
from services.operation_info import describe_operations
from services.operation_options import (
    list_operation_options,
    list_unsupported_operations,
)
from services.timeline import build_timeline
from services.views.layout import (
    conditional_service_tab,
    header_context,
    overview_context,
    service_tab,
)


def _is_busy(service: Service) -> bool:
    return queries.is_busy(service, queries.unfinished_operations(service))


@conditional_service_tab
def overview(request: HttpRequest, service: Service) -> HttpResponse:
    operations = (
        queries.service_operations(service)[:MAX_RECENT_OPERATIONS],
        queries.unfinished_operations(service)[:MAX_RECENT_OPERATIONS],
    )
    bindings = list(queries.service_bindings(service))
    state = [row_versions(rows) for rows in ([service], bindings, *operations)], request.GET
    busy = _is_busy(service) or (
        service.placed and not all(row.resource.delivered for row in bindings)
    )
    return render_live(
        request,
        get_backend(service).overview_template,
        state,
        lambda: overview_context(service, request.GET),
        busy=busy,
    )


@conditional_service_tab
def operations(request: HttpRequest, service: Service) -> HttpResponse:
    page = get_page(request, queries.service_operations(service))

    def context() -> Json:
        header = header_context(service, "operations")
        blueprint = header["service_info"].blueprint
        rights = allowed_actions(get_actor(request), service.namespace)
        return header | {
            "page": page,
            "requests": describe_operations(page),
            "operation_options": list_operation_options(
                service.resource, blueprint, Action.OPERATE in rights
            ),
            "unsupported_operations": list_unsupported_operations(service.resource, blueprint),
        }

    state = row_versions([service, *page])
    return render_live(
        request, "services/service_operations.html", state, context, busy=_is_busy(service)
    )


@conditional_service_tab
def backups(request: HttpRequest, service: Service) -> HttpResponse:
    page = get_page(request, queries.service_backups(service))

    def context() -> Json:
        header, now = header_context(service, "backups"), timezone.now()
        blueprint = header["service_info"].blueprint
        schedule = header["backups"] and header["backups"].schedule
        proven = service.resource.status.condition(ServiceCondition.RESTORE_PROVEN)
        running = None if service.resource.hibernated else schedule
        first = first_backup_due(service.resource, (row.resource for row in page))
        return header | {
            "page": page,
            "first_backup": settings.FIRST_BACKUP and running and first and first > now,
            "in_place": blueprint and blueprint.operation(OperationType.RESTORE_IN_PLACE),
            "timeline": build_timeline(
                queries.filter_restorable(queries.service_backups(service)), now
            ),
            "next_backups": next_runs(running, now, 3) if running else [],
            "dump_format": service.resource.status.dump_format,
            "download_problem": dump_problem(service.resource),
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
