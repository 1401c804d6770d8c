"""Thousands of services and requests on a real API server, without an engine for each.

    fleet = Fleet(stack)    # A stack started with --demo.
    fleet.running           # One real Production service.
    fleet.add_services(10_000)
    fleet.add_requests(2_000)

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
PROJECTS = [(f"org{number // 5}", f"team{number % 5}") for number in range(50)]
WORDS = ("orders", "billing", "search", "stock", "reports", "sessions", "events")
_PART = "bench/part"
_REQUESTS_PER_SERVICE = 10


def project_of(number):
    return "-".join(PROJECTS[number % len(PROJECTS)])


def name_of(number):
    return f"{WORDS[number % len(WORDS)]}-{number}"


@contextmanager
def stopped(stack, *programs):
    """Stops programs for the block. Restarts them afterwards, without waiting for them."""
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


class Fleet:
    """Creates objects in bulk. The controller reconciles only the first of each sort.

    The rest get copies of its status, which is much faster, while the console and the controller
    are stopped.
    """

    def __init__(self, stack):
        self.stack, self.cluster = stack, Cluster(stack.home / "admin.kubeconfig")

    @cached_property
    def running(self):
        """Creates the real service, then pauses the plane. A `Scale` of it needs approval."""
        ledger = self._create_and_await(
            manifests.service("ledger", "postgresql-production"), "Ready"
        )
        self.cluster.patch(ServiceDataPlane.API, "local", "", {"spec": {"lifecycle": "Paused"}})
        return ledger

    def add_services(self, total):
        """Adds services, which stay unplaced because the plane is paused."""
        assert self.running
        self._add_projects()
        wanted = [
            manifests.service(name_of(n), PLANS[n % len(PLANS)], project_of(n))
            for n in range(total)
        ]
        status = self._create_and_await(_with_label(wanted[0], "waiting"), "Pending")["status"]
        self._fill(ManagedService.API, "waiting", wanted, status)

    def add_requests(self, total):
        """Adds requests that await approval.

        Only a running service's requests reach the inbox. So every ten get a fake service, which
        claims to run on another plane and which no controller here touches.
        """
        self._add_projects()
        hosts = [
            manifests.service(f"remote-{n}", "postgresql-production", project_of(n))
            for n in range(-(-total // _REQUESTS_PER_SERVICE))
        ]
        # Nothing observes them, and so they are Unknown from the start, not from some minute on.
        unobserved = {"dataPlane": "elsewhere", "lastObservedAt": "2020-01-01T00:00:00Z"}
        elsewhere = self.running["status"] | unobserved
        self._fill(ManagedService.API, "remote", hosts, elsewhere)
        stored = self.cluster.items(ManagedService.API, selector=f"{_PART}=remote")
        by_name = {service["metadata"]["name"]: service for service in stored}
        wanted = [
            _request(by_name[f"remote-{n // _REQUESTS_PER_SERVICE}"], n) for n in range(total)
        ]
        first = self._create_and_await(_request(self.running, "first"), "AwaitingApproval")
        self._fill(ServiceOperation.API, "request", wanted, first["status"])

    def _add_projects(self):
        if len(self.cluster.items(NAMESPACE, selector=f"{Label.PROJECT}=true")) > len(PROJECTS):
            return
        program = (
            "from chandlery.core.accounts.commands.guard import command_line_origin\n"
            "from chandlery.core.accounts.commands.projects import get_or_create_project\n"
            "from chandlery.core.accounts.models import User\n"
            "from console.notifications.models import Choice\n"
            f"for place in {PROJECTS}:\n"
            "    get_or_create_project(command_line_origin(), '/'.join(place))\n"
            # Or else each provider would be mailed about each of the requests.
            "for user in User.objects.filter(staff_role='provider'):\n"
            "    Choice.objects.get_or_create(user=user, topic='waiting', bell=True, mail=False)"
        )
        result = self.stack.run("manage", "shell", "-v0", "-c", program)
        assert result.returncode == 0, result.stderr

    def _create_and_await(self, manifest, phase):
        api = ManagedService.API if "planRef" in manifest["spec"] else ServiceOperation.API
        key = api, manifest["metadata"]["name"], manifest["metadata"]["namespace"]
        if not self.cluster.find(*key):
            self.cluster.create(manifest)
        wait(lambda: self.cluster.get(*key).get("status", {}).get("phase") == phase, 600, 0.2)
        return self.cluster.get(*key)

    def _fill(self, api, part, wanted, status):
        existing = {
            item["metadata"]["name"] for item in self.cluster.items(api, selector=f"{_PART}={part}")
        }
        missing = [
            _with_label(item, part) for item in wanted if item["metadata"]["name"] not in existing
        ]
        if not missing:
            return

        def add(manifest):
            self.cluster.replace_status(self.cluster.create(manifest) | {"status": status})

        with stopped(self.stack, "controller", "mirror", "worker"), ThreadPoolExecutor(6) as pool:
            list(pool.map(add, missing))


def _with_label(manifest, part):
    return manifest | {"metadata": manifest["metadata"] | {"labels": {_PART: part}}}


def _request(service, number):
    """Builds a `Scale` to five members, since the approval benchmark uses three and four."""
    name = f"scale-{number}"
    manifest = manifests.scale(service, 5, {manifests.REQUESTED_BY: "admin"}, idempotencyKey=name)
    return manifest | {"metadata": manifest["metadata"] | {"name": name}}
