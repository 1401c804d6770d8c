"""Tells where a statement expects a table and where an expression.

`a.b` is a database and a table in the first place, but a table and a column in the second.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto

from chandlery.controller.families.mysql.restore.tokens import SqlToken


class TokenPosition(Enum):
    OBJECT = auto()
    """A table, view, sequence, routine, trigger or event."""
    EXPRESSION = auto()
    UNKNOWN = auto()


def _keyword_set(text: str) -> frozenset[str]:
    return frozenset(text.split())


_BEFORE_LIST = _keyword_set("FROM UPDATE DELETE TABLE TABLES VIEW SEQUENCE")
_BEFORE_OBJECT = _keyword_set(
    "JOIN INSERT REPLACE TRUNCATE CALL REFERENCES HANDLER DESCRIBE EXPLAIN"
    " TRIGGER EVENT PROCEDURE FUNCTION"
)
_MODIFIERS = _keyword_set("LOW_PRIORITY HIGH_PRIORITY DELAYED QUICK IGNORE INTO IF NOT EXISTS")
_CLAUSES = _keyword_set("SELECT WHERE SET BY HAVING VALUES RETURN RETURNING DO WINDOW LIMIT")
_OPERATORS = _keyword_set(
    "AND OR XOR NOT ON IF ELSEIF WHILE UNTIL CASE WHEN THEN ELSE LIKE RLIKE REGEXP BETWEEN DIV MOD"
    " DISTINCT ALL BINARY INTERVAL DEFAULT = := < > + - * / % & | ^ ~ !"
)
_FUNCTIONS_WITH_FROM = _keyword_set("EXTRACT TRIM SUBSTRING SUBSTR MID")
_FUNCTIONS_OF_SEQUENCES = _keyword_set("NEXTVAL LASTVAL SETVAL")


@dataclass
class _NestingLevel:
    """A statement, or what is inside one pair of parentheses."""

    clause: str = ""
    opened_by: str = ""


def list_keywords(tokens: Sequence[SqlToken]) -> list[str]:
    """Returns each token's keyword or symbol in capitals, or "" if it cannot be one."""
    texts = ["", *(token.text for token in tokens), ""]
    return [
        token.text.upper()
        if token.kind == "symbol" or (token.kind == "word" and "." not in (before, after))
        else ""
        for token, before, after in zip(tokens, texts, texts[2:], strict=False)
    ]


def classify_positions(tokens: Sequence[SqlToken]) -> list[TokenPosition]:
    words, levels = list_keywords(tokens), [_NestingLevel()]
    positions, expected = [], TokenPosition.UNKNOWN
    for index, word in enumerate(words):
        positions.append(expected)
        before = ["", "", "", *words[max(index - 3, 0) : index]][-3:]
        if word == "(":
            of_sequence = before[-1] in _FUNCTIONS_OF_SEQUENCES
            names_one_object = before[-1] in _BEFORE_OBJECT - {"JOIN"}
            of_tables = expected is TokenPosition.OBJECT and not names_one_object
            levels.append(_NestingLevel("FROM" if of_tables else "VALUES", before[-1]))
            of_objects = of_tables or of_sequence
            expected = TokenPosition.OBJECT if of_objects else TokenPosition.EXPRESSION
        elif word == ")":
            levels, expected = levels[:-1] or [_NestingLevel()], TokenPosition.UNKNOWN
        elif word == ";":
            levels, expected = [_NestingLevel()], TokenPosition.UNKNOWN
        elif not (expected is TokenPosition.OBJECT and word in _MODIFIERS):
            expected = _position_after(word, before, levels)
    return positions


def _position_after(word: str, before: list[str], levels: list[_NestingLevel]) -> TokenPosition:
    """Returns what follows a keyword, and notes the clause that it begins."""
    level, last = levels[-1], before[-1]
    if word == ",":
        if level.clause in _BEFORE_LIST:
            return TokenPosition.OBJECT
        return TokenPosition.EXPRESSION if level.clause else TokenPosition.UNKNOWN
    if last == "FOR" or before[-2:] in (["FOR", "ORDER"], ["FOR", "GROUP"]):
        return _begin_clause(level, word) if word in _CLAUSES - {"BY"} else TokenPosition.UNKNOWN
    if word == "FROM" and (level.opened_by in _FUNCTIONS_WITH_FROM or last == "SYSTEM_TIME"):
        return TokenPosition.EXPRESSION
    if (last, word) == ("KEY", "UPDATE"):
        return _begin_clause(level, "SET")
    if word in _BEFORE_LIST or word in _CLAUSES:
        return _begin_clause(level, word)
    if word == "ON" and (last in ("INSERT", "UPDATE", "DELETE") or "INDEX" in before[-2:-1]):
        return TokenPosition.OBJECT
    if word == "LIKE" and "TABLE" in (level.clause, levels[-2:][0].clause if last == "(" else ""):
        return TokenPosition.OBJECT
    if word == "OF" and last == "TYPE":
        return TokenPosition.OBJECT if before[-2] == "ROW" else TokenPosition.EXPRESSION
    if word in _BEFORE_OBJECT or (last, word) == ("VALUE", "FOR"):
        return TokenPosition.OBJECT
    if (level.clause, word) in (("TABLE", "TO"), ("FROM", "STRAIGHT_JOIN")):
        return TokenPosition.OBJECT
    return TokenPosition.EXPRESSION if word in _OPERATORS else TokenPosition.UNKNOWN


def _begin_clause(level: _NestingLevel, clause: str) -> TokenPosition:
    level.clause = clause
    return TokenPosition.OBJECT if clause in _BEFORE_LIST else TokenPosition.EXPRESSION
