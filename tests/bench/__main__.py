import argparse
import json
import os
import sys
from dataclasses import asdict
from importlib import import_module

from rich.console import Console
from rich.table import Table

from tests.bench.figures import rounded

PARTS = ("scale", "engines", "start", "registries")

parser = argparse.ArgumentParser("scripts/bench", description="Medians and ratios, by part.")
parser.add_argument("--only", choices=PARTS, action="append", help="one part; may be repeated")
parser.add_argument("--runs", type=int, choices=range(1, 100), default=5, metavar="N")
parser.add_argument(
    "--most", type=int, default=10_000, metavar="N", help="services in the part `scale`"
)
parser.add_argument("--json", action="store_true")
asked = parser.parse_args()
if asked.most < 1000:
    parser.error("--most must be at least 1000, so that a tenth of it has rows for every page")

figures = []
for part in asked.only or PARTS:
    print(f"Measuring {part} on {os.cpu_count()} cores…", file=sys.stderr)
    size = [asked.most] if part == "scale" else []
    figures += import_module(f"tests.bench.{part}").measure(asked.runs, *size)

if asked.json:
    print(json.dumps([asdict(e) | {"ratio": e.ratio, "met": e.met} for e in figures], indent=1))
else:
    table = Table("What", "Median", "Baseline", "Ratio", "Goal", box=None)
    for each in figures:
        table.add_row(
            each.what,
            f"{rounded(each.value)} {each.unit}",
            f"{rounded(each.baseline)} {each.unit}, {each.against}" if each.baseline else "",
            f"{each.ratio:.3g}" if each.baseline else "",
            "" if each.met is None else f"at most {each.most:g}: {'met' if each.met else 'MISSED'}",
        )
    Console(width=160).print(table)
