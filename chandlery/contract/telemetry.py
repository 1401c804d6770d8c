"""What the controller serves over HTTP, because it has no place in an object: metrics and logs."""

from dataclasses import dataclass

from chandlery.contract.meta import Model

MOST_LOG_LINES = 500


@dataclass(frozen=True)
class Period:
    title: str
    seconds: int
    step_seconds: int


PERIODS = {
    "hour": Period("Last hour", 3600, 30),
    "day": Period("Last day", 86400, 600),
    "week": Period("Last week", 7 * 86400, 3600),
}


class Chart(Model):
    series: dict[str, list[float | None]]
    """By member: the mean over each step, or None where nothing was read."""
    limit: float | None = None


class Metrics(Model):
    times: list[int]
    """The start of each step, in seconds since 1970."""
    charts: dict[str, Chart]
    """By the key of the blueprint's metric."""


class Log(Model):
    lines: list[str]
    """The newest last."""
