"""The StatefulSet, and what its container shares with those of the jobs."""

from chandlery.contract.meta import Json, get_path
from chandlery.contract.names import INTERNAL_GROUP
from chandlery.controller.families.forgejo.blueprint import ADMIN_USERNAME
from chandlery.controller.families.forgejo.kubernetes import files
from chandlery.controller.families.shared.scripts import shell_command
from chandlery.controller.planes.kubernetes import objects, stateful
from chandlery.controller.planes.kubernetes.instance_spec import InstanceSpec

CONTAINER = "forgejo"
RUN_AS_USER = 1000
EXECUTABLE = "/usr/local/bin/forgejo"
_CONFIG_HASH_ANNOTATION = f"{INTERNAL_GROUP}/config"
# Forgejo gives open requests a minute.
_GRACE_PERIOD_SECONDS = 90


def image(instance: InstanceSpec) -> str:
    return instance.image("codeberg.org/forgejo/forgejo", "-rootless")


def should_stop(instance: InstanceSpec) -> bool:
    """Returns whether to stop. Tenants create their own tokens, so only a stop blocks them all."""
    return instance.configuration.hibernated or instance.tenants_blocked


def has_current_config(instance: InstanceSpec, pod: Json) -> bool:
    annotations = get_path(pod, "metadata.annotations") or {}
    return annotations.get(_CONFIG_HASH_ANNOTATION) == files.config_hash(instance)


def config_volume(instance: InstanceSpec) -> Json:
    return stateful.secret_volume("config", files.secret_name(instance))


def build_container(
    instance: InstanceSpec,
    name: str,
    scripts: list[str],
    variables: dict[str, str],
    mounts: dict[str, str],
    **fields: object,
) -> Json:
    shared = {
        "FORGEJO": EXECUTABLE,
        "DATA": files.DATA_DIR,
        "CONFIG": files.CONFIG_DIR,
        "HOME": f"{files.DATA_DIR}/git",
        "TMPDIR": files.TEMP_DIR,
    }
    return objects.build_container(
        name,
        image(instance),
        # The image's own init, which reaps what git leaves behind.
        ["dumb-init", "--", *shell_command(__package__, "common", *scripts)],
        shared | variables,
        {stateful.DATA_VOLUME: files.DATA_DIR, "config": files.CONFIG_DIR} | mounts,
        resources=instance.resources,
        **fields,
    )


def build_stateful_set(instance: InstanceSpec) -> Json:
    health = {"scheme": "HTTPS", "port": files.PORT, "path": "/api/healthz"}
    server = build_container(
        instance,
        CONTAINER,
        ["serve"],
        {"ADMIN": ADMIN_USERNAME, "MARK": files.config_hash(instance)},
        {"tls": files.TLS_DIR},
        ports=[{"name": "https", "containerPort": files.PORT}],
        readinessProbe={"httpGet": health, "periodSeconds": 5, "timeoutSeconds": 5},
    )
    return stateful.build_stateful_set(
        instance,
        [server],
        [config_volume(instance), stateful.secret_volume("tls", instance.tls_secret)],
        user=RUN_AS_USER,
        annotations={_CONFIG_HASH_ANNOTATION: files.config_hash(instance)},
        stopped=should_stop(instance),
        terminationGracePeriodSeconds=_GRACE_PERIOD_SECONDS,
    )
