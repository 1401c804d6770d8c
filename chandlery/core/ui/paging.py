from collections.abc import Iterable
from typing import Any, TypeVar

from django.core.paginator import Page, Paginator
from django.db.models import Model, QuerySet
from django.http import HttpRequest

from chandlery.core.ui.live import PAGE_SIZE

M = TypeVar("M", bound=Model)


def paginate_by_id(request: HttpRequest, rows: QuerySet[M]) -> "Page[M]":
    """For large rows: their IDs are sorted and paged in an index, and then just those are read."""
    pages = Paginator(rows.values_list("pk", flat=True), PAGE_SIZE)
    page = pages.get_page(request.GET.get("page"))
    return Page(fetch_in_order(rows, page), page.number, pages)


def fetch_in_order(rows: QuerySet[M], ids: Iterable[Any]) -> list[M]:
    """Reads the rows with these IDs, in that order. One may have gone since its ID was read."""
    found = rows.model._default_manager.in_bulk(ids := list(ids))
    return [found[each] for each in ids if each in found]
