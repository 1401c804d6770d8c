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
from chandlery.controller.families.mysql.blueprint import OWNER_NAME
from chandlery.controller.families.mysql.kubernetes import jobs
from chandlery.controller.families.mysql.scripts import script
from chandlery.controller.planes.credentials import password
from chandlery.controller.planes.kubernetes import objects
from chandlery.controller.planes.kubernetes.site import Origin, Site, Store
from chandlery.controller.planes.kubernetes.stores import BACKUP_KEY
from chandlery.controller.planes.logins import ADMIN

PYTHON = "python:3.13-slim"
# mariadb-backup takes some paths from the server, so the volume is where the server has it.
DATA = "/var/lib/mysql"
_SCRATCH, _CODE = "/scratch", "/code"
_SHUTDOWN_SECONDS = 600


@dataclass(frozen=True)
class Volume:
    """A member's volume, as its operator names and mounts it."""

    claim_name: str
    labels: Mapping[str, str]
    run_as_user: int
    sub_path: str = ""

    @property
    def pod_volume(self) -> Json:
        return {"name": "data", "persistentVolumeClaim": {"claimName": self.claim_name}}


@dataclass(frozen=True)
class Programs:
    """What differs between the engines in these Jobs."""

    server_program: str
    shell_functions: Mapping[str, str]
    """The bodies of the shell functions `copy`, `pack`, `unpack`, `initialise` and `adapt`."""
    option_file: str
    """For the private server."""
    final_statements: Sequence[str]
    """They leave what the operator expects of a server that its image has initialised."""


def load_name(site: Site) -> str:
    return f"{site.name}-load"


def dump_name(site: Site, backup: str) -> str:
    return f"{site.name}-dump-{digest(backup)}"


def dump_over_network(site: Site, client: jobs.Client, programs: Programs, backup: str) -> Json:
    """The files are received in a temporary volume as large as a member's."""
    room = {"name": "data", "ephemeral": {"volumeClaimTemplate": {"spec": objects.claim(site)}}}
    step = _step(site, client, programs, "dump", _dumping(site) | {"DATA": f"{DATA}/clone"})
    return _dump(site, backup, step, room, jobs.USER)


def dump_beside(
    site: Site, client: jobs.Client, programs: Programs, backup: str, member: int, volume: Volume
) -> Json:
    """The pod runs on that member's node, since only there can it mount the member's volume."""
    environment = _dumping(site) | {"MEMBER": client.member_hosts[member]}
    step = _step(site, client, programs, "dump", environment, volume.sub_path)
    pod = {"matchLabels": {"statefulset.kubernetes.io/pod-name": f"{site.name}-{member}"}}
    term = {"labelSelector": pod, "topologyKey": "kubernetes.io/hostname"}
    affinity = {"podAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [term]}}
    return _dump(site, backup, step, volume.pod_volume, volume.run_as_user, affinity=affinity)


def load(
    site: Site, client: jobs.Client, programs: Programs, origin: Origin, volume: Volume
) -> list[Json]:
    name, root = load_name(site), f"{jobs.ROOT}@localhost"
    files = _python_files() | {
        "password": password(site.engine, ADMIN),
        "server.cnf": programs.option_file,
        "first.sql": f"CREATE USER IF NOT EXISTS {root};\n"
        f"ALTER USER {root} IDENTIFIED BY '{password(site.engine, ADMIN)}';\n"
        f"GRANT ALL ON *.* TO {root} WITH GRANT OPTION;\n",
        "last.json": json.dumps(list(programs.final_statements)),
    }
    keys = {path: path.replace("/", ".") for path in files}
    items = [{"key": key, "path": path} for path, key in keys.items()]
    root_password: dict[str, str | Json] = {"MYSQL_PWD": objects.from_secret(name, "password")}
    own: dict[str, str | Json] = {"CODE": _CODE, "OWNER": OWNER_NAME}

    def step(name: str, environment: Mapping[str, str | Json]) -> Json:
        return _step(site, client, programs, name, own | dict(environment), volume.sub_path)

    python = {"image": PYTHON, "command": ["python3", "-S", "-m", restore.__name__]}
    steps = [
        objects.download(origin.store, origin.folder),
        step("prepare", _key(origin.store)),
        # A sidecar: the kubelet stops it when the last step has ended.
        step("server", {}) | {"restartPolicy": "Always"},
        step("load_logical", root_password),
        step("server", root_password | {"PYTHONPATH": _CODE}) | python | {"name": "take-over"},
    ]
    for each in steps[1:]:
        each["volumeMounts"].append({"name": "code", "mountPath": _CODE})
    code = {"name": "code", "secret": {"secretName": name, "items": items}}
    return [
        site.build_manifest(
            VOLUME_CLAIM,
            volume.claim_name,
            {"labels": dict(volume.labels)},
            spec=objects.claim(site),
        ),
        objects.secret(site, name, {keys[path]: text for path, text in files.items()}),
        objects.job(
            site,
            name,
            steps,
            user=volume.run_as_user,
            volumes=[*_volumes(site, volume.pod_volume), code],
            large_work_volume=True,
            terminationGracePeriodSeconds=_SHUTDOWN_SECONDS,
        ),
    ]


def _dumping(site: Site) -> dict[str, str | Json]:
    assert site.store is not None
    return jobs.as_root(site) | _key(site.store)


def _key(store: Store) -> dict[str, str | Json]:
    # A service that was deleted under an earlier release has no key, and only logical backups.
    return {
        "BACKUP_KEY": {"secretKeyRef": {"name": store.secret, "key": BACKUP_KEY, "optional": True}}
    }


def _dump(site: Site, backup: str, step: Json, data: Json, user: int, **pod: Json) -> Json:
    assert site.store is not None
    steps = [step, objects.upload(site.store, site.store.backup_folder(backup))]
    name, volumes = dump_name(site, backup), _volumes(site, data)
    return objects.job(site, name, steps, user=user, volumes=volumes, large_work_volume=True, **pod)


def _volumes(site: Site, data: Json) -> list[Json]:
    # What the bucket holds lands in `objects.WORK`, so the Job's own files are kept elsewhere.
    return [jobs.authority(site), data, {"name": "scratch", "emptyDir": {}}]


def _step(
    site: Site,
    client: jobs.Client,
    programs: Programs,
    name: str,
    environment: Mapping[str, str | Json],
    folder: str = "",
) -> Json:
    functions = "".join(f"{key}() {{\n{body}}}\n" for key, body in programs.shell_functions.items())
    text = script("archive.sh") + functions + script(f"{name}.sh")
    own = {"SERVER": programs.server_program, "DATA": DATA, "SCRATCH": _SCRATCH, **environment}
    made = jobs.step(site, client, name.replace("_", "-"), text, own, {"scratch": _SCRATCH})
    made["volumeMounts"].append({"name": "data", "mountPath": DATA, "subPath": folder})
    return made | {"resources": objects.SMALL | {"limits": {"memory": site.configuration.memory}}}


@cache
def _python_files() -> dict[str, str]:
    """Returns the sources of `restore` and of PyMySQL by path, for the plain Python image."""
    found = {}
    for package in (restore, pymysql):
        folder = Path(package.__path__[0])
        for file in sorted(folder.rglob("*.py")):
            path = Path(*package.__name__.split("."), file.relative_to(folder))
            found[str(path)] = file.read_text("utf-8")
    return found
