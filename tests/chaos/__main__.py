"""The command line of `scripts/chaos`."""

import argparse
import logging
import signal
import sys

from rich.console import Console
from rich.table import Column, Table

from tests.chaos.runner import run_scenarios
from tests.chaos.scenarios import SCENARIOS

parser = argparse.ArgumentParser(
    "scripts/chaos",
    description="Breaks a stack of its own, and checks every promise after each fault.",
    epilog=f"Scenarios: {', '.join(SCENARIOS)}.",
)
parser.add_argument(
    "--only", choices=SCENARIOS, action="append", metavar="SCENARIO", help="may be repeated"
)
parser.add_argument("--seed", type=int, default=1, help="for moments and sequences (1)")
args = parser.parse_args()
# Treat SIGTERM like Ctrl-C, so that the stack is shut down.
signal.signal(signal.SIGTERM, signal.default_int_handler)
for noisy in ("chandlery.adapters.kube.watch", "clickhouse_driver"):
    logging.getLogger(noisy).setLevel(logging.ERROR)

figures = (Column(title, justify="right") for title in ("Kills", "Rows", "Lost", "Took"))
table = Table("Scenario", *figures, "Outcome", "Longest gaps", box=None)
broken = False
try:
    for outcome in run_scenarios(
        {name: SCENARIOS[name] for name in args.only or SCENARIOS}, args.seed
    ):
        verdict = "BROKEN" if outcome.broken else "not run" if outcome.skipped else "held"
        print(
            f"{outcome.scenario}: {verdict} {outcome.broken}{outcome.skipped}".strip(),
            file=sys.stderr,
        )
        broken, gaps = broken or bool(outcome.broken), outcome.totals.gaps
        table.add_row(
            outcome.scenario,
            *(f"{count:,}" for count in (outcome.kills, outcome.totals.rows, outcome.totals.lost)),
            f"{outcome.seconds:.0f} s",
            verdict,
            ", ".join(f"{tier} {gap:.1f} s" for tier, gap in gaps.items()),
        )
finally:
    Console(width=160).print(table)
sys.exit(broken)
