from typing import TypeVar

from django.core.paginator import Page, Paginator
from django.db.models import Model, QuerySet
from django.http import HttpRequest

from ui.live import PAGE_SIZE

M = TypeVar("M", bound=Model)


def page_of_rows(request: HttpRequest, rows: QuerySet[M]) -> "Page[M]":
    """For large rows: their IDs are sorted and paged in an index, and then just those are read."""
    pages = Paginator(rows.values_list("pk", flat=True), PAGE_SIZE)
    page = pages.get_page(request.GET.get("page"))
    found = rows.model._default_manager.in_bulk(ids := list(page))
    # One may have gone in between.
    return Page([found[each] for each in ids if each in found], page.number, pages)
