"""Pagination for the console's lists."""

from collections.abc import Iterable, Sequence
from typing import Any, TypeVar

from django.core.paginator import Page, Paginator
from django.db.models import Model, QuerySet
from django.http import HttpRequest

PAGE_SIZE = 25
M = TypeVar("M", bound=Model)
T = TypeVar("T")


def get_page(
    request: HttpRequest, items: "Sequence[T] | QuerySet[Any, T]", size: int = PAGE_SIZE
) -> "Page[T]":
    """Returns the page that the query string asks for, or the nearest that exists."""
    return Paginator(items, size).get_page(request.GET.get("page"))


def paginate_by_id(request: HttpRequest, rows: QuerySet[M]) -> "Page[M]":
    """Pages large rows: sorts and pages their IDs in an index, then reads only those rows."""
    page = get_page(request, rows.values_list("pk", flat=True))
    return Page(fetch_in_order(rows, page), page.number, page.paginator)


def fetch_in_order(rows: QuerySet[M], ids: Iterable[Any]) -> list[M]:
    """Reads the rows with these IDs, in that order, and skips any that were deleted meanwhile."""
    by_id = rows.model._default_manager.in_bulk(ids := list(ids))
    return [by_id[pk] for pk in ids if pk in by_id]
