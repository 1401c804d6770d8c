"""Reading what a broker sends, none of which is trusted."""

import re
from typing import Any

from pydantic_core import from_json

from chandlery.contract.meta import Json

_WEB_ADDRESS = re.compile(r"https?://[!-~]{1,2000}")


def json_object(body: bytes | str) -> Json | None:
    try:
        # This parser has a limit on nesting.
        parsed = from_json(body, allow_inf_nan=False)
    except ValueError:
        return None
    return parsed if isinstance(parsed, dict) else None


def web_address(value: Any) -> str | None:
    return value if isinstance(value, str) and _WEB_ADDRESS.fullmatch(value) else None
