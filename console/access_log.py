"""A line and a measurement for each request, and its ID on all that is logged meanwhile."""

import logging
import time
from http import HTTPStatus

from django.http import HttpRequest, HttpResponse
from prometheus_client import Histogram
from structlog.contextvars import bound_contextvars

from chandlery.core.ui.middleware import Handler, request_id_of

_REQUESTS = Histogram(
    "chandlery_http_request_duration_seconds", "How long a request took.", ["status"]
)

log = logging.getLogger(__name__)


def logged(get_response: Handler) -> Handler:
    def middleware(request: HttpRequest) -> HttpResponse:
        with bound_contextvars(request_id=request_id_of(request)):
            began = time.monotonic()
            response = get_response(request)
            _record(request, response.status_code, time.monotonic() - began)
        return response

    return middleware


def _record(request: HttpRequest, status: int, seconds: float) -> None:
    # Not the path, which may hold the token of an invitation or a password link.
    view = request.resolver_match.view_name if request.resolver_match else ""
    if view == "healthz":
        return
    _REQUESTS.labels(status).observe(seconds)
    if status != HTTPStatus.NO_CONTENT:  # A poll that found nothing new.
        fields = {"method": request.method, "view": view, "status": status}
        log.info("request", extra={"fields": fields | {"milliseconds": round(seconds * 1000)}})
