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
    """Moves the whole page, where htmx would put another page inside a fragment of this one."""

    def middleware(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        if (
            is_htmx(request)
            and request.method == "GET"
            and response.status_code in _ACCESS_DENIED_STATUSES
        ):
            # The whole page then says so, and asks no more.
            response["HX-Refresh"] = "true"
        if not is_htmx(request) or response.status_code != HTTPStatus.FOUND:
            return response
        target = response["Location"]
        if urlsplit(target).path == reverse("account_login"):
            # After signing in, return to the page and not to its fragment's address.
            page = urlsplit(request.headers.get("HX-Current-URL", "/"))
            target = redirect_to_login(page._replace(scheme="", netloc="").geturl()).url
        moved = HttpResponseClientRedirect(target)
        moved.cookies = response.cookies
        return moved

    return middleware


def never_cache_middleware(get_response: Handler) -> Handler:
    """Pages are one person's, and may hold a credential: no cache may keep them."""

    def middleware(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        add_never_cache_headers(response)
        return response

    return middleware


def get_request_id(request: HttpRequest) -> str:
    return str(vars(request).setdefault("id", uuid4().hex))


def request_id_middleware(get_response: Handler) -> Handler:
    """A request's ID is on its audit rows and its error page, so that a ticket can quote it."""

    def middleware(request: HttpRequest) -> HttpResponse:
        request_id = get_request_id(request)
        response = get_response(request)
        response["X-Request-ID"] = request_id
        return response

    return middleware
