"""A load test: concurrent users open their pages in turn, and poll each one before the next."""

import random
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from http import HTTPStatus
from http.client import HTTPException
from itertools import cycle

from tests.bench.fleet import name_of
from tests.bench.user_session import poll_request

_SECONDS = 12


@dataclass
class LoadResult:
    pages: list = field(default_factory=list)
    polls: list = field(default_factory=list)
    errors: list = field(default_factory=list)
    seconds: float = 0

    def time_request(self, session, times, *request):
        began = time.perf_counter()
        try:
            status, body = session.get(*request)
        except (OSError, HTTPException) as error:
            status, body = error, ""
        if status not in (HTTPStatus.OK, HTTPStatus.NO_CONTENT):
            self.errors.append((request[0], status))
            return ""
        times.append(time.perf_counter() - began)
        return body


def _pages_of(session):
    if not session.namespace:
        return ["/fleet/", "/approvals/", "/fleet/?q=orders&sort=name"]
    services = f"/p/{session.namespace}/services/"
    return [services, f"{services}{name_of(session.number)}/", f"/p/{session.namespace}/catalog/"]


def run_load(sessions, pause):
    """Runs the load test. `pause` is the mean number of seconds between a user's requests."""
    result, began = LoadResult(), time.monotonic()

    def browse(session):
        rng = random.Random(session.number)  # noqa: S311
        paths = _pages_of(session)
        for path in cycle(rng.sample(paths, len(paths))):
            time.sleep(rng.uniform(0, 2 * pause))
            if time.monotonic() > began + _SECONDS:
                return
            if page := result.time_request(session, result.pages, path):
                time.sleep(rng.uniform(0, 2 * pause))
                result.time_request(session, result.polls, *poll_request(page))

    with ThreadPoolExecutor(len(sessions)) as pool:
        list(pool.map(browse, sessions))
    result.seconds = time.monotonic() - began
    return result
