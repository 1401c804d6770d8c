"""Logs and times each request, and adds its ID to every log line written during it."""

import logging
import time
from http import HTTPStatus

from django.http import HttpRequest, HttpResponse
from prometheus_client import Histogram
from structlog.contextvars import bound_contextvars

from chandlery.core.ui.middleware import Handler, get_request_id

_REQUEST_DURATION = Histogram(
    "chandlery_http_request_duration_seconds", "How long a request took.", ["status"]
)

log = logging.getLogger(__name__)


def access_log_middleware(get_response: Handler) -> Handler:
    def middleware(request: HttpRequest) -> HttpResponse:
        with bound_contextvars(request_id=get_request_id(request)):
            started = time.monotonic()
            response = get_response(request)
            _record_request(request, response.status_code, time.monotonic() - started)
        return response

    return middleware


def _record_request(request: HttpRequest, status: int, seconds: float) -> None:
    # Not the path, which may hold the token of an invitation or a password link.
    view = request.resolver_match.view_name if request.resolver_match else ""
    if view == "healthz":
        return
    _REQUEST_DURATION.labels(status).observe(seconds)
    if status != HTTPStatus.NO_CONTENT:  # A poll that found nothing new.
        fields = {"method": request.method, "view": view, "status": status}
        log.info("request", extra={"fields": fields | {"milliseconds": round(seconds * 1000)}})
