"""Many people at once. Each opens their pages in turn, and polls each one before the next."""

import random
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from http import HTTPStatus
from http.client import HTTPException
from itertools import cycle

from tests.bench.crowd import name_of
from tests.bench.visitor import poll_of

_SECONDS = 12


@dataclass
class Rush:
    pages: list = field(default_factory=list)
    polls: list = field(default_factory=list)
    errors: list = field(default_factory=list)
    seconds: float = 0

    def ask(self, visitor, times, *request):
        began = time.perf_counter()
        try:
            status, body = visitor.get(*request)
        except (OSError, HTTPException) as error:
            status, body = error, ""
        if status not in (HTTPStatus.OK, HTTPStatus.NO_CONTENT):
            self.errors.append((request[0], status))
            return ""
        times.append(time.perf_counter() - began)
        return body


def _pages_of(visitor):
    if not visitor.namespace:
        return ["/fleet/", "/approvals/", "/fleet/?q=orders&sort=name"]
    services = f"/p/{visitor.namespace}/services/"
    return [services, f"{services}{name_of(visitor.number)}/", f"/p/{visitor.namespace}/catalog/"]


def rush(visitors, pause):
    """`pause` is the mean of the seconds that each leaves between two requests."""
    seen, began = Rush(), time.monotonic()

    def browse(visitor):
        chance = random.Random(visitor.number)  # noqa: S311
        paths = _pages_of(visitor)
        for path in cycle(chance.sample(paths, len(paths))):
            time.sleep(chance.uniform(0, 2 * pause))
            if time.monotonic() > began + _SECONDS:
                return
            if page := seen.ask(visitor, seen.pages, path):
                time.sleep(chance.uniform(0, 2 * pause))
                seen.ask(visitor, seen.polls, *poll_of(page))

    with ThreadPoolExecutor(len(visitors)) as pool:
        list(pool.map(browse, visitors))
    seen.seconds = time.monotonic() - began
    return seen
