"""The models for metrics and logs, which the controller serves over HTTP rather than in objects."""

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
    """The mean over each step, by member, or None where there is no sample."""
    limit: float | None = None


class Metrics(Model):
    times: list[int]
    """The start of each step, in seconds since 1970."""
    charts: dict[str, MetricChart]
    """The charts, by the key of the blueprint's metric."""


class LogLines(Model):
    lines: list[str]
    """The log lines, oldest first."""
