"""One transaction at a time, and any text. Reads, which are in no transaction, never wait."""

import json
import re
from functools import partial
from typing import Any

from django.db import Error
from django.db.backends.postgresql import base, operations
from psycopg.abc import Buffer
from psycopg.types.json import Jsonb
from psycopg.types.string import StrDumperUnknown

from chandlery.core.audit.locks import WRITE_LOCK_KEY

# PostgreSQL cannot store a NUL, which anyone can put in an annotation or a URL.
_IN_PLACE_OF_NUL = "\N{REPLACEMENT CHARACTER}"
_NUL_IN_JSON = re.compile(r"(?<!\\)((?:\\\\)*)\\u0000")
# A pod whose node has died must not keep its locks.
_SESSION = """
SET lock_timeout = '20s';
SET tcp_keepalives_idle = 10; SET tcp_keepalives_interval = 3; SET tcp_keepalives_count = 3;
SET tcp_user_timeout = '20s'
"""


class _TextDumper(StrDumperUnknown):
    def dump(self, obj: str) -> Buffer | None:
        return super().dump(obj.replace("\0", _IN_PLACE_OF_NUL))


def _to_json(encoder: type[json.JSONEncoder] | None, value: object) -> str:
    text = json.dumps(value, cls=encoder)
    return _NUL_IN_JSON.sub(rf"\1{_IN_PLACE_OF_NUL}", text) if "\\u0000" in text else text


def _with_sorted_keys(text: Any, *_: object) -> Any:
    """As the API server orders them, and pages show them. jsonb puts the shortest first."""
    is_object = isinstance(text, str) and text.startswith(("{", "["))
    return json.dumps(json.loads(text), sort_keys=True) if is_object else text


class DatabaseOperations(operations.DatabaseOperations):
    def adapt_json_value(self, value: Any, encoder: type[json.JSONEncoder] | None) -> Any:
        return Jsonb(value, dumps=partial(_to_json, encoder))

    def get_db_converters(self, expression: Any) -> list[Any]:
        is_json = expression.output_field.get_internal_type() == "JSONField"
        return [*super().get_db_converters(expression), *([_with_sorted_keys] if is_json else [])]


class DatabaseWrapper(base.DatabaseWrapper):
    ops_class = DatabaseOperations
    # Forms hold people to a length. What the mirror copies must be stored whatever its length.
    data_types = base.DatabaseWrapper.data_types | {"CharField": "varchar"}

    def init_connection_state(self) -> None:
        super().init_connection_state()
        self.connection.adapters.register_dumper(str, _TextDumper)
        with self.wrap_database_errors:
            self.connection.execute(_SESSION)

    def set_autocommit(
        self, autocommit: bool, force_begin_transaction_with_broken_autocommit: bool = False
    ) -> None:
        """Commands check and then write, and count on nobody coming between."""
        super().set_autocommit(autocommit, force_begin_transaction_with_broken_autocommit)
        if autocommit:
            return
        try:
            with self.wrap_database_errors:
                self.connection.execute(f"SELECT pg_advisory_xact_lock({WRITE_LOCK_KEY})")
        except Error:
            # `atomic` has not begun, so it will not clean up.
            self.close()
            raise
