"""Terminal output. Results go to stdout and messages to stderr. Text is never read as markup."""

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
# Control characters except the line feed, bidirectional overrides, and lone surrogates.
_UNSAFE_CHARACTERS = re.compile("[\0-\t\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_PIPE_WIDTH = 10_000


class OutputFormat(StrEnum):
    TABLE = "table"
    JSON = "json"
    YAML = "yaml"


def safe_text(text: object, style: str = "") -> Text:
    if isinstance(text, Text):
        return text
    spaced = str(text).replace("\r\n", "\n").replace("\t", " ")
    return Text(_UNSAFE_CHARACTERS.sub("\ufffd", spaced), style)


def get_console(*, stderr: bool = False) -> Console:
    """Returns a Rich console, which does not wrap lines when it writes to a pipe."""
    width = None if (sys.stderr if stderr else sys.stdout).isatty() else _PIPE_WIDTH
    return Console(stderr=stderr, width=width, markup=False, emoji=False, highlight=False)


def print_line(*parts: Cell) -> None:
    get_console().print(Text.assemble(*map(safe_text, parts)))


def print_message(*parts: Cell) -> None:
    get_console(stderr=True).print(Text.assemble(*map(safe_text, parts)), soft_wrap=True)


def print_success(message: str) -> None:
    print_message(safe_text("✓ ", "green"), message)


def suggest_commands(*steps: tuple[str, str]) -> None:
    """Prints the commands to try next, each with its purpose, but only on a terminal."""
    if sys.stdout.isatty():
        print_message()
        width = max(len(purpose) for purpose, _ in steps)
        for purpose, command in steps:
            print_message(
                safe_text(f"{purpose:{width}}  ", "dim"), safe_text(f"chandlery {command}", "cyan")
            )


def print_heading(title: str, aside: str = "") -> None:
    print_line()
    print_line(safe_text(title, "bold"), safe_text(f"  {aside}" if aside else "", "dim"))


def print_table(headings: Sequence[str], rows: Iterable[Sequence[Cell]], indent: int = 0) -> None:
    """Prints a table, leaving out the columns that are empty in every row."""
    cells, out = [[safe_text(cell) for cell in row] for row in rows], get_console()
    columns = [index for index in range(len(headings)) if any(row[index] for row in cells)]
    grid = Table(box=None, pad_edge=False, header_style="dim", show_header=any(headings))
    room = out.width * 3 // 4
    for index in columns:
        # Names are kept whole while there is room, so that they can be copied.
        unbroken = index == columns[0] or all(" " not in row[index].plain for row in cells)
        room -= max(row[index].cell_len for row in cells) + 2 if unbroken else 0
        grid.add_column(headings[index].upper(), overflow="fold", no_wrap=unbroken and room >= 0)
    for row in cells:
        grid.add_row(*(row[index] for index in columns))
    with out.capture() as captured:
        out.print(Padding.indent(grid, indent))
    for line in captured.get().splitlines() if cells else ():
        print(line.rstrip(" "))


def print_fields(*pairs: tuple[str, Cell | None]) -> None:
    rows = [(safe_text(label, "dim"), value) for label, value in pairs if value]
    print_table(("", ""), rows, indent=2)


def print_result(value: object, output: OutputFormat, print_text: Callable[[], None]) -> None:
    """Prints JSON or YAML, both escaped to printable ASCII, or else calls `print_text`."""
    if output is OutputFormat.JSON:
        print(json.dumps(value, indent=2))
    elif output is OutputFormat.YAML:
        print(yaml.dump(value, Dumper=_Dumper, sort_keys=False), end="")
    else:
        print_text()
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
        """Quotes number-like text: PyYAML leaves `1e3` bare, which YAML 1.2 reads as a number."""
        style = '"' if re.match(r"[-+]?\.?\d", data) else None
        return self.represent_scalar("tag:yaml.org,2002:str", data, style)


_Dumper.add_representer(str, _Dumper.represent_text)
