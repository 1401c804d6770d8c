"""Recognizes the requests that come through the stack's HTTPS port."""

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.utils.crypto import constant_time_compare

from chandlery.adapters.https import ADDRESS_HEADER, SECRET_HEADER
from chandlery.core.ui.middleware import Handler


def https_port_middleware(get_response: Handler) -> Handler:
    """Gives such a request its client's address and its scheme, and makes its cookies secure.

    Requests to the plain port stay as they are, so signing in there works as it does without HTTPS.
    """

    def middleware(request: HttpRequest) -> HttpResponse:
        secret = request.META.pop(_meta_key(SECRET_HEADER), "")
        if not constant_time_compare(secret, settings.HTTPS_PROXY_SECRET):
            return get_response(request)
        # No proxy stands before this port, so only the client can have sent this header.
        request.META.pop("HTTP_X_FORWARDED_FOR", None)
        request.META["REMOTE_ADDR"] = request.META[_meta_key(ADDRESS_HEADER)]
        request.META["wsgi.url_scheme"] = "https"
        response = get_response(request)
        for cookie in response.cookies.values():
            cookie["secure"] = True
        return response

    return middleware


def _meta_key(header: str) -> str:
    return f"HTTP_{header.upper().replace('-', '_')}"
