import argparse
import logging
import signal
import sys

from rich.console import Console
from rich.table import Column, Table

from tests.chaos.run import play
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
asked = parser.parse_args()
# Stopped either way, it takes its stack down.
signal.signal(signal.SIGTERM, signal.default_int_handler)
for noisy in ("chandlery.adapters.kube.watch", "clickhouse_driver"):
    logging.getLogger(noisy).setLevel(logging.ERROR)

figures = (Column(title, justify="right") for title in ("Kills", "Rows", "Lost", "Took"))
table = Table("Scenario", *figures, "Outcome", "Longest gaps", box=None)
broken = False
try:
    for each in play({name: SCENARIOS[name] for name in asked.only or SCENARIOS}, asked.seed):
        verdict = "BROKEN" if each.broken else "not run" if each.skipped else "held"
        print(f"{each.scenario}: {verdict} {each.broken}{each.skipped}".strip(), file=sys.stderr)
        broken, gaps = broken or bool(each.broken), each.tally.gaps
        table.add_row(
            each.scenario,
            *(f"{count:,}" for count in (each.kills, each.tally.rows, each.tally.lost)),
            f"{each.seconds:.0f} s",
            verdict,
            ", ".join(f"{tier} {gap:.1f} s" for tier, gap in gaps.items()),
        )
finally:
    Console(width=160).print(table)
sys.exit(broken)
