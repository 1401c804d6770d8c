"""Finds references to a database in SQL, and rewrites them to another name."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from chandlery.controller.families.mysql.restore.positions import (
    TokenPosition,
    classify_positions,
    list_keywords,
)
from chandlery.controller.families.mysql.restore.tokens import (
    SqlToken,
    decode_string,
    quote_identifier,
    tokenize,
)

# Stands for a part of dynamic SQL that is known only when it runs.
_UNKNOWN_PART = "\N{OBJECT REPLACEMENT CHARACTER}"
_SHOWN_BY_TABLE = {"COLUMNS", "FIELDS", "INDEX", "INDEXES", "KEYS"}


class AmbiguousReferenceError(Exception):
    """The SQL has the database's name in a place where it may mean something else."""


@dataclass(frozen=True)
class DatabaseRename:
    old: str
    new: str
    name_is_shared: bool = False
    """Whether a table or another object has the same name as the old database."""


@dataclass(frozen=True)
class _Edit:
    start: int
    end: int
    text: str


class ParsedSql:
    def __init__(self, text: str, sql_mode: str) -> None:
        self._text, self._sql_mode = text, sql_mode
        self._tokens = tokenize(text, sql_mode)
        self._keywords = list_keywords(self._tokens)
        self._positions = classify_positions(self._tokens)

    @property
    def identifiers(self) -> set[str]:
        return {token.name.lower() for token in self._tokens if token.name}

    @property
    def variables(self) -> set[str]:
        """The user variables that it mentions. They outlive a routine's call."""
        names = (token.text.lower() for token in self._tokens if token.kind == "variable")
        return {name for name in names if not name.startswith("@@")}

    @property
    def runs_unknown_sql(self) -> bool:
        """Whether it prepares a statement of which some part is not written in it."""
        return any(None in parts for parts in self._dynamic_statements())

    def rename_database(self, renaming: DatabaseRename, *, near_unknown_sql: bool = False) -> str:
        """Returns the text with the new name. With `near_unknown_sql`, any string may be run."""
        text = self._text
        edits = set(self._find_edits(renaming, near_unknown_sql or self.runs_unknown_sql))
        for edit in sorted(edits, key=lambda edit: -edit.start):
            text = text[: edit.start] + edit.text + text[edit.end :]
        return text

    def without_definer(self) -> str:
        """Returns a CREATE statement's text so that whoever runs it becomes the definer."""
        first = self._keywords.index("DEFINER")
        last = first + 3 if self._tokens[first + 3].kind == "variable" else first + 2
        return self._text[: self._tokens[first].start] + self._text[self._tokens[last].end :]

    def _keyword_at(self, index: int) -> str:
        return self._keywords[index] if 0 <= index < len(self._keywords) else ""

    def _statement_around(self, index: int) -> range:
        start = end = index
        while start and self._keyword_at(start - 1) != ";":
            start -= 1
        while end < len(self._keywords) and self._keyword_at(end) != ";":
            end += 1
        return range(start, end)

    def _ambiguity_error(self, token: SqlToken) -> AmbiguousReferenceError:
        excerpt = self._text[max(token.start - 15, 0) : token.end + 15]
        return AmbiguousReferenceError(" ".join(excerpt.split()))

    def _find_edits(self, renaming: DatabaseRename, any_string_may_run: bool) -> Iterator[_Edit]:
        old, dynamic = renaming.old, self._dynamic_statements()
        mentions = [
            index
            for index, token in enumerate(self._tokens)
            if token.name == old and not self._text.startswith("@", token.end)
        ]
        # Only a table, alias or variable of that name could make `old.x` mean something else.
        ambiguous = (
            renaming.name_is_shared
            or old in ("new", "old")
            or _UNKNOWN_PART in self._text
            or any(self._keyword_at(index + 1) != "." for index in mentions)
        )
        for index in mentions:
            token = self._tokens[index]
            if "ORACLE" in self._sql_mode and renaming.name_is_shared:  # It may be a package.
                raise self._ambiguity_error(token)
            if self._is_database(index, ambiguous):
                yield _Edit(token.start, token.end, quote_identifier(renaming.new))
        for parts in dynamic:
            yield from self._edits_in_dynamic_statement(parts, renaming)
        understood = {part for parts in dynamic for part in parts}
        yield from self._edits_in_strings(understood, renaming, any_string_may_run)

    def _is_database(self, index: int, ambiguous: bool) -> bool:
        if self._keyword_at(index - 1) == ".":
            return False
        if self._keyword_at(index + 1) != ".":
            return self._is_bare_database_name(index)
        if self._keyword_at(index + 3) in (".", "("):
            return True
        if self._keyword_at(index + 2) == "*":
            return False
        if ambiguous and self._positions[index] is TokenPosition.UNKNOWN:
            raise self._ambiguity_error(self._tokens[index])
        return not ambiguous or self._positions[index] is TokenPosition.OBJECT

    def _is_bare_database_name(self, index: int) -> bool:
        before = self._keywords[self._statement_around(index).start : index]
        before = [word for word in before if word not in ("IF", "NOT", "EXISTS")]
        if before[-1:] in (["DATABASE"], ["SCHEMA"]):
            return True
        if "SHOW" not in before or before[-1] not in ("FROM", "IN") or "WHERE" in before:
            return False
        shown = before[before.index("SHOW") :]
        # In SHOW COLUMNS FROM a FROM b, only b is a database.
        return shown.count("FROM") + shown.count("IN") > bool(_SHOWN_BY_TABLE & set(shown))

    def _edits_in_strings(
        self, understood: set[SqlToken | None], renaming: DatabaseRename, any_string_may_run: bool
    ) -> Iterator[_Edit]:
        """Renames in a string only where it is compared with a schema's name. Other strings are
        data."""
        like_a_reference = re.compile(rf"(?<![\w.@/-]){renaming.old}[`\"]?(\.|\s*\Z)")
        asks_for_names = "information_schema" in self.identifiers or any(
            word in ("DATABASE", "SCHEMA") and self._keyword_at(index + 1) == "("
            for index, word in enumerate(self._keywords)
        )
        for index, token in enumerate(self._tokens):
            if token.kind == "unclosed" and renaming.old in self._text:
                raise self._ambiguity_error(token)
            if token.kind != "string" or token in understood:
                continue
            value = token.text[1:-1]
            if value == renaming.old and self._is_compared_with_schema(index):
                yield _Edit(token.start + 1, token.end - 1, renaming.new)
            elif (value == renaming.old and asks_for_names) or (
                any_string_may_run and like_a_reference.search(value)
            ):
                raise self._ambiguity_error(token)

    def _is_compared_with_schema(self, index: int) -> bool:
        """Whether this is the string in `FROM information_schema.x WHERE table_schema = '…'`."""
        operator = index - 1 - self._tokens[index - 1].text.startswith("_")  # As in _utf8mb4'…'.
        if self._keyword_at(operator) != "=":
            return False
        column = (self._tokens[operator - 1].name or "").lower()
        statement = self._statement_around(index)
        start = max(
            (at for at in range(statement.start, index) if self._keyword_at(at) == "SELECT"),
            default=statement.start,
        )
        sources = {
            name.lower()
            for at in range(start, statement.stop)
            if self._positions[at] is TokenPosition.OBJECT and (name := self._tokens[at].name)
        }
        names_schema = column.endswith("_schema") or column == "schema_name"
        return names_schema and sources == {"information_schema"}

    def _edits_in_dynamic_statement(
        self, parts: list[SqlToken | None], renaming: DatabaseRename
    ) -> Iterator[_Edit]:
        characters = [
            pair
            for part in parts
            for pair in (decode_string(part, self._sql_mode) if part else [(_UNKNOWN_PART, -1)])
        ]
        inner = ParsedSql("".join(character for character, _ in characters), self._sql_mode)
        for edit in inner._find_edits(renaming, any_string_may_run=False):
            start, last = characters[edit.start][1], characters[edit.end - 1][1]
            if last - start != edit.end - 1 - edit.start:  # It is split, or has escapes.
                raise self._ambiguity_error(next(filter(None, parts)))
            yield _Edit(start, last + 1, edit.text)

    def _dynamic_statements(self) -> list[list[SqlToken | None]]:
        """Returns what PREPARE and EXECUTE IMMEDIATE run: strings, and None for any other part."""
        starts = [
            index + 1
            for index, word in enumerate(self._keywords)
            if (self._keyword_at(index - 2), word) == ("PREPARE", "FROM")
            or (self._keyword_at(index - 1), word) == ("EXECUTE", "IMMEDIATE")
        ]
        statements = []
        for start in starts:
            end = self._end_of_expression(start)
            if end == start + 1 and self._tokens[start].kind != "string":
                statements += self._values_of_variable(self._tokens[start].text.lower(), starts)
            else:
                statements.append(self._string_parts(start, end))
        return statements

    def _values_of_variable(self, variable: str, runs: list[int]) -> list[list[SqlToken | None]]:
        """Returns the values assigned to a variable, provided that it is only ever run as SQL."""
        values, covered = [], set(runs)
        for index, token in enumerate(self._tokens):
            if token.text.lower() != variable or index in covered:
                continue
            statement = self._statement_around(index)
            before, after = self._keyword_at(index - 1), self._keywords[index : statement.stop]
            if before == "DECLARE" and "DEFAULT" not in after:
                continue
            if before == "DECLARE":
                start = index + after.index("DEFAULT") + 1
            elif before == "SET" and self._keyword_at(index + 1) in ("=", ":="):
                start = index + 2
            else:
                return [[None]]
            end = self._end_of_expression(start)
            covered.update(range(start, end))
            values.append(self._string_parts(start, end))
        return values or [[None]]

    def _end_of_expression(self, start: int) -> int:
        depth = 0
        for index in range(start, len(self._keywords)):
            depth += {"(": 1, ")": -1}.get(self._keywords[index], 0)
            if depth < 0 or (not depth and self._keywords[index] in (",", ";", "USING")):
                return index
        return len(self._keywords)

    def _string_parts(self, start: int, end: int) -> list[SqlToken | None]:
        tokens = self._tokens[start:end]
        if tokens and all(token.kind == "string" for token in tokens):
            return list(tokens)
        if self._keywords[start : start + 2] != ["CONCAT", "("]:
            return [None]
        parts, index = [], start + 1
        while self._keyword_at(index) in ("(", ","):
            first, index = index + 1, self._end_of_expression(index + 1)
            parts += self._string_parts(first, index)
        return parts if index == end - 1 else [None]
