"""Splits SQL into tokens as the server does under a given `sql_mode`.

General SQL tokenizers ignore that mode, which decides where a string ends and what `"x"` means.
"""

import re
from dataclasses import dataclass
from functools import cache

_ESCAPES = {"0": "\0", "b": "\b", "n": "\n", "r": "\r", "t": "\t", "Z": "\x1a"}


@dataclass(frozen=True)
class SqlToken:
    kind: str
    """`word`, `quoted` (an identifier), `string`, `variable`, `symbol` or `unclosed`."""
    text: str
    start: int

    @property
    def end(self) -> int:
        return self.start + len(self.text)

    @property
    def name(self) -> str | None:
        """The identifier that the token spells, if it can be one."""
        if self.kind == "quoted":
            quote = self.text[-1]
            return self.text[1:-1].replace(quote * 2, quote)
        return self.text if self.kind == "word" else None


def quote_identifier(name: str) -> str:
    return "`{}`".format(name.replace("`", "``"))


def tokenize(sql: str, sql_mode: str) -> list[SqlToken]:
    """Returns the tokens without spaces and comments."""
    return [
        SqlToken(match.lastgroup, match[0], match.start())
        for match in _token_pattern(sql_mode).finditer(sql)
        if match.lastgroup
    ]


def decode_string(string: SqlToken, sql_mode: str) -> list[tuple[str, int]]:
    """Returns each character of a string's value, with its offset in the SQL."""
    escape = "" if "NO_BACKSLASH_ESCAPES" in sql_mode else r"\\.|"
    characters = []
    for match in re.finditer(f"(?s){escape}{string.text[0] * 2}|.", string.text[1:-1]):
        last = match[0][-1]
        value = _ESCAPES.get(last, last) if match[0][0] == "\\" else last
        characters.append((value, string.start + 1 + match.start()))
    return characters


@cache
def _token_pattern(sql_mode: str) -> re.Pattern[str]:
    def enclosed(quote: str, *, escapes: bool) -> str:
        inner = rf"[^{quote}\\]|\\." if escapes else f"[^{quote}]"
        return f"{quote}(?:{inner}|{quote}{quote})*+{quote}"

    modes = sql_mode.split(",")
    escapes = "NO_BACKSLASH_ESCAPES" not in modes
    names, strings = [enclosed("`", escapes=False)], [enclosed("'", escapes=escapes)]
    if "ANSI_QUOTES" in modes:
        names.append(enclosed('"', escapes=False))
    else:
        strings.append(enclosed('"', escapes=escapes))
    if "MSSQL" in modes:
        names.append(r"\[(?:[^]]|]])*+]")
    letter = r"0-9A-Za-z_$\x80-\U0010ffff"
    alternatives = (
        # The server runs what is inside /*! and /*M! comments, so only their markers are skipped.
        r"[\x00- ]+|\#[^\n]*|--(?=[\x00- ]|\Z)[^\n]*|/\*M?![0-9]*|/\*.*?\*/|\*/(?!\*)",
        f"(?P<quoted>{'|'.join(names)})",
        f"(?P<string>{'|'.join(strings)})",
        f"(?P<variable>@@?(?:[{letter}.]+|{'|'.join(names + strings)}))",
        f"(?P<word>[{letter}]+)",
        r"""(?P<unclosed>['"`].*|/\*.*)""",
        r"(?P<symbol>:=|.)",
    )
    return re.compile("|".join(alternatives), re.DOTALL)
