"""Turns API errors that arise outside any endpoint into problem details too."""

from http import HTTPStatus

from django.http import HttpRequest, HttpResponse

from chandlery.core.rest.bodies import MAX_BODY_BYTES
from chandlery.core.rest.problems import (
    NOT_FOUND_MESSAGE,
    PROBLEM_MEDIA_TYPE,
    status_problem_response,
)
from chandlery.core.ui.middleware import Handler

API_ROOT = "api/v1/"
_STATUS_MESSAGES: dict[int, str] = {
    HTTPStatus.BAD_REQUEST: "The request cannot be read. Check its address and its Host header.",
    HTTPStatus.NOT_FOUND: NOT_FOUND_MESSAGE,
    HTTPStatus.INTERNAL_SERVER_ERROR: "The console failed. Quote the requestID to its operator.",
}


def problem_details_middleware(get_response: Handler) -> Handler:
    def middleware(request: HttpRequest) -> HttpResponse:
        if not request.path_info.startswith(f"/{API_ROOT}"):
            return get_response(request)
        response = _reject_by_headers(request) or get_response(request)
        status = response.status_code
        if status < HTTPStatus.BAD_REQUEST or response["Content-Type"] == PROBLEM_MEDIA_TYPE:
            return response
        allowed = response.get("Allow")
        message = f"This address takes {allowed}." if allowed else _STATUS_MESSAGES.get(status)
        message = message or HTTPStatus(status).description
        replacement = status_problem_response(request, status, message)
        if allowed:
            replacement["Allow"] = allowed
        return replacement

    return middleware


def _reject_by_headers(request: HttpRequest) -> HttpResponse | None:
    """Refuses a request by its headers or path, before any of its body is read."""
    length = request.headers.get("Content-Length", "")
    if length.isdecimal() and int(length) > MAX_BODY_BYTES:
        message = f"A body has at most {MAX_BODY_BYTES // 1024} KiB."
        return status_problem_response(request, HTTPStatus.REQUEST_ENTITY_TOO_LARGE, message)
    # Django would read a chunked body as empty.
    if "Transfer-Encoding" in request.headers and not length:
        message = "Send the body with a Content-Length, not in chunks."
        return status_problem_response(request, HTTPStatus.LENGTH_REQUIRED, message)
    if "\0" in request.path_info:
        return status_problem_response(request, HTTPStatus.NOT_FOUND, NOT_FOUND_MESSAGE)
    return None
