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
        judged = self.value if self.baseline is None else self.ratio
        return None if self.most is None else judged <= self.most


def rounded(value):
    """To three figures, with no exponent."""
    return f"{float(f'{value:.3g}'):,g}"


def seconds(work):
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def settle(patience=6):
    """Until the machine is quiet. On one that never is, the figures are taken all the same."""
    deadline = time.monotonic() + patience
    while psutil.cpu_percent(interval=0.5) >= 30 and time.monotonic() < deadline:
        pass


def median_seconds(work, runs):
    """Once whatever came before has settled."""
    wait(lambda: psutil.cpu_percent(interval=2) < 30)
    return median(seconds(work) for _ in range(runs))


def wait(holds, patience=3600, pause=0.01):
    deadline = time.monotonic() + patience
    while not holds():
        assert time.monotonic() < deadline, f"{holds.__qualname__} stayed false"
        time.sleep(pause)
