import argparse
import json
import os
import sys
from dataclasses import asdict
from importlib import import_module

from rich.console import Console
from rich.table import Table

PARTS = ("engines", "start", "registries")

parser = argparse.ArgumentParser("scripts/bench", description="Medians and ratios, by part.")
parser.add_argument("--only", choices=PARTS, action="append", help="one part; may be repeated")
parser.add_argument("--runs", type=int, choices=range(1, 100), default=5, metavar="N")
parser.add_argument("--json", action="store_true")
asked = parser.parse_args()

figures = []
for part in asked.only or PARTS:
    print(f"Measuring {part} on {os.cpu_count()} cores…", file=sys.stderr)
    figures += import_module(f"tests.bench.{part}").measure(asked.runs)

if asked.json:
    print(json.dumps([asdict(e) | {"ratio": e.ratio, "met": e.met} for e in figures], indent=1))
else:
    table = Table("What", "Median", "Baseline", "Ratio", "Goal", box=None)
    for each in figures:
        table.add_row(
            each.what,
            f"{each.value:.3g} {each.unit}",
            f"{each.baseline:.3g} {each.unit}, {each.against}" if each.baseline else "",
            f"{each.ratio:.3g}" if each.baseline else "",
            "" if each.met is None else f"at most {each.most:g}: {'met' if each.met else 'MISSED'}",
        )
    Console(width=160).print(table)
