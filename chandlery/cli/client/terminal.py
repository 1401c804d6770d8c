"""All printing. Results go to stdout, and talk to stderr. No text is ever taken for markup."""

import json
import re
import sys
from collections.abc import Callable, Iterable, Sequence
from enum import StrEnum

import yaml
from rich.console import Console
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from chandlery.cli.client.exits import Exit, Failure

Cell = str | Text
# Controls but for the line feed, what reorders text, and halves of surrogate pairs.
_UNSAFE = re.compile("[\0-\t\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_PIPE_WIDTH = 10_000


class Format(StrEnum):
    TABLE = "table"
    JSON = "json"
    YAML = "yaml"


def text(words: object, style: str = "") -> Text:
    if isinstance(words, Text):
        return words
    spaced = str(words).replace("\r\n", "\n").replace("\t", " ")
    return Text(_UNSAFE.sub("\ufffd", spaced), style)


def console(*, stderr: bool = False) -> Console:
    """A pipe has no edge to wrap at."""
    width = None if (sys.stderr if stderr else sys.stdout).isatty() else _PIPE_WIDTH
    return Console(stderr=stderr, width=width, markup=False, emoji=False, highlight=False)


def line(*parts: Cell) -> None:
    console().print(Text.assemble(*map(text, parts)))


def say(*parts: Cell) -> None:
    console(stderr=True).print(Text.assemble(*map(text, parts)), soft_wrap=True)


def done(words: str) -> None:
    say(text("✓ ", "green"), words)


def suggest(*steps: tuple[str, str]) -> None:
    """Commands to try next, each with its purpose. A script's log is spared them."""
    if sys.stdout.isatty():
        say()
        width = max(len(purpose) for purpose, _ in steps)
        for purpose, command in steps:
            say(text(f"{purpose:{width}}  ", "dim"), text(f"chandlery {command}", "cyan"))


def heading(words: str, aside: str = "") -> None:
    line()
    line(text(words, "bold"), text(f"  {aside}" if aside else "", "dim"))


def table(headings: Sequence[str], rows: Iterable[Sequence[Cell]], indent: int = 0) -> None:
    """A column that is empty throughout is left out."""
    cells, out = [[text(each) for each in row] for row in rows], console()
    kept = [index for index in range(len(headings)) if any(row[index] for row in cells)]
    grid = Table(box=None, pad_edge=False, header_style="dim", show_header=any(headings))
    room = out.width * 3 // 4
    for index in kept:
        # Names are kept whole while there is room, so that they can be copied.
        whole = index == kept[0] or all(" " not in row[index].plain for row in cells)
        room -= max(row[index].cell_len for row in cells) + 2 if whole else 0
        grid.add_column(headings[index].upper(), overflow="fold", no_wrap=whole and room >= 0)
    for row in cells:
        grid.add_row(*(row[index] for index in kept))
    with out.capture() as captured:
        out.print(Padding.indent(grid, indent))
    for each in captured.get().splitlines() if cells else ():
        print(each.rstrip(" "))


def facts(*pairs: tuple[str, Cell | None]) -> None:
    table(("", ""), [(text(label, "dim"), value) for label, value in pairs if value], indent=2)


def emit(value: object, output: Format, for_people: Callable[[], None]) -> None:
    """Both formats escape whatever is not printable ASCII."""
    if output is Format.JSON:
        print(json.dumps(value, indent=2))
    elif output is Format.YAML:
        print(yaml.dump(value, Dumper=_Dumper, sort_keys=False), end="")
    else:
        for_people()
    sys.stdout.flush()


def confirm_by_name(name: str, warning: str) -> None:
    if not sys.stdin.isatty():
        raise Failure(Exit.USAGE, f"{warning} Add --yes to confirm.")
    say(text(warning, "yellow"))
    if ask(f"Type {name} to confirm: ") != name:
        raise Failure(Exit.USAGE, f"That is not {name}. Nothing was changed.")


def ask(question: str) -> str:
    console(stderr=True).print(text(question), end="")
    return sys.stdin.readline().strip()


class _Dumper(yaml.SafeDumper):
    def represent_text(self, data: str) -> yaml.ScalarNode:
        """PyYAML leaves `1e3` and `0o17` bare, and a reader of YAML 1.2 takes them for numbers."""
        style = '"' if re.match(r"[-+]?\.?\d", data) else None
        return self.represent_scalar("tag:yaml.org,2002:str", data, style)


_Dumper.add_representer(str, _Dumper.represent_text)
