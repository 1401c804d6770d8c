"""Starts the programs of `chandlery up` in order, and waits until they are ready."""

import time
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from io import StringIO
from itertools import count

import django
import urllib3
from django.core.management import CommandError, call_command

from chandlery.adapters.home import Home
from chandlery.adapters.kube.cluster import Cluster
from chandlery.adapters.kube.errors import KubeError, NotFoundError
from chandlery.adapters.polling import poll_until
from chandlery.adapters.supervisor import Program
from chandlery.contract.kinds import ServiceDataPlane
from chandlery.stack import application, control_plane, daemon, install, renewal
from chandlery.stack.https_proxy import HttpsProxy
from chandlery.stack.progress import print_progress
from chandlery.stack.recovery.recover import update_store_setting
from chandlery.stack.recovery.report import Reporter
from chandlery.stack.recovery.uploader import StateUploader

_ENGINE_TIMEOUT_SECONDS = 60
_TOKEN_RENEWAL_SECONDS = 20 * 60


def start_programs(
    home: Home, stack: daemon.SupervisorDaemon, external: Cluster | None, plane: str, web: Program
) -> Cluster:
    embedded = control_plane.ControlPlane(home, stack)
    # These need no cluster, so they load while it starts.
    stack.start(application.celery_broker_program(home))
    django.setup()
    call_command("migrate", verbosity=0, interactive=False, skip_checks=True)
    stack.start(web, application.worker_program(home))
    if not external:
        embedded.start()
    admin = external or embedded.connect()
    update_store_setting(home, admin, plane)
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
    if not external:
        install.seed_registry_grants(admin, home)
        embedded.start_controllers()
    install.wait_for_admission_policies(home)
    return admin


def welcome_lines(*, demo: bool) -> list[str]:
    """Returns the demo's sign-ins, or the link that creates the first provider if there is none."""
    output = StringIO()
    if demo:
        call_command("seed_demo", stdout=output)
        return output.getvalue().splitlines()
    try:
        call_command("setup_link", stdout=output)
    except CommandError:
        return []
    return ["Create the first provider with this one-time link:", f"  {output.getvalue().strip()}"]


def warn_of_demo_accounts() -> list[str]:
    """Returns a warning while demo accounts can sign in, also after a start without `--demo`."""
    from chandlery.core.accounts import demo  # Its models need `django.setup()`.

    if not (emails := demo.list_active_emails()):
        return []
    return [
        f"Warning: other machines can sign in with the demo's accounts: {', '.join(emails)}.",
        "  Before real use, deactivate them under People, and start without --demo.",
    ]


def wait_until_serving(
    stack: daemon.SupervisorDaemon, admin: Cluster, plane: str, url: str
) -> list[str]:
    """Waits for every process. Returns a line that names the services still not ready, if any."""

    def problems(part: str) -> list[str]:
        try:
            call_command("check_ready", part, plane, stack.started_at.isoformat())
        except CommandError as error:
            return [str(error)]
        return []

    print_progress("Waiting for the console, the controller and any services…")
    stack.wait_until(lambda: _is_web_ready(url), "web")
    stack.wait_until(lambda: not problems("mirror"), "mirror")
    stack.wait_until(lambda: not problems("worker"), "worker", "valkey")
    stack.wait_until(
        lambda: _has_heartbeat(admin, plane, stack.started_at) and not problems("catalog"),
        "controller",
    )
    # A broken service must not keep the console, where it can be looked into, from opening.
    all_ready = poll_until(lambda: not problems("services"), _ENGINE_TIMEOUT_SECONDS, 0.2)
    return [] if all_ready else problems("services")


def _is_web_ready(url: str) -> bool:
    with suppress(urllib3.exceptions.HTTPError):
        return bool(urllib3.request("GET", f"{url}/readyz", timeout=5, retries=False).status)
    return False


def _has_heartbeat(admin: Cluster, plane: str, since: datetime) -> bool:
    heartbeat = ServiceDataPlane.parse(
        admin.get(ServiceDataPlane.API, plane)
    ).status.last_observed_at
    return heartbeat is not None and heartbeat >= since


def run_until(
    done: Callable[[], object],
    home: Home,
    stack: daemon.SupervisorDaemon,
    external: Cluster | None,
    proxy: HttpsProxy | None,
) -> None:
    renewer = renewal.CertificateRenewer(home, proxy)
    reporter = Reporter(home)
    StateUploader(home).start()
    for second in count(1):
        if done():
            return
        time.sleep(1)
        stack.check_alive()
        with suppress(OSError):
            reporter.check()
        if second % renewal.INTERVAL_SECONDS == 0:
            renewer.check()
        if second % _TOKEN_RENEWAL_SECONDS == 0:
            # Some clusters grant tokens for only an hour, whatever is asked for.
            with suppress(KubeError, OSError):
                # A new connection, since the administrator's certificate may have been renewed.
                install.write_kubeconfigs(external or Cluster(home.kubeconfig("admin")), home)
