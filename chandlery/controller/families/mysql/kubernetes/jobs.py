"""The Job that keeps logins, and what all Jobs have in common."""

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
    """How a job reaches one copy of an engine."""

    image: str
    program: str
    tzinfo_program: str
    tls_verify_flag: str
    primary_host: str
    member_hosts: Sequence[str]


def root_secret_name(site: InstanceSpec) -> str:
    return f"{site.name}-root"


def logins_job_name(site: InstanceSpec, contents: Mapping[str, str]) -> str:
    return f"{site.name}-logins-{objects.fingerprint(contents)}"


def build_logins_manifests(
    site: InstanceSpec, client: MySqlJobClient, contents: Mapping[str, str]
) -> list[Json]:
    name = logins_job_name(site, contents)
    environment = root_environment(site) | {
        "LOGINS": _LOGINS_DIR,
        "TZINFO_TO_SQL": client.tzinfo_program,
    }
    only = build_container(
        site, client, "logins", read_script("logins.sh"), environment, {"logins": _LOGINS_DIR}
    )
    volumes = [ca_volume(site), {"name": "logins", "secret": {"secretName": name}}]
    return [
        objects.build_secret(site, name, contents),
        objects.build_job(site, name, [only], user=RUN_AS_USER, volumes=volumes),
    ]


def root_environment(site: InstanceSpec) -> dict[str, str | Json]:
    return {
        "LOGIN": ROOT_USERNAME,
        "MYSQL_PWD": objects.secret_key_ref(root_secret_name(site), ROOT_PASSWORD_KEY),
    }


def ca_volume(site: InstanceSpec) -> Json:
    only = [{"key": "ca.crt", "path": "ca.crt"}]
    return {"name": "authority", "secret": {"secretName": site.tls_secret, "items": only}}


def build_container(
    site: InstanceSpec,
    client: MySqlJobClient,
    name: str,
    text: str,
    environment: Mapping[str, str | Json],
    mounts: Mapping[str, str] | None = None,
) -> Json:
    common = {
        "CLIENT": client.program,
        "VERIFYING": client.tls_verify_flag,
        "HOST": client.primary_host,
        "MEMBERS": " ".join(client.member_hosts),
        "PORT": str(PORT),
        "DATABASE": database_name(site),
        "AUTHORITY": _CA_DIR,
        "WORK": objects.WORK_DIR,
        "PATIENCE": str(_TIMEOUT_SECONDS),
    }
    return objects.build_container(
        name,
        client.image,
        ["bash", "-c", read_script("client.sh") + text],
        {**common, **environment},
        {"authority": _CA_DIR, **(mounts or {})},
    )
