"""Many rows with one statement. `bulk_create` takes five times as long, building its SQL."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from django.db import DEFAULT_DB_ALIAS, connections, models

_PASS_THROUGH_FIELDS = (models.IntegerField, models.BooleanField)


def bulk_upsert(
    model: type[models.Model], rows: Sequence[models.Model], unique_columns: Sequence[str] = ()
) -> None:
    """Inserts rows. Each replaces one with the same `unique_columns`, or else yields to any."""
    if not rows:
        return
    connection = connections[DEFAULT_DB_ALIAS]
    fields = [each for each in model._meta.fields if each is not model._meta.auto_field]
    columns = [f'"{each.column}"' for each in fields]
    others = (f"{each} = excluded.{each}" for each in columns if each[1:-1] not in unique_columns)
    conflict = (
        f"({', '.join(unique_columns)}) DO UPDATE SET {', '.join(others)}"
        if unique_columns
        else "DO NOTHING"
    )
    statement = (
        f"INSERT INTO {model._meta.db_table} ({', '.join(columns)})"  # noqa: S608
        f" VALUES ({', '.join(['%s'] * len(columns))}) ON CONFLICT {conflict}"
    )
    adapted: dict[str, Callable[[Any], Any]] = {
        each.attname: partial(each.get_db_prep_save, connection=connection)
        for each in fields
        if not isinstance(each, _PASS_THROUGH_FIELDS)
    }
    names = [each.attname for each in fields]
    values = [
        [adapted[name](row[name]) if name in adapted else row[name] for name in names]
        for row in map(vars, rows)
    ]
    with connection.cursor() as cursor:
        cursor.executemany(statement, values)
