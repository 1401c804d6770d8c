"""Rewrites a statement, as ClickHouse prints it, for a database of another name."""

import re

from chandlery.controller.families.clickhouse.client import quote

_QUOTED_NAME_PATTERN = r"`(?:[^`\\]|\\.)*`"
_NAME_PATTERN = rf"(?:{_QUOTED_NAME_PATTERN}|\w+)"


def rename_database(statement: str, old: str, new: str) -> str:
    """Returns it with `new` wherever `old` names a database. Strings, aliases and columns stay."""
    name = rf"(?:{old}|`{old}`)"
    # Each group is what comes before the database's name.
    places = (
        rf"(?P<table>\b(?:FROM|(?<!ARRAY )JOIN|IN|TO|TABLE|VIEW) \(?){name}(?=\.)",
        rf"(?P<column>(?<![\w.])){name}(?=\.{_NAME_PATTERN}\.)",
        # A server that is starting has no current database.
        rf"(?P<argument>\b(?:Merge|Buffer|merge)\()(?:{name}|'{old}'|currentDatabase\(\))(?=,)",
        rf"(?P<string>\bjoinGet\(')(?:{old})(?=\.)",
    )

    def replacement(match: re.Match[str]) -> str:
        if match.lastgroup is None:
            return match[0]
        spelled = {"argument": quote(new, "'"), "string": new}.get(match.lastgroup, quote(new))
        return match[match.lastgroup] + spelled

    return re.sub(
        "|".join((*places, r"'(?:[^'\\]|\\.)*'", _QUOTED_NAME_PATTERN)), replacement, statement
    )
