"""Turns a search box's text into a query filter."""

from collections.abc import Iterable

from django.db.models import Q

from chandlery.core.db.fields import replace_nul


def all_words_filter(words: Iterable[str], *fields: str) -> Q:
    """Matches the rows in which each word is part of one of the fields, ignoring case."""
    return Q(
        *(
            Q(*((f"{field}__icontains", word) for field in fields), _connector=Q.OR)
            for word in map(replace_nul, words)
        )
    )
