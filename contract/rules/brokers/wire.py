"""Reading what a broker sends, none of which is trusted."""

import re
from typing import Any

from pydantic_core import from_json

from contract.meta import Json

MOST_TOLD = 500
_WEB_ADDRESS = re.compile(r"https?://[!-~]{1,2000}")


def json_object(body: bytes | str) -> Json | None:
    try:
        # This parser has a limit on nesting.
        parsed = from_json(body, allow_inf_nan=False)
    except ValueError:
        return None
    return parsed if isinstance(parsed, dict) else None


def words(value: Any, most: int = MOST_TOLD) -> str:
    """One printable line, or nothing if it is not text."""
    text = value[: most * 4] if isinstance(value, str) else ""
    line = " ".join("".join(each if each.isprintable() else " " for each in text).split())
    return line if len(line) <= most else f"{line[: most - 1]}…"


def web_address(value: Any) -> str | None:
    return value if isinstance(value, str) and _WEB_ADDRESS.fullmatch(value) else None
