"""Pages, polls, the mirror and approvals, on one stack that grows to 10,000 services."""

import sys
import time
from dataclasses import dataclass
from statistics import median, quantiles

from chandlery.contract.kinds import ManagedService, ServiceOperation
from tests.bench.approval import seconds_to_running, writes_at_rest
from tests.bench.copies import multiply_mirror
from tests.bench.crowd import Crowd, project_of, stopped
from tests.bench.figures import Figure, seconds, settle, wait
from tests.bench.rebuild import rebuilding
from tests.bench.rush import rush
from tests.bench.visitor import sign_in
from tests.helpers.stack import Stack, open_folder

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
_SERVICES_A_REQUEST = 5
# A page takes milliseconds, so it is asked for this many times in each run.
_REPEATS = 10


@dataclass
class Scene:
    stack: Stack
    runs: int

    def __post_init__(self):
        self.crowd, self.began = Crowd(self.stack), time.monotonic()

    def say(self, doing):
        print(f"{time.monotonic() - self.began:4.0f} s  {doing}", file=sys.stderr)

    def grow_to(self, services):
        """Until the mirror has it all, and the worker has told everyone."""
        self.say(f"Filling to {services:,} services")
        with stopped(self.stack, "mirror", "worker"):
            self.crowd.add_requests(services // _SERVICES_A_REQUEST)
            self.crowd.add_services(services)
        self.say("Waiting for the stack to catch up")
        ask = self.stack.query
        wait(lambda: ask("SELECT count(*) FROM mirror_service")[0][0] > services, pause=1)
        unread = "SELECT 1 FROM notifications_bookmark, audit_event e WHERE e.id > event_id LIMIT 1"
        unsent = "SELECT 1 FROM notifications_delivery WHERE next_attempt_at IS NOT NULL LIMIT 1"
        wait(lambda: not (ask(unread) or ask(unsent)), pause=1)
        settle(patience=60)

    def pages(self, provider):
        self.say("Pages")
        settle()
        return provider.seconds_to_open(PAGES, self.runs * _REPEATS)

    def seconds_to_list(self, api):
        """One request for them all, until its last byte. Nothing is decoded."""
        path = f"/apis/{api.api_version}/{api.plural}"

        def read():
            with self.crowd.cluster._open_response("GET", path, None, {}, "", 120) as response:
                response.read()

        return median(seconds(read) for _ in range(min(self.runs, 3)))


def measure(runs, most):
    # A first backup would fall due five minutes in, when the stack is meant to be at rest.
    settings = {"CHANDLERY_FIRST_BACKUP": "off"}
    with open_folder() as folder, Stack(folder, settings=settings) as stack:
        yield from on_stack(Scene(stack.start("--demo"), runs), most)


def on_stack(scene, most):
    stack, runs, few = scene.stack, scene.runs, most // 10
    scene.say("Approvals, with 10 services")
    scene.crowd.add_services(10)
    approving_among_ten = seconds_to_running(stack, min(runs, 3))
    [provider] = sign_in(stack, {"provider": ""})

    scene.grow_to(few)
    at_few, (_, _, memory_at_few) = scene.pages(provider), rebuilding(stack, 1)
    scene.grow_to(most)
    at_most = scene.pages(provider)
    scene.say("Lists and polls")
    yield from _against_a_list(scene, at_most, most)
    yield from _growth(at_most, most, at_few, few, 1.5)
    yield from _polls(provider, runs)
    scene.say("50 people at once")
    yield from _rushes(stack)

    scene.say("At rest")
    heartbeats, others = writes_at_rest(stack)
    yield Figure(f"Writes at rest in a minute, beside {heartbeats} heartbeats", others, "", most=0)
    scene.say(f"Approvals, with {most:,} services")
    what, approving = f"Approve to Running among {most:,}", seconds_to_running(stack, min(runs, 3))
    yield Figure(what, approving * 1e3, "ms", approving_among_ten * 1e3, "among 10", 2)

    scene.say("Rebuilding the mirror")
    with stopped(stack, "mirror"):
        rebuilt, listed, memory = rebuilding(stack, min(runs, 3))
        yield Figure(f"Rebuilding the mirror at {most:,}", rebuilt, "s", listed, "a paged LIST", 2)
        yield Figure("Its peak memory", memory, "MiB", memory_at_few, f"at {few:,}", 1.2)
        multiply_mirror(stack, 10)
        yield from _growth(scene.pages(provider), most * 10, at_few, few, 3)
    scene.say("Done")


def _against_a_list(scene, pages, most):
    services = scene.seconds_to_list(ManagedService.API)
    for what, took in pages.items():
        against = "one LIST of the services"
        yield Figure(f"{what} at {most:,}", took * 1e3, "ms", services * 1e3, against, 0.01)
    requests, took = scene.seconds_to_list(ServiceOperation.API), pages["Inbox"]
    what = f"Inbox at {most // _SERVICES_A_REQUEST:,} waiting"
    yield Figure(what, took * 1e3, "ms", requests * 1e3, "one LIST of the requests")


def _growth(pages, rows, earlier, few, goal):
    for what, took in pages.items():
        before = earlier[what] * 1e3
        yield Figure(f"{what} at {rows:,}", took * 1e3, "ms", before, f"at {few:,}", goal)


def _polls(provider, runs):
    for what, path in POLLED.items():
        poll, page = provider.seconds_to_poll(path, runs * _REPEATS)
        yield Figure(f"An unchanged poll of {what}", poll * 1e3, "ms", page * 1e3, "its page", 0.2)
        poll, page = provider.seconds_to_poll(path, runs * 3, {"X-Live-Stamp": "outdated"})
        yield Figure(
            "  after a change that it does not show", poll * 1e3, "ms", page * 1e3, "its page"
        )


def _rushes(stack):
    developers = {f"developer{number}": project_of(number) for number in range(40)}
    visitors = sign_in(stack, developers | {f"staff{number}": "" for number in range(10)})
    for manner, pause in (("a request a second each", 1), ("with no pause", 0)):
        seen, who = rush(visitors, pause), f"{len(visitors)} people, {manner}:"
        yield Figure(f"{who} errors", len(seen.errors), "", most=0)
        yield Figure(
            f"{who} answers", (len(seen.pages) + len(seen.polls)) / seen.seconds, "a second"
        )
        for what, times in (("a page", seen.pages), ("a poll", seen.polls)):
            yield Figure(f"{who} {what}", median(times) * 1e3, "ms")
            yield Figure(f"{who} {what}, 95th percentile", quantiles(times, n=20)[-1] * 1e3, "ms")
