"""Pages, polls, the mirror and approvals, on one stack that grows to 10,000 services."""

import sys
import time
from dataclasses import dataclass
from statistics import median, quantiles

from chandlery.contract.kinds import ManagedService, ServiceOperation
from tests.bench.approval import seconds_to_running, writes_at_rest
from tests.bench.figures import Figure, seconds, settle, wait
from tests.bench.fleet import Fleet, project_of, stopped
from tests.bench.load import run_load
from tests.bench.mirror_rows import multiply_mirror
from tests.bench.rebuild import measure_rebuild
from tests.bench.user_session import sign_in
from tests.helpers.stack import Stack, temporary_folder

_SERVICE_ROW, _REQUEST_ROW = 'id="service-', 'id="waiting-'
PAGES = {
    "Fleet": ("/fleet/", _SERVICE_ROW),
    "Fleet, filtered and sorted": (
        "/fleet/?state=Pending&plan=postgresql-production&sort=-created",
        _SERVICE_ROW,
    ),
    "Fleet of one organization, sorted": ("/fleet/?organization=org3&sort=-since", _SERVICE_ROW),
    "Fleet, searched and sorted": ("/fleet/?q=orders&sort=name", _SERVICE_ROW),
    "Inbox": ("/approvals/", _REQUEST_ROW),
    "Inbox, filtered": ("/approvals/?organization=org0&family=postgresql", _REQUEST_ROW),
}
POLLED = {
    "a service": "/p/acme-shop/services/ledger/",
    "the fleet": "/fleet/",
    "the inbox": "/approvals/",
}
_SERVICES_PER_REQUEST = 5
# A page takes milliseconds, so it is asked for this many times in each run.
_REPEATS = 10


@dataclass
class ScaleBenchmark:
    stack: Stack
    runs: int

    def __post_init__(self):
        self.fleet, self.began = Fleet(self.stack), time.monotonic()

    def log(self, message):
        print(f"{time.monotonic() - self.began:4.0f} s  {message}", file=sys.stderr)

    def grow_to(self, services):
        """Adds services, then waits until the mirror has them and all notifications are sent."""
        self.log(f"Filling to {services:,} services")
        with stopped(self.stack, "mirror", "worker"):
            self.fleet.add_requests(services // _SERVICES_PER_REQUEST)
            self.fleet.add_services(services)
        self.log("Waiting for the stack to catch up")
        query = self.stack.query
        wait(lambda: query("SELECT count(*) FROM mirror_service")[0][0] > services, pause=1)
        unread = "SELECT 1 FROM notifications_bookmark, audit_event e WHERE e.id > event_id LIMIT 1"
        unsent = "SELECT 1 FROM notifications_delivery WHERE next_attempt_at IS NOT NULL LIMIT 1"
        wait(lambda: not (query(unread) or query(unsent)), pause=1)
        settle(timeout=60)

    def pages(self, provider):
        self.log("Pages")
        settle()
        return provider.seconds_to_open(PAGES, self.runs * _REPEATS)

    def seconds_to_list(self, api):
        """Times one unpaged LIST up to its last byte, without decoding it."""
        path = f"/apis/{api.api_version}/{api.plural}"

        def read():
            with self.fleet.cluster._open_response("GET", path, None, {}, "", 120) as response:
                response.read()

        return median(seconds(read) for _ in range(min(self.runs, 3)))


def measure(runs, most):
    # A first backup would fall due five minutes in, when the stack is meant to be at rest.
    settings = {"CHANDLERY_FIRST_BACKUP": "off"}
    with temporary_folder() as folder, Stack(folder, settings=settings) as stack:
        yield from _measure_on_stack(ScaleBenchmark(stack.start("--demo"), runs), most)


def _measure_on_stack(benchmark, most):
    stack, runs, few = benchmark.stack, benchmark.runs, most // 10
    benchmark.log("Approvals, with 10 services")
    benchmark.fleet.add_services(10)
    approving_among_ten = seconds_to_running(stack, min(runs, 3))
    [provider] = sign_in(stack, {"provider": ""})

    benchmark.grow_to(few)
    at_few, (_, _, memory_at_few) = benchmark.pages(provider), measure_rebuild(stack, 1)
    benchmark.grow_to(most)
    at_largest = benchmark.pages(provider)
    benchmark.log("Lists and polls")
    yield from _list_figures(benchmark, at_largest, most)
    yield from _growth_figures(at_largest, most, at_few, few, 1.5)
    yield from _poll_figures(provider, runs)
    benchmark.log("50 people at once")
    yield from _load_figures(stack)

    benchmark.log("At rest")
    heartbeats, others = writes_at_rest(stack)
    yield Figure(f"Writes at rest in a minute, beside {heartbeats} heartbeats", others, "", most=0)
    benchmark.log(f"Approvals, with {most:,} services")
    what, approving = f"Approve to Running among {most:,}", seconds_to_running(stack, min(runs, 3))
    yield Figure(what, approving * 1e3, "ms", approving_among_ten * 1e3, "among 10", 2)

    benchmark.log("Rebuilding the mirror")
    with stopped(stack, "mirror"):
        rebuilt, listed, memory = measure_rebuild(stack, min(runs, 3))
        yield Figure(f"Rebuilding the mirror at {most:,}", rebuilt, "s", listed, "a paged LIST", 2)
        yield Figure("Its peak memory", memory, "MiB", memory_at_few, f"at {few:,}", 1.2)
        multiply_mirror(stack, 10)
        yield from _growth_figures(benchmark.pages(provider), most * 10, at_few, few, 3)
    benchmark.log("Done")


def _list_figures(benchmark, pages, most):
    services = benchmark.seconds_to_list(ManagedService.API)
    for what, took in pages.items():
        against = "one LIST of the services"
        yield Figure(f"{what} at {most:,}", took * 1e3, "ms", services * 1e3, against, 0.01)
    requests, took = benchmark.seconds_to_list(ServiceOperation.API), pages["Inbox"]
    what = f"Inbox at {most // _SERVICES_PER_REQUEST:,} waiting"
    yield Figure(what, took * 1e3, "ms", requests * 1e3, "one LIST of the requests")


def _growth_figures(pages, rows, earlier, few, goal):
    for what, took in pages.items():
        before = earlier[what] * 1e3
        yield Figure(f"{what} at {rows:,}", took * 1e3, "ms", before, f"at {few:,}", goal)


def _poll_figures(provider, runs):
    for what, path in POLLED.items():
        poll, page = provider.seconds_to_poll(path, runs * _REPEATS)
        yield Figure(f"An unchanged poll of {what}", poll * 1e3, "ms", page * 1e3, "its page", 0.2)
        poll, page = provider.seconds_to_poll(path, runs * 3, {"X-Live-Stamp": "outdated"})
        yield Figure(
            "  after a change that it does not show", poll * 1e3, "ms", page * 1e3, "its page"
        )


def _load_figures(stack):
    developers = {f"developer{number}": project_of(number) for number in range(40)}
    sessions = sign_in(stack, developers | {f"staff{number}": "" for number in range(10)})
    for manner, pause in (("a request a second each", 1), ("with no pause", 0)):
        result, who = run_load(sessions, pause), f"{len(sessions)} people, {manner}:"
        yield Figure(f"{who} errors", len(result.errors), "", most=0)
        yield Figure(
            f"{who} answers", (len(result.pages) + len(result.polls)) / result.seconds, "a second"
        )
        for what, times in (("a page", result.pages), ("a poll", result.polls)):
            yield Figure(f"{who} {what}", median(times) * 1e3, "ms")
            yield Figure(f"{who} {what}, 95th percentile", quantiles(times, n=20)[-1] * 1e3, "ms")
