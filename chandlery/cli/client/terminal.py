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

from chandlery.cli.client.errors import CliError, ExitCode

Cell = str | Text
# Controls but for the line feed, what reorders text, and halves of surrogate pairs.
_UNSAFE_CHARACTERS = re.compile("[\0-\t\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_PIPE_WIDTH = 10_000


class OutputFormat(StrEnum):
    TABLE = "table"
    JSON = "json"
    YAML = "yaml"


def safe_text(words: object, style: str = "") -> Text:
    if isinstance(words, Text):
        return words
    spaced = str(words).replace("\r\n", "\n").replace("\t", " ")
    return Text(_UNSAFE_CHARACTERS.sub("\ufffd", spaced), style)


def get_console(*, stderr: bool = False) -> Console:
    """A pipe has no edge to wrap at."""
    width = None if (sys.stderr if stderr else sys.stdout).isatty() else _PIPE_WIDTH
    return Console(stderr=stderr, width=width, markup=False, emoji=False, highlight=False)


def print_line(*parts: Cell) -> None:
    get_console().print(Text.assemble(*map(safe_text, parts)))


def print_message(*parts: Cell) -> None:
    get_console(stderr=True).print(Text.assemble(*map(safe_text, parts)), soft_wrap=True)


def print_success(words: str) -> None:
    print_message(safe_text("✓ ", "green"), words)


def suggest_commands(*steps: tuple[str, str]) -> None:
    """Commands to try next, each with its purpose. A script's log is spared them."""
    if sys.stdout.isatty():
        print_message()
        width = max(len(purpose) for purpose, _ in steps)
        for purpose, command in steps:
            print_message(
                safe_text(f"{purpose:{width}}  ", "dim"), safe_text(f"chandlery {command}", "cyan")
            )


def print_heading(words: str, aside: str = "") -> None:
    print_line()
    print_line(safe_text(words, "bold"), safe_text(f"  {aside}" if aside else "", "dim"))


def print_table(headings: Sequence[str], rows: Iterable[Sequence[Cell]], indent: int = 0) -> None:
    """A column that is empty throughout is left out."""
    cells, out = [[safe_text(each) for each in row] for row in rows], get_console()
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


def print_fields(*pairs: tuple[str, Cell | None]) -> None:
    print_table(
        ("", ""), [(safe_text(label, "dim"), value) for label, value in pairs if value], indent=2
    )


def print_result(value: object, output: OutputFormat, for_people: Callable[[], None]) -> None:
    """Both formats escape whatever is not printable ASCII."""
    if output is OutputFormat.JSON:
        print(json.dumps(value, indent=2))
    elif output is OutputFormat.YAML:
        print(yaml.dump(value, Dumper=_Dumper, sort_keys=False), end="")
    else:
        for_people()
    sys.stdout.flush()


def confirm_by_name(name: str, warning: str) -> None:
    if not sys.stdin.isatty():
        raise CliError(ExitCode.USAGE, f"{warning} Add --yes to confirm.")
    print_message(safe_text(warning, "yellow"))
    if prompt(f"Type {name} to confirm: ") != name:
        raise CliError(ExitCode.USAGE, f"That is not {name}. Nothing was changed.")


def prompt(question: str) -> str:
    get_console(stderr=True).print(safe_text(question), end="")
    return sys.stdin.readline().strip()


class _Dumper(yaml.SafeDumper):
    def represent_text(self, data: str) -> yaml.ScalarNode:
        """PyYAML leaves `1e3` and `0o17` bare, and a reader of YAML 1.2 takes them for numbers."""
        style = '"' if re.match(r"[-+]?\.?\d", data) else None
        return self.represent_scalar("tag:yaml.org,2002:str", data, style)


_Dumper.add_representer(str, _Dumper.represent_text)
