"""What the controller serves over HTTP, because it has no place in an object: metrics and logs."""

from dataclasses import dataclass

from chandlery.contract.meta import Model

MAX_LOG_LINES = 500


@dataclass(frozen=True)
class ChartPeriod:
    title: str
    seconds: int
    step_seconds: int


CHART_PERIODS = {
    "hour": ChartPeriod("Last hour", 3600, 30),
    "day": ChartPeriod("Last day", 86400, 600),
    "week": ChartPeriod("Last week", 7 * 86400, 3600),
}


class MetricChart(Model):
    series: dict[str, list[float | None]]
    """By member: the mean over each step, or None where nothing was read."""
    limit: float | None = None


class Metrics(Model):
    times: list[int]
    """The start of each step, in seconds since 1970."""
    charts: dict[str, MetricChart]
    """By the key of the blueprint's metric."""


class LogLines(Model):
    lines: list[str]
    """The newest last."""
