"""The command line of `scripts/bench`."""

import argparse
import json
import os
import sys
from dataclasses import asdict
from importlib import import_module

from rich.console import Console
from rich.table import Table

from tests.bench.figures import format_number

PARTS = ("scale", "engines", "backups", "start", "registries")

parser = argparse.ArgumentParser("scripts/bench", description="Medians and ratios, by part.")
parser.add_argument("--only", choices=PARTS, action="append", help="one part; may be repeated")
parser.add_argument("--runs", type=int, choices=range(1, 100), default=5, metavar="N")
parser.add_argument(
    "--most", type=int, default=10_000, metavar="N", help="services in the part `scale`"
)
parser.add_argument("--json", action="store_true")
args = parser.parse_args()
if args.most < 1000:
    parser.error("--most must be at least 1000, so that a tenth of it has rows for every page")

figures = []
for part in args.only or PARTS:
    print(f"Measuring {part} on {os.cpu_count()} cores…", file=sys.stderr)
    size = [args.most] if part == "scale" else []
    figures += import_module(f"tests.bench.{part}").measure(args.runs, *size)

if args.json:
    print(
        json.dumps(
            [asdict(figure) | {"ratio": figure.ratio, "met": figure.met} for figure in figures],
            indent=1,
        )
    )
else:
    table = Table("What", "Median", "Baseline", "Ratio", "Goal", box=None)
    for figure in figures:
        table.add_row(
            figure.what,
            f"{format_number(figure.value)} {figure.unit}",
            f"{format_number(figure.baseline)} {figure.unit}, {figure.against}"
            if figure.baseline
            else "",
            f"{figure.ratio:.3g}" if figure.baseline else "",
            ""
            if figure.met is None
            else f"at most {figure.most:g}: {'met' if figure.met else 'MISSED'}",
        )
    Console(width=160).print(table)
