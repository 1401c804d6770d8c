"""Builds the charts of the Metrics tab, and the figures beside them."""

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
    """JSON for the script that draws the chart."""


def build_chart_panels(metrics: Sequence[MetricBlueprint], recorded: Metrics) -> list[ChartPanel]:
    members = sorted({member for chart in recorded.charts.values() for member in chart.series})
    series = (values for chart in recorded.charts.values() for values in chart.series.values())
    indexes = (
        index for values in series for index, value in enumerate(values) if value is not None
    )
    # A young service's few readings would otherwise be a sliver at the edge.
    start = min(min(indexes, default=0), len(recorded.times) - _MIN_DATA_POINTS)
    panels = []
    for metric in metrics:
        chart, formatter = recorded.charts.get(metric.key), _FORMATTERS[metric.unit]
        if not (chart and chart.series):
            continue
        lines = []
        for member, values in chart.series.items():
            # The newest step may have only just begun. Prometheus may have no finite value at all.
            latest = [value for value in values[-2:] if value is not None]
            known = [value for value in values if value is not None]
            now = formatter(latest[-1]) if latest else _NO_VALUE
            peak = formatter(max(known)) if known else _NO_VALUE
            lines.append(ChartLine(member, members.index(member) % 5, now, peak))
        columns = [recorded.times[start:], *(values[start:] for values in chart.series.values())]
        data = {"unit": metric.unit, "columns": columns}
        limit = formatter(chart.limit) if chart.limit else ""
        panels.append(ChartPanel(metric, limit, lines, json.dumps(data, separators=(",", ":"))))
    return panels
