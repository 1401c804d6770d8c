"""`chandlery up`: brings everything up in order, waits, and takes it all down again."""

import os
import secrets
from dataclasses import dataclass
from pathlib import Path

from chandlery.adapters.etcd import Etcd
from chandlery.adapters.home import Home
from chandlery.adapters.https import HttpsSettings
from chandlery.adapters.kube.cluster import Cluster
from chandlery.adapters.kube.kubeconfig import embedded_public_api
from chandlery.adapters.package_data import IMPORT_ROOT
from chandlery.adapters.ports import LOOPBACK
from chandlery.adapters.tools import (
    ETCD,
    KUBERNETES,
    KUSTOMIZE,
    NGINX,
    ensure_installed,
    tools_folder,
)
from chandlery.contract.errors import ChandleryError
from chandlery.controller.families.postgresql.local import barman, passwd
from chandlery.controller.families.postgresql.local.layout import update_member_scripts
from chandlery.controller.families.postgresql.local.releases import DEFAULT_TOOLS
from chandlery.controller.planes.local import public_proxy
from chandlery.stack import (
    application,
    control_plane,
    lifecycle,
    metrics_address,
    preflight,
    public_access,
    renewal,
)
from chandlery.stack.https_proxy import PROGRAM_NAME, HttpsProxy
from chandlery.stack.progress import print_progress

_DEFAULT_PORT = 8000


@dataclass(frozen=True)
class UpOptions:
    demo: bool
    port: int | None
    host: str
    kubeconfig: Path | None
    public: public_access.PublicOptions


def run(options: UpOptions) -> None:
    lifecycle.run(lambda current: _run(current, options))


def _run(current: lifecycle.Run, options: UpOptions) -> None:
    home = current.home
    with home.locked_state() as state:
        port = options.port or state.get("console.port", _DEFAULT_PORT)
    preflight.check_ports(home, options.host, port, engines_run=current.adopts)
    metrics_address.parse(os.environ)
    https = public_access.check_settings(home, options.public, port)
    public_access.check_exposure(home, https, options.host, demo=options.demo)
    external = Cluster(options.kubeconfig) if options.kubeconfig else None
    plane = _plane_name(home, external)
    if https != HttpsSettings.load(home):
        https.save(home)
    local_url = f"http://{LOOPBACK if options.host == '0.0.0.0' else options.host}:{port}"  # noqa: S104
    _export_sign_in_defaults(options)
    url = _export_environment(home, local_url, https.url)
    proxy = HttpsProxy(home, https, local_url) if https.url else None
    ensure_installed(
        (
            *((ETCD,) if external else control_plane.TOOLS),
            KUSTOMIZE,
            *application.TOOLS,
            *((NGINX,) if proxy else ()),
            DEFAULT_TOOLS,  # So that the first service does not wait for a download.
            barman.TOOLS,
            *((passwd.NSS_WRAPPER,) if os.geteuid() == 0 else ()),
        )
    )

    print_progress("Starting the console…" if external else "Starting the console and its cluster…")
    home.starting_marker.touch()
    update_member_scripts(home)
    renewal.renew_before_start(home)
    if not home.public_host:
        public_proxy.forget_all(home)
    stack = current.open_supervisord()
    if not external:
        stack.start(Etcd(home, "etcd").program())
    if proxy:
        stack.start(proxy.program())
    from chandlery.stack import metrics, startup  # Large, so it loads while etcd starts.

    web = application.web_program(options.host, port)
    admin = startup.start_programs(home, stack, external, plane, web)
    lines = startup.welcome_lines(demo=options.demo)
    lines += startup.wait_until_serving(stack, admin, plane, local_url)
    if proxy:
        stack.wait_until(proxy.is_listening, PROGRAM_NAME)
    lines += _describe_public_access(home, proxy)
    lines += startup.warn_of_demo_accounts() if home.public_host else []
    with home.locked_state() as state:
        state["console.port"] = port
    home.starting_marker.unlink()
    if not external:
        lines.append(f"kubectl is at {KUBERNETES.program('kubectl')}")
    current.report_ready(url, [*lines, metrics.serve(home)])
    startup.run_until(current.is_asked_to_end, home, stack, external, proxy)


def _describe_public_access(home: Home, proxy: HttpsProxy | None) -> list[str]:
    lines = proxy.describe() if proxy else []
    if api := embedded_public_api(home):
        lines.append(f"The Kubernetes API is at {api.url}")
    return lines


def _plane_name(home: Home, external: Cluster | None) -> str:
    """Returns the home's data plane name. Refuses any cluster but the home's first, since its
    accounts and engines mean nothing in another."""
    cluster = "embedded"
    if external:
        from chandlery.stack import install

        install.check_version(external)
        cluster = install.cluster_id(external)
    if (first := home.get_or_create("cluster", lambda: cluster)) != cluster:
        belongs = (
            "its embedded cluster"
            if first == "embedded"
            else "the cluster given with --kubeconfig at first"
        )
        raise ChandleryError(
            f"{home.root} belongs to {belongs}. Use that, or another CHANDLERY_HOME."
        )
    return str(
        home.get_or_create(
            "plane", lambda: f"local-{secrets.token_hex(3)}" if external else "local"
        )
    )


def _export_sign_in_defaults(options: UpOptions) -> None:
    if options.demo:
        os.environ.setdefault("CHANDLERY_STAFF_SECOND_FACTOR", "off")
    if options.host != LOOPBACK and "CHANDLERY_URL" not in os.environ:
        # People connect directly, so X-Forwarded-For is whatever they care to send.
        os.environ.setdefault("CHANDLERY_PROXIES", "0")


def _export_environment(home: Home, local_url: str, https_url: str | None) -> str:
    """Sets the variables for this process and its children. Returns the console's URL."""
    os.environ.update(
        CHANDLERY_HOME=str(home.root),
        CHANDLERY_TOOLS=str(tools_folder()),
        CHANDLERY_KUBECONFIG=str(home.kubeconfig("console")),
        DJANGO_SETTINGS_MODULE="console.settings",
        PYTHONPATH=str(IMPORT_ROOT),
        # The Kubernetes client keeps certificates in temporary files, which /tmp would expire.
        TMPDIR=str(home.private_folder("tmp")),
    )
    if https_url:
        # The settings read the HTTPS address from the home, as they do for `chandlery manage`.
        os.environ["CHANDLERY_PLAIN_URL"] = local_url
        return (os.environ.get("CHANDLERY_URL") or https_url).rstrip("/")
    return os.environ.setdefault("CHANDLERY_URL", local_url).rstrip("/")
