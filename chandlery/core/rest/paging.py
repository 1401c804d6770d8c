"""Limit and offset pagination for REST lists."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, Generic, TypeVar
from urllib.parse import urlencode

from django.db.models import QuerySet
from django.http import HttpRequest
from pydantic import ConfigDict, Field

from chandlery.contract.meta import Json
from chandlery.core.rest.schemas import OutputSchema, QueryParams

Item = TypeVar("Item", bound=OutputSchema)

MAX_PAGE_SIZE = 200


class PagingParams(QueryParams):
    limit: int = Field(50, ge=1, le=MAX_PAGE_SIZE)
    """How many items to answer with."""
    offset: int = Field(0, ge=0, le=10**9)
    """How many to skip."""

    def filters(self) -> Json:
        """Returns the parameters that a subclass adds, without those that are None."""
        return self.model_dump(
            mode="json", exclude=set(PagingParams.model_fields), exclude_none=True
        )


class Page(OutputSchema, Generic[Item]):
    # Searching for each `Page[X]`'s source, which has none, would add a second to every start.
    model_config = ConfigDict(use_attribute_docstrings=False)

    items: list[Item] = Field(description="The items on this page.")
    count: int = Field(description="How many there are on all pages.")
    next: str | None = Field(description="The next page's path and query, or null on the last.")


def paginate(
    request: HttpRequest,
    paging: PagingParams,
    rows: QuerySet[Any] | Sequence[Any],
    present: Callable[[list[Any]], Iterable[Item]],
    **extra_query: object,
) -> Page[Item]:
    """Builds one page. `present` gets all its rows at once, which avoids N+1 queries."""
    end = paging.offset + paging.limit
    count = rows.count() if isinstance(rows, QuerySet) else len(rows)
    query = urlencode({**request.GET.dict(), **extra_query, "offset": end})
    return Page(
        items=list(present(list(rows[paging.offset : end]))),
        count=count,
        next=f"{request.path}?{query}" if end < count else None,
    )
