"""The test environment: one stack, its users, and the services that clients write to."""

import random
import threading
import time
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from pathlib import Path

import psutil

from chandlery.adapters.files import make_folder
from chandlery.adapters.kube.builtin import SECRET, get_api_type, secret_values
from chandlery.adapters.kube.cluster import Cluster
from chandlery.adapters.kube.errors import AlreadyExistsError
from chandlery.contract.kinds import ManagedService, ServiceOperation
from tests.chaos import evidence, small_disks
from tests.chaos.checks import FINAL_PHASES
from tests.chaos.clients import Client
from tests.chaos.tiers import TIERS
from tests.chaos.waiting import UnsupportedFaultError, require, wait_for
from tests.helpers import manifests
from tests.helpers.stack import Stack, temporary_folder

PROJECT = "acme-shop"


@dataclass(eq=False)
class ServiceUnderTest:
    tier: str
    service: dict
    binding: dict
    folder: Path
    client: Client
    allowed_losses: int = 0
    """How many times, since the last check, the plan has allowed the last rows to be lost."""

    @property
    def name(self):
        return self.service["metadata"]["name"]

    @property
    def uid(self):
        return self.service["metadata"]["uid"]


class Environment:
    def __init__(self, stack):
        self.stack, self.random = stack, random.Random()  # noqa: S311
        self.sessions, self.subjects, self._shared = set(), [], {}
        self.kills, self.disk = 0, None
        self._closed = threading.Event()

    def start(self, *options):
        self.stack.launch("--demo", *options)
        process = self.stack.process
        wait_for("the stack", lambda: "Ctrl-C" in self.stack.output or process.poll() is not None)
        require(process.poll() is None, f"The stack did not start: {self.stack.output}")
        self.sessions.add(int((self.stack.home / "supervisor/supervisord.pid").read_text()))

    def open(self, *options):
        self.start(*options)
        given = dict(pairwise(options)).get("--kubeconfig")
        self.admin = Cluster(given or self.stack.home / "admin.kubeconfig")
        self.tenant, self.provider = (
            Cluster(Path(self.stack.accounts[who]["kubeconfig"])) for who in ("tenant", "provider")
        )
        self.services, self.operations, self.secrets = (
            evidence.History(self.admin, api, PROJECT, self._closed)
            for api in (ManagedService.API, ServiceOperation.API, SECRET)
        )

    def close(self):
        self._closed.set()
        for subject in self.subjects:
            subject.client.stop()

    def processes(self):
        return evidence.list_processes(self.stack, self.sessions)

    def pid_of(self, program):
        def running():
            state = self.stack.supervisor.state(program)
            return state and state.pid

        return wait_for(f"{program} to run", running)

    def kill(self, *pids):
        """Kills processes simultaneously, but never one that does not belong to this stack."""
        victims = [process for process in self.processes() if process.pid in pids]
        require(victims, f"None of {pids} is a process of the stack.")
        for end in (psutil.Process.suspend, psutil.Process.kill):
            for process in victims:
                with suppress(psutil.NoSuchProcess):
                    end(process)
        self.kills += 1

    def kill_program(self, program):
        self.kill(pid := self.pid_of(program))
        wait_for(f"{program} to return", lambda: self.pid_of(program) != pid)

    @contextmanager
    def stopped(self, program):
        supervisor = self.stack.supervisor
        supervisor.stop(program)
        wait_for(f"{program} to stop", lambda: supervisor.state(program).has_ended)
        yield
        supervisor._call("startProcess", program, False)

    def restart(self, program):
        with self.stopped(program):
            pass

    def list_related(self, subject, kind):
        items = self.admin.items(kind.API, PROJECT)
        return [item for item in items if item["spec"]["serviceUID"] == subject.uid]

    def login(self, binding):
        secret = self.tenant.find(SECRET, binding["metadata"]["name"], PROJECT)
        return secret and secret_values(secret)

    def find(self, manifest):
        return self.admin.find(get_api_type(manifest), manifest["metadata"]["name"], PROJECT)

    def status(self, manifest):
        return (self.find(manifest) or {}).get("status", {})

    def create(self, manifest):
        def create_or_get():
            with suppress(AlreadyExistsError):  # An outage swallowed the first answer.
                return self.tenant.create(manifest)
            return self.find(manifest)

        return wait_for(f"{manifest['metadata']['name']} to be stored", create_or_get)

    def patch(self, user, manifest, changes):
        name = manifest["metadata"]["name"]
        wait_for(
            f"a change to {name}",
            lambda: user.patch(get_api_type(manifest), name, PROJECT, changes),
        )

    def annotate(self, user, operation, annotation):
        self.patch(user, operation, {"metadata": {"annotations": {annotation: "true"}}})

    def await_phase(self, manifest, *phases):
        def probe():
            status = self.status(manifest)
            message = status.get("message") or manifests.condition({"status": status}, "Ready")
            require(status.get("phase") in phases, f"it is {status.get('phase')}: {message}")
            return status

        return wait_for(
            f"{manifest['metadata']['name']} to be {' or '.join(sorted(phases))}", probe
        )

    def await_recovery(self, subject):
        """Waits until the service is Ready.

        An interrupted backup leaves it degraded until the next one, so this takes that backup.
        """

        def probe():
            service = self.find(subject.service)
            message = manifests.condition(service, "Ready").get("message", "")
            if message.startswith("The last backup failed"):
                self.finish(self.request(subject, "Backup"))
            require(service["status"]["phase"] == "Ready", message)
            return True

        wait_for(f"{subject.name} to be Ready", probe)

    def request(self, subject, type_, **parameters):
        return self.create(manifests.operation(subject.service, type_, parameters=parameters))

    def finish(self, operation):
        """Approves the operation if necessary, and returns its final status."""
        if (
            self.await_phase(operation, "AwaitingApproval", *FINAL_PHASES)["phase"]
            not in FINAL_PHASES
        ):
            self.annotate(self.provider, operation, manifests.APPROVED)
        return self.await_phase(operation, *FINAL_PHASES)

    def succeed(self, operation):
        status, name = self.finish(operation), operation["metadata"]["name"]
        require(status["phase"] == "Succeeded", f"{name} {status['phase']}: {status['message']}")
        return status

    def run(self, subject, type_, **parameters):
        return self.succeed(self.request(subject, type_, **parameters))

    def shared_services(self, *tiers):
        """Returns one service of each tier, which scenarios share."""
        self._shared = {
            subject.tier: subject for subject in self._shared.values() if subject in self.subjects
        }
        stored = {tier: self._submit_service(tier) for tier in tiers if tier not in self._shared}
        self._shared |= {
            tier: self.start_writing(service, tier) for tier, service in stored.items()
        }
        return [self._shared[tier] for tier in tiers]

    def create_service(self, tier, name=None, **spec):
        return self.start_writing(self._submit_service(tier, name, **spec), tier)

    def _submit_service(self, tier, name=None, **spec):
        if missing := TIERS[tier].missing_programs:
            raise UnsupportedFaultError(f"This system has no {missing[0]}.")
        return self.create(TIERS[tier].manifest(name, **spec))

    def connect(self, service, tier):
        make_client = TIERS[tier].client
        binding = self.create(manifests.binding(service, make_client.engine.roles[0]))
        login = partial(self.login, binding)
        self.await_phase(service, "Ready")
        wait_for("the binding's Secret", login)
        [folder] = self.stack.files_of(service)
        client = wait_for("a client", lambda: make_client(login, folder))
        return ServiceUnderTest(tier, service, binding, folder, client)

    def start_writing(self, service, tier):
        subject = self.connect(service, tier)
        wait_for("the client's tables", subject.client.start)
        self.subjects.append(subject)
        self.await_writes(subject)
        return subject

    def await_writes(self, subject):
        now = time.monotonic()
        wait_for(f"{subject.name} to take a write", lambda: subject.client.wrote_since(now))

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

        wait_for(f"{manifest['metadata']['name']} to go", gone)


@contextmanager
def open_environment(*options, small=None):
    """Starts a stack. `small` is an `OnSmallDisk`, which names a folder to put on such a disk."""
    with temporary_folder() as folder, ExitStack() as mounts, Stack(folder) as stack:
        env = Environment(stack)
        if small:
            disk = small_disks.mounted(stack.home / small.folder, small.size_mib)
            env.disk = mounts.enter_context(disk)
            # The folder stands in for a mail server, which would not share the disk.
            (stack.home / "mail").symlink_to(make_folder(folder / "mail"))
        try:
            env.open(*options)
            yield env
        finally:
            env.close()
            stack.__exit__()
            if left := env.processes():
                env.kill(*(process.pid for process in left))
        require(not left, f"{len(left)} processes outlived the stack.")
