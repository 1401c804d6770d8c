from collections.abc import Callable
from dataclasses import replace
from functools import wraps
from http import HTTPStatus
from typing import Any

from django.http import HttpRequest, HttpResponse
from ninja import NinjaAPI
from ninja.operation import Operation

from approvals import api as approvals
from approvals import schedule_api as schedule
from catalog import api as catalog
from chandlery.core.accounts import api as identity
from chandlery.core.accounts.actor import actor_of
from chandlery.core.mirror.queries import freshness
from chandlery.core.rest.bodies import StrictParser
from chandlery.core.rest.problems import answer_errors_of
from chandlery.core.rest.query_strings import check_query
from chandlery.core.rest.rate import PerAccount
from chandlery.core.rest.repeats import check_key, once
from chandlery.core.rest.schemas import Params
from chandlery.core.rest.writes import Writing
from console.support import api as audit
from services.api import backups, bindings, credentials, operations, services

STALE = "Chandlery-Stale-Since"
_PARTS = (
    identity,
    catalog,
    services,
    operations,
    credentials,
    bindings,
    backups,
    approvals,
    schedule,
    audit,
)


class Api(NinjaAPI):
    def get_openapi_operation_id(self, operation: Operation) -> str:
        return operation.view_func.__name__


def _by_the_conventions(endpoint: Callable[..., Any]) -> Callable[..., Any]:
    """Done here, so that no endpoint can forget that a dry run must not write."""

    @wraps(endpoint)
    def run(request: HttpRequest, **arguments: Any) -> Any:
        query = next((each for each in arguments.values() if isinstance(each, Params)), Params())
        check_query(request, type(query).model_fields)
        if isinstance(query, Writing):
            check_key(request)
            if not query.dry_run:
                return once(request, lambda: endpoint(request, **arguments))
            identity.act_as(request, replace(actor_of(request), dry_run=True))
        return endpoint(request, **arguments)

    return run


def _dated(run: Callable[..., HttpResponse]) -> Callable[..., HttpResponse]:
    """As the pages do, an answer says how old it is while the mirror's watch is down."""

    def dated(request: HttpRequest, **arguments: str) -> HttpResponse:
        response = run(request, **arguments)
        if response.status_code < HTTPStatus.BAD_REQUEST and (state := freshness()).stale:
            response[STALE] = f"{state.as_of:%Y-%m-%dT%H:%M:%SZ}" if state.as_of else "unknown"
        return response

    return dated


api = Api(
    title="Chandlery",
    version="1",
    urls_namespace="api",
    openapi_url=None,  # `urls.py` serves the completed document, and a page of our own.
    auth=identity.Token(),
    throttle=PerAccount(),
    parser=StrictParser(),
)
answer_errors_of(api)
api.add_decorator(_by_the_conventions)
api.add_decorator(_dated, mode="view")
for part in _PARTS:
    api.add_router("", part.router)
