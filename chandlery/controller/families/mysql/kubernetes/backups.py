"""Builds the Jobs that back a server's files up, and that restore them into a first volume.

The operator finds that volume in place, and the other members clone the first.
"""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import pymysql

from chandlery.adapters.kube.builtin import VOLUME_CLAIM
from chandlery.contract.meta import Json
from chandlery.contract.names import digest
from chandlery.controller.families.mysql import restore
from chandlery.controller.families.mysql.blueprint import OWNER_USERNAME
from chandlery.controller.families.mysql.kubernetes import jobs
from chandlery.controller.families.mysql.scripts import read_script
from chandlery.controller.planes.credentials import get_password
from chandlery.controller.planes.kubernetes import objects, stateful
from chandlery.controller.planes.kubernetes.backup_locations import BACKUP_ENCRYPTION_KEY
from chandlery.controller.planes.kubernetes.instance_spec import (
    BucketFolder,
    InstanceSpec,
    RestoreOrigin,
)
from chandlery.controller.planes.logins import ADMIN_LOGIN

PYTHON_IMAGE = "python:3.13-slim"
# mariadb-backup takes some paths from the server, so the volume is where the server has it.
DATA_DIR = "/var/lib/mysql"
_SCRATCH_DIR, _CODE_DIR = "/scratch", "/code"
_GRACE_PERIOD_SECONDS = 600


@dataclass(frozen=True)
class MemberVolume:
    """A member's volume, as its operator names and mounts it."""

    claim_name: str
    labels: Mapping[str, str]
    run_as_user: int
    sub_path: str = ""

    @property
    def pod_volume(self) -> Json:
        return {"name": "data", "persistentVolumeClaim": {"claimName": self.claim_name}}


@dataclass(frozen=True)
class MySqlBackupTools:
    """The parts of the backup and restore Jobs that differ between MySQL and MariaDB."""

    server_program: str
    shell_functions: Mapping[str, str]
    """The bodies of the shell functions `copy`, `pack`, `unpack`, `initialise` and `adapt`."""
    option_file: str
    """The option file of the temporary server that the restore Job runs."""
    final_statements: Sequence[str]
    """SQL that leaves the server as the operator expects one that its image has initialised."""


def backup_job_name(instance: InstanceSpec, backup: str) -> str:
    return f"{instance.name}-dump-{digest(backup)}"


def build_network_backup_job(
    instance: InstanceSpec, client: jobs.MySqlJobClient, tools: MySqlBackupTools, backup: str
) -> Json:
    """Builds a Job that clones the server into a temporary volume as large as a member's."""
    volume = objects.ephemeral_volume(instance, "data")
    environment = _backup_environment(instance) | {"DATA": f"{DATA_DIR}/clone"}
    step = _build_container(instance, client, tools, "dump", environment)
    return _build_backup_job(instance, backup, step, volume, jobs.RUN_AS_USER)


def build_volume_backup_job(
    instance: InstanceSpec,
    client: jobs.MySqlJobClient,
    tools: MySqlBackupTools,
    backup: str,
    member: int,
    volume: MemberVolume,
) -> Json:
    """Builds a Job that backs up a member's volume, on the only node that can mount it."""
    environment = _backup_environment(instance) | {"MEMBER": client.member_hosts[member]}
    step = _build_container(instance, client, tools, "dump", environment, volume.sub_path)
    pod = {"statefulset.kubernetes.io/pod-name": f"{instance.name}-{member}"}
    affinity = objects.same_node_affinity(pod)
    return _build_backup_job(
        instance, backup, step, volume.pod_volume, volume.run_as_user, affinity=affinity
    )


def build_restore_manifests(
    instance: InstanceSpec,
    client: jobs.MySqlJobClient,
    tools: MySqlBackupTools,
    origin: RestoreOrigin,
    volume: MemberVolume,
) -> list[Json]:
    name, root = stateful.restore_job_name(instance), f"{jobs.ROOT_USERNAME}@localhost"
    files = _read_python_sources() | {
        "password": get_password(instance.engine, ADMIN_LOGIN),
        "server.cnf": tools.option_file,
        "first.sql": f"CREATE USER IF NOT EXISTS {root};\n"
        f"ALTER USER {root} IDENTIFIED BY '{get_password(instance.engine, ADMIN_LOGIN)}';\n"
        f"GRANT ALL ON *.* TO {root} WITH GRANT OPTION;\n",
        "last.json": json.dumps(list(tools.final_statements)),
    }
    keys = {path: path.replace("/", ".") for path in files}
    items = [{"key": key, "path": path} for path, key in keys.items()]
    root_password: dict[str, str | Json] = {"MYSQL_PWD": objects.secret_key_ref(name, "password")}
    common: dict[str, str | Json] = {"CODE": _CODE_DIR, "OWNER": OWNER_USERNAME}

    def step(name: str, environment: Mapping[str, str | Json]) -> Json:
        variables = common | dict(environment)
        return _build_container(instance, client, tools, name, variables, volume.sub_path)

    python = {"image": PYTHON_IMAGE, "command": ["python3", "-S", "-m", restore.__name__]}
    steps = [
        objects.download_container(origin.store, origin.folder),
        step("prepare", _backup_key_environment(origin.store)),
        # A sidecar: the kubelet stops it when the last step has ended.
        step("server", {}) | {"restartPolicy": "Always"},
        step("load_logical", root_password),
        step("server", root_password | {"PYTHONPATH": _CODE_DIR}) | python | {"name": "take-over"},
    ]
    for container in steps[1:]:
        container["volumeMounts"].append({"name": "code", "mountPath": _CODE_DIR})
    code = {"name": "code", "secret": {"secretName": name, "items": items}}
    labels, claim = {"labels": dict(volume.labels)}, objects.volume_claim_spec(instance)
    return [
        instance.build_manifest(VOLUME_CLAIM, volume.claim_name, labels, spec=claim),
        objects.build_secret(instance, name, {keys[path]: text for path, text in files.items()}),
        objects.build_job(
            instance,
            name,
            steps,
            user=volume.run_as_user,
            volumes=[*_job_volumes(instance, volume.pod_volume), code],
            large_work_volume=True,
            terminationGracePeriodSeconds=_GRACE_PERIOD_SECONDS,
        ),
    ]


def _backup_environment(instance: InstanceSpec) -> dict[str, str | Json]:
    assert instance.store is not None
    return jobs.root_environment(instance) | _backup_key_environment(instance.store)


def _backup_key_environment(store: BucketFolder) -> dict[str, str | Json]:
    # A service that was deleted under an earlier release has no key, and only logical backups.
    key = {"name": store.secret, "key": BACKUP_ENCRYPTION_KEY, "optional": True}
    return {"BACKUP_KEY": {"secretKeyRef": key}}


def _build_backup_job(
    instance: InstanceSpec, backup: str, step: Json, data: Json, user: int, **pod: Json
) -> Json:
    assert instance.store is not None
    steps = [step, objects.upload_container(instance.store, instance.store.backup_folder(backup))]
    name, volumes = backup_job_name(instance, backup), _job_volumes(instance, data)
    return objects.build_job(
        instance, name, steps, user=user, volumes=volumes, large_work_volume=True, **pod
    )


def _job_volumes(instance: InstanceSpec, data: Json) -> list[Json]:
    # Downloads go to `objects.WORK_DIR`, so the Job's own files need another volume.
    return [jobs.ca_volume(instance), data, {"name": "scratch", "emptyDir": {}}]


def _build_container(
    instance: InstanceSpec,
    client: jobs.MySqlJobClient,
    tools: MySqlBackupTools,
    name: str,
    environment: Mapping[str, str | Json],
    folder: str = "",
) -> Json:
    functions = "".join(f"{key}() {{\n{body}}}\n" for key, body in tools.shell_functions.items())
    text = read_script("encryption.sh") + functions + read_script(f"{name}.sh")
    variables = {
        "SERVER": tools.server_program,
        "DATA": DATA_DIR,
        "SCRATCH": _SCRATCH_DIR,
        **environment,
    }
    container = jobs.build_container(
        instance, client, name.replace("_", "-"), text, variables, {"scratch": _SCRATCH_DIR}
    )
    container["volumeMounts"].append({"name": "data", "mountPath": DATA_DIR, "subPath": folder})
    limits = {"limits": {"memory": instance.configuration.memory}}
    return container | {"resources": objects.SMALL_RESOURCES | limits}


@cache
def _read_python_sources() -> dict[str, str]:
    """Returns the sources of `restore` and of PyMySQL by path, for the plain Python image."""
    sources = {}
    for package in (restore, pymysql):
        folder = Path(package.__path__[0])
        for file in sorted(folder.rglob("*.py")):
            path = Path(*package.__name__.split("."), file.relative_to(folder))
            sources[str(path)] = file.read_text("utf-8")
    return sources
