"""What `chandlery up` starts on top of a cluster, in order, and how it waits for that."""

import time
from contextlib import suppress

import django
from django.core.management import call_command

from chandlery.adapters.home import Home
from chandlery.adapters.kube.cluster import Cluster
from chandlery.adapters.kube.errors import KubeError, NotFoundError
from chandlery.adapters.supervisor import Program
from chandlery.stack import application, control_plane, daemon, install
from chandlery.stack.progress import print_progress

_ENGINE_TIMEOUT_SECONDS = 60
_TOKEN_RENEWAL_SECONDS = 20 * 60


def start_programs(
    home: Home, stack: daemon.SupervisorDaemon, given: Cluster | None, plane: str, web: Program
) -> Cluster:
    embedded = control_plane.ControlPlane(home, stack)
    # These need no cluster, so they load while it starts.
    stack.start(application.celery_broker_program(home))
    django.setup()
    call_command("migrate", verbosity=0, interactive=False, skip_checks=True)
    stack.start(web, application.worker_program(home))
    if not given:
        embedded.start()
    admin = given or embedded.connect()
    watchers = (application.controller_program(home, plane), application.mirror_program())
    # Where their accounts exist from an earlier start, they load while the rest is renewed.
    with suppress(NotFoundError):
        install.write_kubeconfigs(admin, home)
        stack.start(*watchers)
    print_progress("Installing the kinds, roles and catalog…")
    install.apply_manifests(admin)
    install.write_kubeconfigs(admin, home)
    install.seed_catalog(admin, home, plane)
    stack.start(*watchers)
    if not given:
        install.seed_registry_grants(admin, home)
        embedded.start_controllers()
    install.wait_for_admission_policies(home)
    return admin


def welcome_lines(home: Home, url: str, *, demo: bool) -> list[str]:
    from chandlery.stack import welcome

    return welcome.seed_demo_accounts(home, url) if demo else welcome.create_setup_link(url)


def wait_until_serving(
    stack: daemon.SupervisorDaemon, admin: Cluster, plane: str, url: str
) -> list[str]:
    from chandlery.stack import readiness

    print_progress("Waiting for the console, the controller and any services…")
    stack.wait_until(lambda: readiness.is_web_ready(url), "web")
    stack.wait_until(lambda: readiness.is_mirror_synced(stack.started_at), "mirror")
    stack.wait_until(readiness.is_worker_ready, "worker", "valkey")
    stack.wait_until(
        lambda: readiness.is_controller_ready(admin, plane, stack.started_at), "controller"
    )
    # A broken service must not keep the console, where it can be looked into, from opening.
    deadline = time.monotonic() + _ENGINE_TIMEOUT_SECONDS
    while (
        late := readiness.list_unready_services(plane, stack.started_at)
    ) and time.monotonic() < deadline:
        time.sleep(0.2)
    return [f"Not ready yet: {', '.join(late)}"] if late else []


def run_forever(home: Home, stack: daemon.SupervisorDaemon, admin: Cluster) -> None:
    while True:
        for _ in range(_TOKEN_RENEWAL_SECONDS):
            time.sleep(1)
            stack.check_alive()
        # Some clusters grant tokens for only an hour, whatever is asked for.
        with suppress(KubeError):
            install.write_kubeconfigs(admin, home)
