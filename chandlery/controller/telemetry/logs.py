"""Redacts and searches a member's log for its tenant."""

import re
from collections.abc import Iterable

from chandlery.contract.redaction import REDACTED
from chandlery.contract.telemetry import MAX_LOG_LINES

_MAX_LINE_LENGTH = 2000
_ENTRY_SEPARATOR = re.compile(r"\n(?!\t)")
# A statement that fails or is slow is logged whole, with any password that was typed in it.
_PASSWORD_IN_STATEMENT = re.compile(
    r"""(\b(?:PASSWORD|IDENTIFIED\s+BY)\s*(?:=\s*|(?=(?:E|U&)?['"$]))).*""",
    re.IGNORECASE | re.DOTALL,
)
_SYNTAX_ERROR_EXCERPT = re.compile(r"(?<=at or near ).*", re.DOTALL)


def redact_and_search(text: str, passwords: Iterable[str], search: str) -> list[str]:
    """Returns the matching lines. Redacts first, or a search could guess at hidden text."""
    for password in passwords:
        text = text.replace(password, REDACTED)
    entries = _ENTRY_SEPARATOR.split(text)
    for index, entry in enumerate(entries):
        entries[index], count = _PASSWORD_IN_STATEMENT.subn(rf"\1{REDACTED}", entry)
        if count and index:
            entries[index - 1] = _SYNTAX_ERROR_EXCERPT.sub(REDACTED, entries[index - 1])
    lines = [line for entry in entries for line in entry.split("\n")]
    words = search.casefold().split()
    matches = [line for line in lines if line and all(word in line.casefold() for word in words)]
    return [
        line if len(line) <= _MAX_LINE_LENGTH else f"{line[:_MAX_LINE_LENGTH]}…"
        for line in matches[-MAX_LOG_LINES:]
    ]
