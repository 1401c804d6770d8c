"""Live pages: htmx polls one `#live` region, and gets 204 while nothing changes."""

import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from http import HTTPStatus

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.template.loader import render_to_string
from django.utils.cache import patch_vary_headers

from chandlery.contract.meta import Json
from chandlery.contract.names import digest
from chandlery.core.mirror.models import MirroredObject

VERSION_HEADER = "X-Live-Version"
STAMP_HEADER = "X-Live-Stamp"
_BUSY_POLL_SECONDS = 1
_IDLE_POLL_SECONDS = 5


@dataclass(frozen=True)
class Poll:
    url: str
    version: str
    interval_seconds: int
    stamp: str = ""

    @property
    def headers(self) -> dict[str, str]:
        return {VERSION_HEADER: self.version} | ({STAMP_HEADER: self.stamp} if self.stamp else {})


def is_htmx(request: HttpRequest) -> bool:
    return bool(getattr(request, "htmx", False))


def current_minute() -> int:
    return int(time.time() // 60)


def row_versions(rows: Iterable[MirroredObject]) -> list[tuple[str, int]]:
    return [(row.uid, row.resource_version) for row in rows]


def _state_digest(request: HttpRequest, state: object) -> str:
    # Includes the minute, to keep relative times current.
    return digest(repr((state, vars(request)["layout"].state, current_minute())), 16)


def build_poll(request: HttpRequest, url: str, state: object, *, busy: bool = False) -> Poll:
    seconds = _BUSY_POLL_SECONDS if busy else _IDLE_POLL_SECONDS
    stamp = _compute_stamp(request, url) if "mark" in vars(request) else ""
    return Poll(url, _state_digest(request, state), seconds, stamp)


def _compute_stamp(request: HttpRequest, url: str) -> str:
    # A form inside the region inherits the poll's headers, but asks for another address.
    return _state_digest(request, (vars(request)["mark"], url))


def not_modified_response(request: HttpRequest, mark: object) -> HttpResponse | None:
    """Answers an unchanged poll before the page's state is read. Call it after the access check.

    `mark` must change whenever that state may have, and must be read before it.
    """
    vars(request)["mark"] = mark
    stamp = _compute_stamp(request, request.get_full_path())
    if not is_htmx(request) or request.headers.get(STAMP_HEADER) != stamp:
        return None
    return HttpResponse(status=HTTPStatus.NO_CONTENT, headers={"Vary": "HX-Request"})


def render_live(
    request: HttpRequest,
    template: str,
    state: object,
    context: Callable[[], Json],
    *,
    busy: bool = False,
    url: str = "",
) -> HttpResponse:
    """Renders a page, or for a poll its `#live` region if that changed.

    `state` must change whenever the region would. `context` is called only to render.
    """
    poll = build_poll(request, url or request.get_full_path(), state, busy=busy)
    if not is_htmx(request):
        response = render(request, template, context() | {"poll": poll})
    elif request.headers.get(VERSION_HEADER) == poll.version:
        # Something changed, but not here. The page's script sends the new stamp from now on.
        response = HttpResponse(status=HTTPStatus.NO_CONTENT, headers={STAMP_HEADER: poll.stamp})
    else:
        region = render_to_string(f"{template}#live", context() | {"poll": poll}, request)
        response = HttpResponse(region + render_to_string("layout/updates.html", request=request))
    patch_vary_headers(response, ["HX-Request"])
    return response
