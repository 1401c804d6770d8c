"""Sanitizes untrusted text for status messages, and matches search queries."""

from typing import Any

MAX_MESSAGE_LENGTH = 500


def sanitize_text(value: Any, max_length: int = MAX_MESSAGE_LENGTH) -> str:
    """Returns the value as one printable line, or an empty string if it is not text."""
    text = value[: max_length * 4] if isinstance(value, str) else ""
    line = " ".join("".join(char if char.isprintable() else " " for char in text).split())
    return line if len(line) <= max_length else f"{line[: max_length - 1]}…"


def matches_query(query: str, *texts: str) -> bool:
    """Returns whether each word of `query` occurs in the texts, ignoring case."""
    text = " ".join(texts).casefold()
    return all(word in text for word in query.casefold().split())
