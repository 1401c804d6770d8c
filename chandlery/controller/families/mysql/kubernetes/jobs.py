"""Builds the Job that reconciles logins, and the parts that all MySQL and MariaDB Jobs share."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from chandlery.contract.meta import Json
from chandlery.controller.families.mysql.kubernetes.accounts import database_name
from chandlery.controller.families.mysql.scripts import read_script
from chandlery.controller.planes.kubernetes import objects
from chandlery.controller.planes.kubernetes.instance_spec import InstanceSpec

PORT = 3306
ROOT_USERNAME, ROOT_PASSWORD_KEY = "root", "rootPassword"
RUN_AS_USER = 999
_TIMEOUT_SECONDS = 900
_CA_DIR, _LOGINS_DIR = "/authority", "/logins"


@dataclass(frozen=True)
class MySqlJobClient:
    """The client programs and hosts with which a Job reaches one instance."""

    image: str
    program: str
    tzinfo_program: str
    tls_verify_flag: str
    primary_host: str
    member_hosts: Sequence[str]


def root_secret_name(instance: InstanceSpec) -> str:
    return f"{instance.name}-root"


def logins_job_name(instance: InstanceSpec, contents: Mapping[str, str]) -> str:
    return f"{instance.name}-logins-{objects.fingerprint(contents)}"


def build_logins_manifests(
    instance: InstanceSpec, client: MySqlJobClient, contents: Mapping[str, str]
) -> list[Json]:
    name = logins_job_name(instance, contents)
    environment = root_environment(instance) | {
        "LOGINS": _LOGINS_DIR,
        "TZINFO_TO_SQL": client.tzinfo_program,
    }
    container = build_container(
        instance, client, "logins", read_script("logins.sh"), environment, {"logins": _LOGINS_DIR}
    )
    volumes = [ca_volume(instance), {"name": "logins", "secret": {"secretName": name}}]
    return [
        objects.build_secret(instance, name, contents),
        objects.build_job(instance, name, [container], user=RUN_AS_USER, volumes=volumes),
    ]


def root_environment(instance: InstanceSpec) -> dict[str, str | Json]:
    return {
        "LOGIN": ROOT_USERNAME,
        "MYSQL_PWD": objects.secret_key_ref(root_secret_name(instance), ROOT_PASSWORD_KEY),
    }


def ca_volume(instance: InstanceSpec) -> Json:
    items = [{"key": "ca.crt", "path": "ca.crt"}]
    return {"name": "authority", "secret": {"secretName": instance.tls_secret, "items": items}}


def build_container(
    instance: InstanceSpec,
    client: MySqlJobClient,
    name: str,
    text: str,
    environment: Mapping[str, str | Json],
    mounts: Mapping[str, str] | None = None,
) -> Json:
    common = {
        "CLIENT": client.program,
        "TLS_VERIFY_FLAG": client.tls_verify_flag,
        "HOST": client.primary_host,
        "MEMBERS": " ".join(client.member_hosts),
        "PORT": str(PORT),
        "DATABASE": database_name(instance),
        "CA_DIR": _CA_DIR,
        "WORK": objects.WORK_DIR,
        "TIMEOUT_SECONDS": str(_TIMEOUT_SECONDS),
    }
    return objects.build_container(
        name,
        client.image,
        ["bash", "-c", read_script("client.sh") + text],
        {**common, **environment},
        {"authority": _CA_DIR, **(mounts or {})},
    )
