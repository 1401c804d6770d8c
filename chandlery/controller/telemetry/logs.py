"""A member's log, as its tenant may read it."""

import re
from collections.abc import Iterable

from chandlery.contract.redaction import REDACTED
from chandlery.contract.telemetry import MOST_LOG_LINES

_MOST_CHARACTERS = 2000
_NEXT_ENTRY = re.compile(r"\n(?!\t)")
# A statement that fails or is slow is logged whole, with any password that was typed in it.
_TYPED_PASSWORD = re.compile(
    r"""(\b(?:PASSWORD|IDENTIFIED\s+BY)\s*(?:=\s*|(?=(?:E|U&)?['"$]))).*""",
    re.IGNORECASE | re.DOTALL,
)
_QUOTED_BY_AN_ERROR = re.compile(r"(?<=at or near ).*", re.DOTALL)


def lines_of(text: str, passwords: Iterable[str], search: str) -> list[str]:
    """Searched only after redaction, or a search could guess at what it hides."""
    for each in passwords:
        text = text.replace(each, REDACTED)
    entries = _NEXT_ENTRY.split(text)
    for at, entry in enumerate(entries):
        entries[at], hidden = _TYPED_PASSWORD.subn(rf"\1{REDACTED}", entry)
        if hidden and at:
            entries[at - 1] = _QUOTED_BY_AN_ERROR.sub(REDACTED, entries[at - 1])
    lines = [line for entry in entries for line in entry.split("\n")]
    words = search.casefold().split()
    found = [line for line in lines if line and all(each in line.casefold() for each in words)]
    return [
        line if len(line) <= _MOST_CHARACTERS else f"{line[:_MOST_CHARACTERS]}…"
        for line in found[-MOST_LOG_LINES:]
    ]
