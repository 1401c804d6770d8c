"""Tells where a statement expects a table and where an expression.

`a.b` is a database and a table in the first place, but a table and a column in the second.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto

from chandlery.controller.families.mysql.restore.tokens import Token


class Position(Enum):
    OBJECT = auto()
    """A table, view, sequence, routine, trigger or event."""
    EXPRESSION = auto()
    UNKNOWN = auto()


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_BEFORE_LIST = _words("FROM UPDATE DELETE TABLE TABLES VIEW SEQUENCE")
_BEFORE_OBJECT = _words(
    "JOIN INSERT REPLACE TRUNCATE CALL REFERENCES HANDLER DESCRIBE EXPLAIN"
    " TRIGGER EVENT PROCEDURE FUNCTION"
)
_MODIFIERS = _words("LOW_PRIORITY HIGH_PRIORITY DELAYED QUICK IGNORE INTO IF NOT EXISTS")
_CLAUSES = _words("SELECT WHERE SET BY HAVING VALUES RETURN RETURNING DO WINDOW LIMIT")
_OPERATORS = _words(
    "AND OR XOR NOT ON IF ELSEIF WHILE UNTIL CASE WHEN THEN ELSE LIKE RLIKE REGEXP BETWEEN DIV MOD"
    " DISTINCT ALL BINARY INTERVAL DEFAULT = := < > + - * / % & | ^ ~ !"
)
_FUNCTIONS_WITH_FROM = _words("EXTRACT TRIM SUBSTRING SUBSTR MID")
_FUNCTIONS_OF_SEQUENCES = _words("NEXTVAL LASTVAL SETVAL")


@dataclass
class _Level:
    """A statement, or what is inside one pair of parentheses."""

    clause: str = ""
    opened_by: str = ""


def keywords(tokens: Sequence[Token]) -> list[str]:
    """Returns each token's keyword or symbol in capitals, or "" if it cannot be one."""
    texts = ["", *(each.text for each in tokens), ""]
    return [
        token.text.upper()
        if token.kind == "symbol" or (token.kind == "word" and "." not in (before, after))
        else ""
        for token, before, after in zip(tokens, texts, texts[2:], strict=False)
    ]


def positions(tokens: Sequence[Token]) -> list[Position]:
    words, levels = keywords(tokens), [_Level()]
    found, expected = [], Position.UNKNOWN
    for index, word in enumerate(words):
        found.append(expected)
        before = ["", "", "", *words[max(index - 3, 0) : index]][-3:]
        if word == "(":
            of_sequence = before[-1] in _FUNCTIONS_OF_SEQUENCES
            of_tables = expected is Position.OBJECT and before[-1] not in _BEFORE_OBJECT - {"JOIN"}
            levels.append(_Level("FROM" if of_tables else "VALUES", before[-1]))
            expected = Position.OBJECT if of_tables or of_sequence else Position.EXPRESSION
        elif word == ")":
            levels, expected = levels[:-1] or [_Level()], Position.UNKNOWN
        elif word == ";":
            levels, expected = [_Level()], Position.UNKNOWN
        elif not (expected is Position.OBJECT and word in _MODIFIERS):
            expected = _after(word, before, levels)
    return found


def _after(word: str, before: list[str], levels: list[_Level]) -> Position:
    """Returns what follows a keyword, and notes the clause that it begins."""
    level, last = levels[-1], before[-1]
    if word == ",":
        if level.clause in _BEFORE_LIST:
            return Position.OBJECT
        return Position.EXPRESSION if level.clause else Position.UNKNOWN
    if last == "FOR" or before[-2:] in (["FOR", "ORDER"], ["FOR", "GROUP"]):
        return Position.UNKNOWN if word not in _CLAUSES - {"BY"} else _begin(level, word)
    if word == "FROM" and (level.opened_by in _FUNCTIONS_WITH_FROM or last == "SYSTEM_TIME"):
        return Position.EXPRESSION
    if (last, word) == ("KEY", "UPDATE"):
        return _begin(level, "SET")
    if word in _BEFORE_LIST or word in _CLAUSES:
        return _begin(level, word)
    if word == "ON" and (last in ("INSERT", "UPDATE", "DELETE") or "INDEX" in before[-2:-1]):
        return Position.OBJECT
    if word == "LIKE" and "TABLE" in (level.clause, levels[-2:][0].clause if last == "(" else ""):
        return Position.OBJECT
    if word == "OF" and last == "TYPE":
        return Position.OBJECT if before[-2] == "ROW" else Position.EXPRESSION
    if word in _BEFORE_OBJECT or (last, word) == ("VALUE", "FOR"):
        return Position.OBJECT
    if (level.clause, word) in (("TABLE", "TO"), ("FROM", "STRAIGHT_JOIN")):
        return Position.OBJECT
    return Position.EXPRESSION if word in _OPERATORS else Position.UNKNOWN


def _begin(level: _Level, clause: str) -> Position:
    level.clause = clause
    return Position.OBJECT if clause in _BEFORE_LIST else Position.EXPRESSION
