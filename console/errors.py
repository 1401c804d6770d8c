import logging

from django.http import HttpRequest, HttpResponse, HttpResponseServerError
from django.template.loader import render_to_string

from chandlery.core.ui.middleware import request_id_of

log = logging.getLogger(__name__)


def server_error(request: HttpRequest) -> HttpResponse:
    """Rendered without the request, since anything that the frame reads may be what broke."""
    request_id = request_id_of(request)
    log.error("Request %s failed. Its traceback follows.", request_id)
    return HttpResponseServerError(render_to_string("500.html", {"request": {"id": request_id}}))
