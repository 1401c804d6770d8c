"""Thousands of services and requests on a real API server, without an engine for each.

    crowd = Crowd(stack)    # A stack started with --demo.
    crowd.running           # One real Production service.
    crowd.add_services(10_000)
    crowd.add_requests(2_000)

Each call fills up to its number, so a home that was kept is not filled again.
"""

from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cached_property

from chandlery.adapters.kube.builtin import NAMESPACE
from chandlery.adapters.kube.cluster import Cluster
from chandlery.contract.kinds import ManagedService, ServiceDataPlane, ServiceOperation
from chandlery.contract.names import Label
from tests.bench.figures import wait
from tests.helpers import manifests

PLANS = ("postgresql-development", "postgresql-production", "postgresql-platform-ha")
PLACES = [(f"org{number // 5}", f"team{number % 5}") for number in range(50)]
WORDS = ("orders", "billing", "search", "stock", "reports", "sessions", "events")
_PART = "bench/part"
_REQUESTS_EACH = 10


def project_of(number):
    return "-".join(PLACES[number % len(PLACES)])


def name_of(number):
    return f"{WORDS[number % len(WORDS)]}-{number}"


@contextmanager
def stopped(stack, *programs):
    """They are started again afterwards, but not waited for."""
    supervisor = stack.supervisor
    running = [name for name in programs if not supervisor.state(name).has_ended]
    for name in running:
        supervisor.stop(name)
    wait(lambda: all(supervisor.state(name).has_ended for name in running), pause=0.1)
    try:
        yield
    finally:
        for name in running:
            supervisor._call("startProcess", name, False)


class Crowd:
    """The controller judges the first of each sort. The rest are given copies of that status,
    which takes a fraction of the time, while the console and the controller are stopped."""

    def __init__(self, stack):
        self.stack, self.cluster = stack, Cluster(stack.home / "admin.kubeconfig")

    @cached_property
    def running(self):
        """Made before the plane is paused. Its plan makes a `Scale` wait for approval."""
        ledger = self._judged(manifests.service("ledger", "postgresql-production"), "Ready")
        self.cluster.patch(ServiceDataPlane.API, "local", "", {"spec": {"lifecycle": "Paused"}})
        return ledger

    def add_services(self, total):
        """They wait unplaced, because the plane is paused."""
        assert self.running
        self._add_projects()
        wanted = [
            manifests.service(name_of(n), PLANS[n % len(PLANS)], project_of(n))
            for n in range(total)
        ]
        status = self._judged(_marked(wanted[0], "waiting"), "Pending")["status"]
        self._fill(ManagedService.API, "waiting", wanted, status)

    def add_requests(self, total):
        """Only a running service's requests reach the inbox. So these are for stand-ins, one for
        every ten, which say that they run on another plane and which no controller here touches."""
        self._add_projects()
        hosts = [
            manifests.service(f"remote-{n}", "postgresql-production", project_of(n))
            for n in range(-(-total // _REQUESTS_EACH))
        ]
        # Nothing observes them, and so they are Unknown from the start, not from some minute on.
        unobserved = {"dataPlane": "elsewhere", "lastObservedAt": "2020-01-01T00:00:00Z"}
        elsewhere = self.running["status"] | unobserved
        self._fill(ManagedService.API, "remote", hosts, elsewhere)
        stored = self.cluster.items(ManagedService.API, selector=f"{_PART}=remote")
        by_name = {each["metadata"]["name"]: each for each in stored}
        wanted = [_request(by_name[f"remote-{n // _REQUESTS_EACH}"], n) for n in range(total)]
        first = self._judged(_request(self.running, "first"), "AwaitingApproval")
        self._fill(ServiceOperation.API, "request", wanted, first["status"])

    def _add_projects(self):
        if len(self.cluster.items(NAMESPACE, selector=f"{Label.PROJECT}=true")) > len(PLACES):
            return
        program = (
            "from chandlery.core.accounts.commands.guard import command_line_origin\n"
            "from chandlery.core.accounts.commands.projects import get_or_create_project\n"
            "from chandlery.core.accounts.models import User\n"
            "from console.notifications.models import Choice\n"
            f"for place in {PLACES}:\n"
            "    get_or_create_project(command_line_origin(), '/'.join(place))\n"
            # Or else each provider would be mailed about each of the requests.
            "for user in User.objects.filter(staff_role='provider'):\n"
            "    Choice.objects.get_or_create(user=user, topic='waiting', bell=True, mail=False)"
        )
        done = self.stack.run("manage", "shell", "-v0", "-c", program)
        assert done.returncode == 0, done.stderr

    def _judged(self, manifest, phase):
        api = ManagedService.API if "planRef" in manifest["spec"] else ServiceOperation.API
        place = api, manifest["metadata"]["name"], manifest["metadata"]["namespace"]
        if not self.cluster.find(*place):
            self.cluster.create(manifest)
        wait(lambda: self.cluster.get(*place).get("status", {}).get("phase") == phase, 600, 0.2)
        return self.cluster.get(*place)

    def _fill(self, api, part, wanted, status):
        there = {
            each["metadata"]["name"] for each in self.cluster.items(api, selector=f"{_PART}={part}")
        }
        missing = [_marked(each, part) for each in wanted if each["metadata"]["name"] not in there]
        if not missing:
            return

        def add(manifest):
            self.cluster.replace_status(self.cluster.create(manifest) | {"status": status})

        with stopped(self.stack, "controller", "mirror", "worker"), ThreadPoolExecutor(6) as pool:
            list(pool.map(add, missing))


def _marked(manifest, part):
    return manifest | {"metadata": manifest["metadata"] | {"labels": {_PART: part}}}


def _request(service, number):
    """For five members: the approval's own benchmark moves between three and four."""
    name = f"scale-{number}"
    manifest = manifests.scale(service, 5, {manifests.REQUESTED_BY: "admin"}, idempotencyKey=name)
    return manifest | {"metadata": manifest["metadata"] | {"name": name}}
