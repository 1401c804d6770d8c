"""What `chandlery up` starts on top of a cluster, in order, and how it waits for that."""

import time
from contextlib import suppress

import django
from django.core.management import call_command

from chandlery.adapters.home import Home
from chandlery.adapters.kube.cluster import Cluster
from chandlery.adapters.kube.errors import KubeError, NotFound
from chandlery.adapters.supervisor import Program
from chandlery.stack import application, control_plane, daemon, install
from chandlery.stack.progress import say

_ENGINE_WAIT_SECONDS = 60
_TOKEN_RENEWAL_SECONDS = 20 * 60


def start_programs(
    home: Home, stack: daemon.Daemon, given: Cluster | None, plane: str, web: Program
) -> Cluster:
    embedded = control_plane.ControlPlane(home, stack)
    # These need no cluster, so they load while it starts.
    stack.start(application.broker(home))
    django.setup()
    call_command("migrate", verbosity=0, interactive=False, skip_checks=True)
    stack.start(web, application.worker(home))
    if not given:
        embedded.start()
    admin = given or embedded.connect()
    watchers = (application.controller(home, plane), application.mirror())
    # Where their accounts exist from an earlier start, they load while the rest is renewed.
    with suppress(NotFound):
        install.write_identities(admin, home)
        stack.start(*watchers)
    say("Installing the kinds, roles and catalog…")
    install.install(admin)
    install.write_identities(admin, home)
    install.seed_catalog(admin, home, plane)
    stack.start(*watchers)
    if not given:
        install.grant_workloads(admin, home)
        embedded.start_controllers()
    install.await_admission(home)
    return admin


def welcome_lines(home: Home, url: str, *, demo: bool) -> list[str]:
    from chandlery.stack import welcome

    return welcome.demo_sign_ins(home, url) if demo else welcome.first_provider_link(url)


def await_serving(stack: daemon.Daemon, admin: Cluster, plane: str, url: str) -> list[str]:
    from chandlery.stack import readiness

    say("Waiting for the console, the controller and any services…")
    stack.wait_until(lambda: readiness.web_answers(url), "web")
    stack.wait_until(lambda: readiness.mirror_follows(stack.started_at), "mirror")
    stack.wait_until(readiness.worker_answers, "worker", "valkey")
    stack.wait_until(
        lambda: readiness.controller_works(admin, plane, stack.started_at), "controller"
    )
    # A broken service must not keep the console, where it can be looked into, from opening.
    deadline = time.monotonic() + _ENGINE_WAIT_SECONDS
    while (
        late := readiness.services_not_back(plane, stack.started_at)
    ) and time.monotonic() < deadline:
        time.sleep(0.2)
    return [f"Not ready yet: {', '.join(late)}"] if late else []


def keep_running(home: Home, stack: daemon.Daemon, admin: Cluster) -> None:
    while True:
        for _ in range(_TOKEN_RENEWAL_SECONDS):
            time.sleep(1)
            stack.check_alive()
        # Some clusters grant tokens for only an hour, whatever is asked for.
        with suppress(KubeError):
            install.write_identities(admin, home)
