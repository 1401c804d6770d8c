"""A service's metrics as its page shows them: each chart, and the figures beside it."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from chandlery.contract.kinds.blueprint import MetricBlueprint
from chandlery.contract.quantities import format_bytes
from chandlery.contract.telemetry import Metrics

_MIN_DATA_POINTS = 20
_NO_VALUE = "\N{EN DASH}"
_FORMATTERS: dict[str, Callable[[float], str]] = {
    "count": lambda value: f"{value:,.0f}",
    "bytes": lambda value: format_bytes(round(value)),
    "per-second": lambda value: f"{value:,.1f}/s",
    "cores": lambda value: f"{value:.2f} vCPU",
}


@dataclass(frozen=True)
class ChartLine:
    member: str
    colour: int
    latest: str
    peak: str


@dataclass(frozen=True)
class ChartPanel:
    metric: MetricBlueprint
    limit: str
    lines: list[ChartLine]
    data: str
    """For the script that draws it."""


def build_chart_panels(metrics: Sequence[MetricBlueprint], recorded: Metrics) -> list[ChartPanel]:
    members = sorted({member for chart in recorded.charts.values() for member in chart.series})
    every = (values for chart in recorded.charts.values() for values in chart.series.values())
    read_at = (at for values in every for at, value in enumerate(values) if value is not None)
    # A young service's few readings would otherwise be a sliver at the edge.
    start = min(min(read_at, default=0), len(recorded.times) - _MIN_DATA_POINTS)
    panels = []
    for metric in metrics:
        chart, show = recorded.charts.get(metric.key), _FORMATTERS[metric.unit]
        if not (chart and chart.series):
            continue
        lines = []
        for member, values in chart.series.items():
            # The newest step may have only just begun. Prometheus may have no finite value at all.
            latest = [value for value in values[-2:] if value is not None]
            known = [value for value in values if value is not None]
            now = show(latest[-1]) if latest else _NO_VALUE
            peak = show(max(known)) if known else _NO_VALUE
            lines.append(ChartLine(member, members.index(member) % 5, now, peak))
        columns = [recorded.times[start:], *(each[start:] for each in chart.series.values())]
        data = {"unit": metric.unit, "columns": columns}
        limit = show(chart.limit) if chart.limit else ""
        panels.append(ChartPanel(metric, limit, lines, json.dumps(data, separators=(",", ":"))))
    return panels
