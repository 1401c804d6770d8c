"""The StatefulSet, and what its container shares with those of the jobs."""

from chandlery.contract.meta import Json, value_at
from chandlery.contract.names import OWN_GROUP
from chandlery.controller.families.forgejo.blueprint import ADMIN_USERNAME
from chandlery.controller.families.forgejo.kubernetes import files
from chandlery.controller.planes.kubernetes import objects, stateful
from chandlery.controller.planes.kubernetes.site import Site

CONTAINER = "forgejo"
USER = 1000
PROGRAM = "/usr/local/bin/forgejo"
_MARK = f"{OWN_GROUP}/config"
# Forgejo gives open requests a minute.
_GRACE_SECONDS = 90


def image(site: Site) -> str:
    return site.image("codeberg.org/forgejo/forgejo", "-rootless")


def stopped(site: Site) -> bool:
    """Tenants make their own accounts and tokens, so only a stop shuts them all out."""
    return site.configuration.hibernated or site.tenants_blocked


def is_current(site: Site, pod: Json) -> bool:
    return bool((value_at(pod, "metadata.annotations") or {}).get(_MARK) == files.mark(site))


def config_volume(site: Site) -> Json:
    return stateful.secret_volume("config", files.secret_name(site))


def container(
    site: Site,
    name: str,
    scripts: list[str],
    variables: dict[str, str],
    mounts: dict[str, str],
    **more: object,
) -> Json:
    shared = {
        "FORGEJO": PROGRAM,
        "DATA": files.DATA,
        "CONFIG": files.CONFIG,
        "HOME": f"{files.DATA}/git",
        "TMPDIR": files.TEMPORARY,
    }
    return objects.container(
        name,
        image(site),
        # The image's own init, which reaps what git leaves behind.
        ["dumb-init", "--", *stateful.shell(__package__, "common", *scripts)],
        shared | variables,
        {stateful.DATA: files.DATA, "config": files.CONFIG} | mounts,
        resources=site.resources,
        **more,
    )


def stateful_set(site: Site) -> Json:
    health = {"scheme": "HTTPS", "port": files.PORT, "path": "/api/healthz"}
    server = container(
        site,
        CONTAINER,
        ["serve"],
        {"ADMIN": ADMIN_USERNAME, "MARK": files.mark(site)},
        {"tls": files.TLS},
        ports=[{"name": "https", "containerPort": files.PORT}],
        readinessProbe={"httpGet": health, "periodSeconds": 5, "timeoutSeconds": 5},
    )
    return stateful.stateful_set(
        site,
        [server],
        [config_volume(site), stateful.secret_volume("tls", site.tls_secret)],
        user=USER,
        annotations={_MARK: files.mark(site)},
        stopped=stopped(site),
        terminationGracePeriodSeconds=_GRACE_SECONDS,
    )
