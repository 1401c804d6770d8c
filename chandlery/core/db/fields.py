"""Model fields that accept and return the same values on PostgreSQL as on SQLite.

Much of the console's text comes from annotations, URLs and other servers' responses. It may be of
any length and may hold a NUL, which PostgreSQL cannot store.
"""

import json
from typing import TYPE_CHECKING, Any

from django.db import models
from django.db.backends.base.base import BaseDatabaseWrapper

if TYPE_CHECKING:  # Only the stubs' fields are generic.
    _CharField = models.CharField[str, str]
    _TextField = models.TextField[str, str]
else:
    _CharField, _TextField = models.CharField, models.TextField


def replace_nul(value: Any) -> Any:
    """Returns the text or JSON value with U+FFFD in place of every NUL."""
    if isinstance(value, str):
        return value.replace("\0", "\N{REPLACEMENT CHARACTER}")
    if isinstance(value, dict):
        return {replace_nul(key): replace_nul(item) for key, item in value.items()}
    return list(map(replace_nul, value)) if isinstance(value, list | tuple) else value


class _NulSafeMixin:
    """Replaces NUL in saved values and in exact lookups. Pattern lookups bypass fields."""

    def get_db_prep_value(
        self, value: Any, connection: BaseDatabaseWrapper, prepared: bool = False
    ) -> Any:
        if connection.vendor == "postgresql":
            value = replace_nul(value)
        return super().get_db_prep_value(value, connection, prepared)  # type: ignore[misc]


class PortableTextField(_NulSafeMixin, _TextField):
    pass


class PortableCharField(_NulSafeMixin, _CharField):
    """Leaves `max_length` to forms: the column holds text of any length."""

    def db_type(self, connection: BaseDatabaseWrapper) -> str | None:
        return "varchar" if connection.vendor == "postgresql" else super().db_type(connection)


class PortableSlugField(PortableCharField, models.SlugField):  # type: ignore[type-arg]
    pass


class PortableEmailField(PortableCharField, models.EmailField):  # type: ignore[type-arg]
    pass


class PortableJSONField(_NulSafeMixin, models.JSONField):
    """Sorts keys as the API server does. PostgreSQL's jsonb puts the shortest first."""

    def from_db_value(self, value: Any, expression: Any, connection: BaseDatabaseWrapper) -> Any:
        if (
            connection.vendor == "postgresql"
            and isinstance(value, str)
            and value.startswith(("{", "["))
        ):
            return json.loads(value, object_pairs_hook=lambda pairs: dict(sorted(pairs)))
        return super().from_db_value(value, expression, connection)
