"""One stack, the people who use it, and the services to which clients write."""

import random
import threading
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import psutil

from chandlery.adapters.kube.builtin import SECRET, get_api_type, secret_values
from chandlery.adapters.kube.cluster import Cluster
from chandlery.adapters.kube.errors import AlreadyExistsError
from chandlery.contract.kinds import ManagedService, ServiceOperation
from tests.chaos import evidence
from tests.chaos.checks import FINAL
from tests.chaos.clients import Client
from tests.chaos.patience import Impossible, require, until
from tests.chaos.tiers import TIERS
from tests.helpers import manifests
from tests.helpers.stack import Stack, open_folder

PROJECT = "acme-shop"


@dataclass(eq=False)
class Subject:
    tier: str
    service: dict
    binding: dict
    folder: Path
    client: Client
    excuses: int = 0
    """How often, since it was last judged, the plan has allowed its last rows to be lost."""

    @property
    def name(self):
        return self.service["metadata"]["name"]

    @property
    def uid(self):
        return self.service["metadata"]["uid"]


class World:
    def __init__(self, stack):
        self.stack, self.random = stack, random.Random()  # noqa: S311
        self.sessions, self.subjects, self._standing = set(), [], {}
        self.kills = 0
        self._closed = threading.Event()

    def start(self):
        self.stack.launch("--demo")
        process = self.stack.process
        until("the stack", lambda: "Ctrl-C" in self.stack.output or process.poll() is not None)
        require(process.poll() is None, f"The stack did not start: {self.stack.output}")
        self.sessions.add(int((self.stack.home / "supervisor/supervisord.pid").read_text()))

    def open(self):
        self.start()
        self.admin = Cluster(self.stack.home / "admin.kubeconfig")
        self.tenant, self.provider = (
            Cluster(Path(self.stack.accounts[who]["kubeconfig"])) for who in ("tenant", "provider")
        )
        self.services, self.operations, self.secrets = (
            evidence.History(self.admin, api, PROJECT, self._closed)
            for api in (ManagedService.API, ServiceOperation.API, SECRET)
        )

    def close(self):
        self._closed.set()
        for each in self.subjects:
            each.client.stop()

    def processes(self):
        return evidence.processes_of(self.stack, self.sessions)

    def pid_of(self, program):
        def running():
            state = self.stack.supervisor.state(program)
            return state and state.pid

        return until(f"{program} to run", running)

    def kill(self, *pids):
        """All at one moment, and never a process that is not this stack's."""
        doomed = [each for each in self.processes() if each.pid in pids]
        require(doomed, f"None of {pids} is a process of the stack.")
        for end in (psutil.Process.suspend, psutil.Process.kill):
            for process in doomed:
                with suppress(psutil.NoSuchProcess):
                    end(process)
        self.kills += 1

    def kill_program(self, program):
        self.kill(pid := self.pid_of(program))
        until(f"{program} to return", lambda: self.pid_of(program) != pid)

    @contextmanager
    def without(self, program):
        supervisor = self.stack.supervisor
        supervisor.stop(program)
        until(f"{program} to stop", lambda: supervisor.state(program).has_ended)
        yield
        supervisor._call("startProcess", program, False)

    def restart(self, program):
        with self.without(program):
            pass

    def of(self, subject, kind):
        found = self.admin.items(kind.API, PROJECT)
        return [each for each in found if each["spec"]["serviceUID"] == subject.uid]

    def login(self, binding):
        secret = self.tenant.find(SECRET, binding["metadata"]["name"], PROJECT)
        return secret and secret_values(secret)

    def find(self, manifest):
        return self.admin.find(get_api_type(manifest), manifest["metadata"]["name"], PROJECT)

    def status(self, manifest):
        return (self.find(manifest) or {}).get("status", {})

    def create(self, manifest):
        def made():
            with suppress(AlreadyExistsError):  # An outage swallowed the first answer.
                return self.tenant.create(manifest)
            return self.find(manifest)

        return until(f"{manifest['metadata']['name']} to be stored", made)

    def patch(self, who, manifest, changes):
        name = manifest["metadata"]["name"]
        until(
            f"a change to {name}", lambda: who.patch(get_api_type(manifest), name, PROJECT, changes)
        )

    def mark(self, who, operation, annotation):
        self.patch(who, operation, {"metadata": {"annotations": {annotation: "true"}}})

    def reaches(self, manifest, *phases):
        def look():
            status = self.status(manifest)
            told = status.get("message") or manifests.condition({"status": status}, "Ready")
            require(status.get("phase") in phases, f"it is {status.get('phase')}: {told}")
            return status

        return until(f"{manifest['metadata']['name']} to be {' or '.join(sorted(phases))}", look)

    def recovers(self, subject):
        """A backup that a fault has cut short leaves a service degraded until the next."""

        def look():
            service = self.find(subject.service)
            told = manifests.condition(service, "Ready").get("message", "")
            if told.startswith("The last backup failed"):
                self.finish(self.request(subject, "Backup"))
            require(service["status"]["phase"] == "Ready", told)
            return True

        until(f"{subject.name} to be Ready", look)

    def request(self, subject, type_, **parameters):
        return self.create(manifests.operation(subject.service, type_, parameters=parameters))

    def finish(self, operation):
        """Approves it where that is needed, and returns its final status."""
        if self.reaches(operation, "AwaitingApproval", *FINAL)["phase"] not in FINAL:
            self.mark(self.provider, operation, manifests.APPROVED)
        return self.reaches(operation, *FINAL)

    def succeed(self, operation):
        status, name = self.finish(operation), operation["metadata"]["name"]
        require(status["phase"] == "Succeeded", f"{name} {status['phase']}: {status['message']}")
        return status

    def run(self, subject, type_, **parameters):
        return self.succeed(self.request(subject, type_, **parameters))

    def standing(self, *tiers):
        """One service of each tier, which scenarios share."""
        self._standing = {
            each.tier: each for each in self._standing.values() if each in self.subjects
        }
        stored = {tier: self._order(tier) for tier in tiers if tier not in self._standing}
        self._standing |= {tier: self.write_to(each, tier) for tier, each in stored.items()}
        return [self._standing[tier] for tier in tiers]

    def new(self, tier, name=None, **spec):
        return self.write_to(self._order(tier, name, **spec), tier)

    def _order(self, tier, name=None, **spec):
        if missing := TIERS[tier].missing_programs:
            raise Impossible(f"This system has no {missing[0]}.")
        return self.create(TIERS[tier].manifest(name, **spec))

    def connect(self, service, tier):
        make_client = TIERS[tier].client
        binding = self.create(manifests.binding(service, make_client.engine.roles[0]))
        login = partial(self.login, binding)
        self.reaches(service, "Ready")
        until("the binding's Secret", login)
        [folder] = self.stack.files_of(service)
        client = until("a client", lambda: make_client(login, folder))
        return Subject(tier, service, binding, folder, client)

    def write_to(self, service, tier):
        subject = self.connect(service, tier)
        until("the client's tables", subject.client.start)
        self.subjects.append(subject)
        self.await_writes(subject)
        return subject

    def await_writes(self, subject):
        now = time.monotonic()
        until(f"{subject.name} to take a write", lambda: subject.client.wrote_since(now))

    def delete(self, service, policy="Delete"):
        name = service["metadata"]["name"]
        confirmed = {"annotations": {manifests.CONFIRM_DELETE: name}}
        self.patch(
            self.tenant, service, {"metadata": confirmed, "spec": {"deletionPolicy": policy}}
        )
        self.tenant.delete(get_api_type(service), name, PROJECT)

    def destroy(self, service):
        self.delete(service)
        self.await_gone(service)

    def await_gone(self, manifest):
        def gone():
            left = self.find(manifest)
            require(left is None, str(manifests.condition(left or {}, "Ready").get("message")))
            return True

        until(f"{manifest['metadata']['name']} to go", gone)


@contextmanager
def new_world():
    with open_folder() as folder, Stack(folder) as stack:
        world = World(stack)
        try:
            world.open()
            yield world
        finally:
            world.close()
            stack.__exit__()
            if left := world.processes():
                world.kill(*(each.pid for each in left))
        require(not left, f"{len(left)} processes outlived the stack.")
