"""The benchmark's result type, and timing helpers."""

import time
from dataclasses import dataclass
from statistics import median

import psutil


@dataclass(frozen=True)
class Figure:
    what: str
    value: float
    unit: str = "s"
    baseline: float | None = None
    against: str = ""
    most: float | None = None
    """The goal: for the ratio if there is a baseline, or else for the value."""

    @property
    def ratio(self):
        return self.value / self.baseline if self.baseline else None

    @property
    def met(self):
        actual = self.value if self.baseline is None else self.ratio
        return None if self.most is None else actual <= self.most


def format_number(value):
    """Formats a number with three significant digits and no exponent."""
    return f"{float(f'{value:.3g}'):,g}"


def seconds(work):
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def settle(timeout=6):
    """Waits until the CPU is idle. After the timeout, the benchmark goes on anyway."""
    deadline = time.monotonic() + timeout
    while psutil.cpu_percent(interval=0.5) >= 30 and time.monotonic() < deadline:
        pass


def median_seconds(work, runs):
    """Waits until the CPU is idle, then returns the median duration of `work`."""
    wait(lambda: psutil.cpu_percent(interval=2) < 30)
    return median(seconds(work) for _ in range(runs))


def wait(condition, timeout=3600, pause=0.01):
    deadline = time.monotonic() + timeout
    while not condition():
        assert time.monotonic() < deadline, f"{condition.__qualname__} stayed false"
        time.sleep(pause)
