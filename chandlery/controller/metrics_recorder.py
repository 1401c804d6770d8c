"""Stores each service's metrics in SQLite, as one mean per step of each chart period."""

import sqlite3
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

from chandlery.contract.kinds.blueprint import MetricBlueprint
from chandlery.contract.telemetry import CHART_PERIODS, ChartPeriod, MetricChart, Metrics
from chandlery.controller.planes.interface import MetricReading

_SAMPLE_INTERVAL_SECONDS = 9
_RATE_UNITS = ("per-second", "cores")
_LIMIT_SERIES = ""  # In place of a member's name.
_SCHEMA = """
CREATE TABLE IF NOT EXISTS sample (
    service TEXT, step INTEGER, at INTEGER, metric TEXT, member TEXT, total REAL, count INTEGER,
    PRIMARY KEY (service, step, at, metric, member)
) WITHOUT ROWID;
"""
_UPSERT_SAMPLE = """
INSERT INTO sample VALUES (?, ?, ?, ?, ?, ?, 1) ON CONFLICT (service, step, at, metric, member)
DO UPDATE SET total = excluded.total + total * (member <> ''), count = 1 + count * (member <> '')
"""


class MetricsRecorder:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._lock = threading.Lock()
        self._last_readings: dict[str, tuple[float, Mapping[str, MetricReading]]] = {}

    def is_due(self, service: str) -> bool:
        return (
            service not in self._last_readings
            or time.time() - self._last_readings[service][0] >= _SAMPLE_INTERVAL_SECONDS
        )

    def record(
        self,
        service: str,
        metrics: Sequence[MetricBlueprint],
        readings: Mapping[str, MetricReading],
        now: float | None = None,
    ) -> None:
        now = now or time.time()
        values = list(_compute_samples(metrics, (now, readings), self._last_readings.get(service)))
        self._last_readings[service] = now, readings
        with self._connect() as database:
            for period in CHART_PERIODS.values():
                step = period.step_seconds
                at = int(now) // step * step
                database.executemany(
                    _UPSERT_SAMPLE, [(service, step, at, *sample) for sample in values]
                )
                database.execute(
                    "DELETE FROM sample WHERE service = ? AND step = ? AND at < ?",
                    (service, step, at - period.seconds),
                )

    def read(self, service: str, period: ChartPeriod, now: float | None = None) -> Metrics:
        step = period.step_seconds
        last = int(now or time.time()) // step * step
        times = range(last - period.seconds, last + 1, step)
        with self._connect() as database:
            rows = database.execute(
                "SELECT at, metric, member, total / count FROM sample"
                " WHERE service = ? AND step = ? AND at BETWEEN ? AND ? ORDER BY member, at",
                (service, step, times[0], last),
            ).fetchall()
        charts: dict[str, MetricChart] = {}
        for at, metric, member, mean in rows:
            chart = charts.get(metric) or charts.setdefault(metric, MetricChart(series={}))
            if member == _LIMIT_SERIES:
                chart.limit = mean
            else:
                series = chart.series.setdefault(member, [None] * len(times))
                series[times.index(at)] = round(mean, 3)
        return Metrics(times=list(times), charts=charts)

    def delete(self, service: str) -> None:
        self._last_readings.pop(service, None)
        with self._connect() as database:
            database.execute("DELETE FROM sample WHERE service = ?", (service,))

    @contextmanager
    def _connect(self) -> Iterator[sqlite3.Connection]:
        """Opens a new connection each time, so that the file can be deleted to start afresh."""
        with self._lock, closing(sqlite3.connect(self._path)) as database:
            database.executescript(_SCHEMA)
            with database:
                yield database


def _compute_samples(
    metrics: Sequence[MetricBlueprint],
    current: tuple[float, Mapping[str, MetricReading]],
    earlier: tuple[float, Mapping[str, MetricReading]] | None,
) -> Iterator[tuple[str, str, float]]:
    (now, readings), (then, before) = current, earlier or (current[0], {})
    for metric in (metric for metric in metrics if metric.key in readings):
        reading = readings[metric.key]
        if reading.limit is not None:
            yield metric.key, _LIMIT_SERIES, reading.limit
        for member, value in reading.by_member.items():
            if metric.unit not in _RATE_UNITS:
                yield metric.key, member, value
                continue
            total = before.get(metric.key, MetricReading({})).by_member.get(member)
            # A total that fell belongs to a member that has restarted.
            if total is not None and total <= value and now > then:
                yield metric.key, member, (value - total) / (now - then)
