"""What is refused before any endpoint is reached, or fails outside one, is a problem too."""

from http import HTTPStatus

from django.http import HttpRequest, HttpResponse

from chandlery.core.rest.bodies import MOST_BYTES
from chandlery.core.rest.problems import MEDIA_TYPE, NOTHING_HERE, plain_problem
from chandlery.core.ui.middleware import Handler

ROOT = "api/v1/"
_WORDS: dict[int, str] = {
    HTTPStatus.BAD_REQUEST: "The request cannot be read. Check its address and its Host header.",
    HTTPStatus.NOT_FOUND: NOTHING_HERE,
    HTTPStatus.INTERNAL_SERVER_ERROR: "The console failed. Quote the requestID to its operator.",
}


def problems(get_response: Handler) -> Handler:
    def middleware(request: HttpRequest) -> HttpResponse:
        if not request.path_info.startswith(f"/{ROOT}"):
            return get_response(request)
        response = _at_the_door(request) or get_response(request)
        status = response.status_code
        if status < HTTPStatus.BAD_REQUEST or response["Content-Type"] == MEDIA_TYPE:
            return response
        allowed = response.get("Allow")
        words = f"This address takes {allowed}." if allowed else _WORDS.get(status)
        replacement = plain_problem(request, status, words or HTTPStatus(status).description)
        if allowed:
            replacement["Allow"] = allowed
        return replacement

    return middleware


def _at_the_door(request: HttpRequest) -> HttpResponse | None:
    """By the headers alone: nothing of the body has been read."""
    length = request.headers.get("Content-Length", "")
    if length.isdecimal() and int(length) > MOST_BYTES:
        message = f"A body has at most {MOST_BYTES // 1024} KiB."
        return plain_problem(request, HTTPStatus.REQUEST_ENTITY_TOO_LARGE, message)
    # Django would read it as empty.
    if "Transfer-Encoding" in request.headers and not length:
        message = "Send the body with a Content-Length, not in chunks."
        return plain_problem(request, HTTPStatus.LENGTH_REQUIRED, message)
    if "\0" in request.path_info:
        return plain_problem(request, HTTPStatus.NOT_FOUND, NOTHING_HERE)
    return None
