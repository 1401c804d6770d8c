"""The view for unhandled errors."""

import logging

from django.http import HttpRequest, HttpResponse, HttpResponseServerError
from django.template.loader import render_to_string

from chandlery.core.ui.middleware import get_request_id

log = logging.getLogger(__name__)


def server_error(request: HttpRequest) -> HttpResponse:
    """Renders the 500 page without context processors, which may be what failed."""
    request_id = get_request_id(request)
    log.error("Request %s failed. Its traceback follows.", request_id)
    return HttpResponseServerError(render_to_string("500.html", {"request": {"id": request_id}}))
