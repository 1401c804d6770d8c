"""Pages that follow their data: one polled `#live` region, with 204 while nothing changes."""

import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from http import HTTPStatus

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.template.loader import render_to_string
from django.utils.cache import patch_vary_headers

from contract.meta import Json
from contract.names import digest
from mirror.models import Mirrored

VERSION_HEADER = "X-Live-Version"
PAGE_SIZE = 25
_BUSY_SECONDS = 1
_REST_SECONDS = 5


@dataclass(frozen=True)
class Poll:
    url: str
    version: str
    seconds: int


def is_htmx(request: HttpRequest) -> bool:
    return bool(getattr(request, "htmx", False))


def current_minute() -> int:
    return int(time.time() // 60)


def versions(rows: Iterable[Mirrored]) -> list[tuple[str, int]]:
    return [(row.uid, row.resource_version) for row in rows]


def poll_for(request: HttpRequest, url: str, state: object, *, busy: bool = False) -> Poll:
    # The minute is part of it, to keep relative times true.
    version = digest(repr((state, vars(request)["frame"].state, current_minute())), 16)
    return Poll(url, version, _BUSY_SECONDS if busy else _REST_SECONDS)


def render_live(
    request: HttpRequest,
    template: str,
    state: object,
    context: Callable[[], Json],
    *,
    busy: bool = False,
    url: str = "",
) -> HttpResponse:
    """`state` must change whenever the region would; `context` is built only if it did."""
    poll = poll_for(request, url or request.get_full_path(), state, busy=busy)
    if not is_htmx(request):
        response = render(request, template, context() | {"poll": poll})
    elif request.headers.get(VERSION_HEADER) == poll.version:
        response = HttpResponse(status=HTTPStatus.NO_CONTENT)
    else:
        region = render_to_string(f"{template}#live", context() | {"poll": poll}, request)
        response = HttpResponse(region + render_to_string("frame/updates.html", request=request))
    patch_vary_headers(response, ["HX-Request"])
    return response
