"""Runs the items of a bulk action, and shows a result for each."""

from collections.abc import Callable
from dataclasses import asdict, dataclass
from uuid import uuid4

from django.core.cache import cache
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from chandlery.contract.errors import ChandleryError
from chandlery.contract.names import digest
from chandlery.core.ui.errors import format_error

RESULT_PARAMETER = "result"
_CACHE_SECONDS = 24 * 60 * 60


@dataclass(frozen=True)
class BulkResult:
    title: str
    caption: str
    href: str
    done: bool
    words: str


def run_bulk_item(title: str, caption: str, href: str, command: Callable[[], str]) -> BulkResult:
    """Runs one item's command, which returns a message. A failure does not stop other items."""
    try:
        return BulkResult(title, caption, href, True, command())
    except ChandleryError as error:
        return BulkResult(title, caption, href, False, format_error(error))


def redirect_to_bulk_results(
    request: HttpRequest, heading: str, results: list[BulkResult], back: str, back_label: str
) -> HttpResponse:
    """Keeps the results for a day and redirects to them, so that a reload repeats no command."""
    result_id = uuid4().hex
    context = {"heading": heading, "back": back, "back_label": back_label}
    cache.set(_cache_key(request, result_id), (context, list(map(asdict, results))), _CACHE_SECONDS)
    return redirect(f"{request.path}?{RESULT_PARAMETER}={result_id}")


def render_bulk_results(request: HttpRequest) -> HttpResponse:
    """Shows the results that the query string names, only to the user who ran the action."""
    cached = cache.get(_cache_key(request, request.GET[RESULT_PARAMETER]))
    if cached is None:
        raise Http404
    context, rows = cached
    results = [BulkResult(**row) for row in rows]
    return render(request, "components/bulk_results.html", context | {"results": results})


def _cache_key(request: HttpRequest, result_id: str) -> str:
    return f"outcomes:{request.user.pk}:{digest(result_id, 32)}"
