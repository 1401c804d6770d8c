"""SIZING.md: every cluster's plans side by side, for whoever reviews a change."""

from collections.abc import Mapping

from chandlery.contract.kinds import ManagedServicePlan
from chandlery.contract.meta import Json
from chandlery.contract.rules.bounds import SizeRange, get_size_ranges

FILE = "SIZING.md"


def render_table(rendered: Mapping[str, list[Json]]) -> str:
    lines = [
        "# Sizing",
        "",
        "Defaults per member, with what tenants may choose."
        " Written by `chandlery catalog check --update`.",
    ]
    for cluster, manifests in rendered.items():
        lines += [
            "",
            f"## {cluster}",
            "",
            "| Plan | Revision | CPU | Memory | Storage | Shape |",
            "|---" * 6 + "|",
        ]
        plans = (item for item in manifests if item["kind"] == ManagedServicePlan.API.kind)
        for plan in map(ManagedServicePlan.parse, plans):
            ranges = get_size_ranges(plan.spec).values()
            cpu, memory, storage, *topology = map(_format_bound, ranges)
            cells = [plan.name, plan.spec.revision, cpu, memory, storage, ", ".join(topology)]
            lines.append(f"| {' | '.join(cells)} |")
    return "\n".join([*lines, ""])


def _format_bound(bound: SizeRange) -> str:
    hint = "" if bound.fixed else f" ({bound.hint.rstrip('.')})"
    return bound.default_display + hint
