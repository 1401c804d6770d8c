"""Assembles the REST API from its routers, with authentication, throttling and error handling."""

from collections.abc import Callable
from dataclasses import replace
from functools import wraps
from http import HTTPStatus
from typing import Any

from django.http import HttpRequest, HttpResponse
from ninja import NinjaAPI
from ninja.operation import Operation

from approvals import api as approvals
from approvals import freeze_api as freezes
from approvals import schedule_api as schedule
from catalog import api as catalog
from chandlery.core.accounts import api as identity
from chandlery.core.accounts.actor import get_actor
from chandlery.core.mirror.queries import get_mirror_freshness
from chandlery.core.rest.bodies import StrictJsonParser
from chandlery.core.rest.idempotency import check_idempotency_key, run_idempotently
from chandlery.core.rest.problems import register_exception_handlers
from chandlery.core.rest.query_strings import check_query
from chandlery.core.rest.schemas import QueryParams
from chandlery.core.rest.throttling import AccountRateThrottle
from chandlery.core.rest.writes import WriteParams
from console.support import api as audit
from services.api import backups, bindings, credentials, downloads, operations, services

STALE_HEADER = "Chandlery-Stale-Since"
_ROUTER_MODULES = (
    identity,
    catalog,
    services,
    operations,
    credentials,
    bindings,
    backups,
    downloads,
    approvals,
    schedule,
    freezes,
    audit,
)


class ChandleryApi(NinjaAPI):
    def get_openapi_operation_id(self, operation: Operation) -> str:
        return operation.view_func.__name__


def _apply_request_conventions(endpoint: Callable[..., Any]) -> Callable[..., Any]:
    """Applies query checks, idempotency and dry runs centrally, so no endpoint can forget them."""

    @wraps(endpoint)
    def run(request: HttpRequest, **arguments: Any) -> Any:
        query = next(
            (value for value in arguments.values() if isinstance(value, QueryParams)), QueryParams()
        )
        check_query(request, type(query).model_fields)
        if isinstance(query, WriteParams):
            check_idempotency_key(request)
            if not query.dry_run:
                return run_idempotently(request, lambda: endpoint(request, **arguments))
            identity.set_actor(request, replace(get_actor(request), dry_run=True))
        return endpoint(request, **arguments)

    return run


def _add_stale_header(run: Callable[..., HttpResponse]) -> Callable[..., HttpResponse]:
    """Adds a header with the time of the last sync while the mirror is stale."""

    def wrapper(request: HttpRequest, **arguments: str) -> HttpResponse:
        response = run(request, **arguments)
        if (
            response.status_code < HTTPStatus.BAD_REQUEST
            and (state := get_mirror_freshness()).stale
        ):
            response[STALE_HEADER] = (
                f"{state.as_of:%Y-%m-%dT%H:%M:%SZ}" if state.as_of else "unknown"
            )
        return response

    return wrapper


api = ChandleryApi(
    title="Chandlery",
    version="1",
    urls_namespace="api",
    openapi_url=None,  # `urls.py` serves the completed document, and a page of our own.
    auth=identity.Token(),
    throttle=AccountRateThrottle(),
    parser=StrictJsonParser(),
)
register_exception_handlers(api)
api.add_decorator(_apply_request_conventions)
api.add_decorator(_add_stale_header, mode="view")
for module in _ROUTER_MODULES:
    api.add_router("", module.router)
