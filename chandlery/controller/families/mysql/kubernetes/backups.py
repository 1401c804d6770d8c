"""The Jobs that copy a server's files to the store, and that make a first member's volume of them.

The operator finds that volume in place, and the other members copy the first.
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
from chandlery.controller.planes.kubernetes import objects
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
    """What differs between the engines in these Jobs."""

    server_program: str
    shell_functions: Mapping[str, str]
    """The bodies of the shell functions `copy`, `pack`, `unpack`, `initialise` and `adapt`."""
    option_file: str
    """For the private server."""
    final_statements: Sequence[str]
    """They leave what the operator expects of a server that its image has initialised."""


def restore_job_name(site: InstanceSpec) -> str:
    return f"{site.name}-load"


def backup_job_name(site: InstanceSpec, backup: str) -> str:
    return f"{site.name}-dump-{digest(backup)}"


def build_network_backup_job(
    site: InstanceSpec, client: jobs.MySqlJobClient, programs: MySqlBackupTools, backup: str
) -> Json:
    """The files are received in a temporary volume as large as a member's."""
    room = objects.ephemeral_volume(site, "data")
    step = _build_container(
        site, client, programs, "dump", _backup_environment(site) | {"DATA": f"{DATA_DIR}/clone"}
    )
    return _build_backup_job(site, backup, step, room, jobs.RUN_AS_USER)


def build_volume_backup_job(
    site: InstanceSpec,
    client: jobs.MySqlJobClient,
    programs: MySqlBackupTools,
    backup: str,
    member: int,
    volume: MemberVolume,
) -> Json:
    """The pod runs on that member's node, since only there can it mount the member's volume."""
    environment = _backup_environment(site) | {"MEMBER": client.member_hosts[member]}
    step = _build_container(site, client, programs, "dump", environment, volume.sub_path)
    affinity = objects.same_node_affinity(
        {"statefulset.kubernetes.io/pod-name": f"{site.name}-{member}"}
    )
    return _build_backup_job(
        site, backup, step, volume.pod_volume, volume.run_as_user, affinity=affinity
    )


def build_restore_manifests(
    site: InstanceSpec,
    client: jobs.MySqlJobClient,
    programs: MySqlBackupTools,
    origin: RestoreOrigin,
    volume: MemberVolume,
) -> list[Json]:
    name, root = restore_job_name(site), f"{jobs.ROOT_USERNAME}@localhost"
    files = _read_python_sources() | {
        "password": get_password(site.engine, ADMIN_LOGIN),
        "server.cnf": programs.option_file,
        "first.sql": f"CREATE USER IF NOT EXISTS {root};\n"
        f"ALTER USER {root} IDENTIFIED BY '{get_password(site.engine, ADMIN_LOGIN)}';\n"
        f"GRANT ALL ON *.* TO {root} WITH GRANT OPTION;\n",
        "last.json": json.dumps(list(programs.final_statements)),
    }
    keys = {path: path.replace("/", ".") for path in files}
    items = [{"key": key, "path": path} for path, key in keys.items()]
    root_password: dict[str, str | Json] = {"MYSQL_PWD": objects.secret_key_ref(name, "password")}
    own: dict[str, str | Json] = {"CODE": _CODE_DIR, "OWNER": OWNER_USERNAME}

    def step(name: str, environment: Mapping[str, str | Json]) -> Json:
        return _build_container(
            site, client, programs, name, own | dict(environment), volume.sub_path
        )

    python = {"image": PYTHON_IMAGE, "command": ["python3", "-S", "-m", restore.__name__]}
    steps = [
        objects.download_container(origin.store, origin.folder),
        step("prepare", _backup_key_environment(origin.store)),
        # A sidecar: the kubelet stops it when the last step has ended.
        step("server", {}) | {"restartPolicy": "Always"},
        step("load_logical", root_password),
        step("server", root_password | {"PYTHONPATH": _CODE_DIR}) | python | {"name": "take-over"},
    ]
    for each in steps[1:]:
        each["volumeMounts"].append({"name": "code", "mountPath": _CODE_DIR})
    code = {"name": "code", "secret": {"secretName": name, "items": items}}
    return [
        site.build_manifest(
            VOLUME_CLAIM,
            volume.claim_name,
            {"labels": dict(volume.labels)},
            spec=objects.volume_claim_spec(site),
        ),
        objects.build_secret(site, name, {keys[path]: text for path, text in files.items()}),
        objects.build_job(
            site,
            name,
            steps,
            user=volume.run_as_user,
            volumes=[*_job_volumes(site, volume.pod_volume), code],
            large_work_volume=True,
            terminationGracePeriodSeconds=_GRACE_PERIOD_SECONDS,
        ),
    ]


def _backup_environment(site: InstanceSpec) -> dict[str, str | Json]:
    assert site.store is not None
    return jobs.root_environment(site) | _backup_key_environment(site.store)


def _backup_key_environment(store: BucketFolder) -> dict[str, str | Json]:
    # A service that was deleted under an earlier release has no key, and only logical backups.
    return {
        "BACKUP_KEY": {
            "secretKeyRef": {"name": store.secret, "key": BACKUP_ENCRYPTION_KEY, "optional": True}
        }
    }


def _build_backup_job(
    site: InstanceSpec, backup: str, step: Json, data: Json, user: int, **pod: Json
) -> Json:
    assert site.store is not None
    steps = [step, objects.upload_container(site.store, site.store.backup_folder(backup))]
    name, volumes = backup_job_name(site, backup), _job_volumes(site, data)
    return objects.build_job(
        site, name, steps, user=user, volumes=volumes, large_work_volume=True, **pod
    )


def _job_volumes(site: InstanceSpec, data: Json) -> list[Json]:
    # What the bucket holds lands in `objects.WORK`, so the Job's own files are kept elsewhere.
    return [jobs.ca_volume(site), data, {"name": "scratch", "emptyDir": {}}]


def _build_container(
    site: InstanceSpec,
    client: jobs.MySqlJobClient,
    programs: MySqlBackupTools,
    name: str,
    environment: Mapping[str, str | Json],
    folder: str = "",
) -> Json:
    functions = "".join(f"{key}() {{\n{body}}}\n" for key, body in programs.shell_functions.items())
    text = read_script("encryption.sh") + functions + read_script(f"{name}.sh")
    own = {
        "SERVER": programs.server_program,
        "DATA": DATA_DIR,
        "SCRATCH": _SCRATCH_DIR,
        **environment,
    }
    made = jobs.build_container(
        site, client, name.replace("_", "-"), text, own, {"scratch": _SCRATCH_DIR}
    )
    made["volumeMounts"].append({"name": "data", "mountPath": DATA_DIR, "subPath": folder})
    return made | {
        "resources": objects.SMALL_RESOURCES | {"limits": {"memory": site.configuration.memory}}
    }


@cache
def _read_python_sources() -> dict[str, str]:
    """Returns the sources of `restore` and of PyMySQL by path, for the plain Python image."""
    found = {}
    for package in (restore, pymysql):
        folder = Path(package.__path__[0])
        for file in sorted(folder.rglob("*.py")):
            path = Path(*package.__name__.split("."), file.relative_to(folder))
            found[str(path)] = file.read_text("utf-8")
    return found
