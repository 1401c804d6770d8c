"""A member's log, as its tenant may read it."""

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
    """Searched only after redaction, or a search could guess at what it hides."""
    for each in passwords:
        text = text.replace(each, REDACTED)
    entries = _ENTRY_SEPARATOR.split(text)
    for at, entry in enumerate(entries):
        entries[at], hidden = _PASSWORD_IN_STATEMENT.subn(rf"\1{REDACTED}", entry)
        if hidden and at:
            entries[at - 1] = _SYNTAX_ERROR_EXCERPT.sub(REDACTED, entries[at - 1])
    lines = [line for entry in entries for line in entry.split("\n")]
    words = search.casefold().split()
    found = [line for line in lines if line and all(each in line.casefold() for each in words)]
    return [
        line if len(line) <= _MAX_LINE_LENGTH else f"{line[:_MAX_LINE_LENGTH]}…"
        for line in found[-MAX_LOG_LINES:]
    ]
