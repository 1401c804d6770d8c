"""Middleware for htmx redirects, cache headers and request IDs."""

from collections.abc import Callable
from http import HTTPStatus
from urllib.parse import urlsplit
from uuid import uuid4

from django.contrib.auth.views import redirect_to_login
from django.http import HttpRequest, HttpResponse
from django.urls import reverse
from django.utils.cache import add_never_cache_headers
from django_htmx.http import HttpResponseClientRedirect

from chandlery.core.ui.live import is_htmx

Handler = Callable[[HttpRequest], HttpResponse]
_ACCESS_DENIED_STATUSES = (HTTPStatus.FORBIDDEN, HTTPStatus.NOT_FOUND)


def htmx_redirect_middleware(get_response: Handler) -> Handler:
    """Turns a redirect into a full page load, or htmx would swap the target into a fragment."""

    def middleware(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        denied = response.status_code in _ACCESS_DENIED_STATUSES
        if denied and is_htmx(request) and request.method == "GET":
            # Reloading shows the error page, and stops the polling.
            response["HX-Refresh"] = "true"
        if not is_htmx(request) or response.status_code != HTTPStatus.FOUND:
            return response
        target = response["Location"]
        if urlsplit(target).path == reverse("account_login"):
            # After signing in, return to the page and not to its fragment's address.
            page = urlsplit(request.headers.get("HX-Current-URL", "/"))
            target = redirect_to_login(page._replace(scheme="", netloc="").geturl()).url
        redirect = HttpResponseClientRedirect(target)
        redirect.cookies = response.cookies
        return redirect

    return middleware


def never_cache_middleware(get_response: Handler) -> Handler:
    """Forbids caching, since pages are personal and may show a credential."""

    def middleware(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        add_never_cache_headers(response)
        return response

    return middleware


def get_request_id(request: HttpRequest) -> str:
    return str(vars(request).setdefault("id", uuid4().hex))


def request_id_middleware(get_response: Handler) -> Handler:
    """Gives each request an ID. Audit events and error pages show it, for support tickets."""

    def middleware(request: HttpRequest) -> HttpResponse:
        request_id = get_request_id(request)
        response = get_response(request)
        response["X-Request-ID"] = request_id
        return response

    return middleware
