"""Parses the untrusted data that a broker sends."""

import re
from typing import Any

from pydantic_core import from_json

from chandlery.contract.meta import Json

_HTTP_URL = re.compile(r"https?://[!-~]{1,2000}")


def parse_json_object(body: bytes | str) -> Json | None:
    try:
        # This parser has a limit on nesting.
        parsed = from_json(body, allow_inf_nan=False)
    except ValueError:
        return None
    return parsed if isinstance(parsed, dict) else None


def parse_http_url(value: Any) -> str | None:
    return value if isinstance(value, str) and _HTTP_URL.fullmatch(value) else None
