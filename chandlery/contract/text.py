"""Text from outside: made fit for a status message, or searched."""

from typing import Any

MAX_MESSAGE_LENGTH = 500


def sanitize_text(value: Any, most: int = MAX_MESSAGE_LENGTH) -> str:
    """One printable line, or nothing if it is not text."""
    text = value[: most * 4] if isinstance(value, str) else ""
    line = " ".join("".join(each if each.isprintable() else " " for each in text).split())
    return line if len(line) <= most else f"{line[: most - 1]}…"


def matches_query(query: str, *texts: str) -> bool:
    """Whether each word of `query` is somewhere in them, in any case."""
    whole = " ".join(texts).casefold()
    return all(word in whole for word in query.casefold().split())
