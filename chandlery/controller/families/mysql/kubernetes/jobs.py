"""The Job that keeps logins, and what all Jobs have in common."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from chandlery.contract.meta import Json
from chandlery.controller.families.mysql.kubernetes.accounts import database_of
from chandlery.controller.families.mysql.scripts import script
from chandlery.controller.planes.kubernetes import objects
from chandlery.controller.planes.kubernetes.site import Site

PORT = 3306
ROOT, ROOT_KEY = "root", "rootPassword"
USER = 999
_PATIENCE_SECONDS = 900
_AUTHORITY, _LOGINS = "/authority", "/logins"


@dataclass(frozen=True)
class Client:
    """How a job reaches one copy of an engine."""

    image: str
    program: str
    tzinfo_program: str
    tls_verify_flag: str
    primary_host: str
    member_hosts: Sequence[str]


def root_secret(site: Site) -> str:
    return f"{site.name}-root"


def logins_name(site: Site, contents: Mapping[str, str]) -> str:
    return f"{site.name}-logins-{objects.fingerprint(contents)}"


def logins(site: Site, client: Client, contents: Mapping[str, str]) -> list[Json]:
    name = logins_name(site, contents)
    environment = as_root(site) | {"LOGINS": _LOGINS, "TZINFO_TO_SQL": client.tzinfo_program}
    only = step(site, client, "logins", script("logins.sh"), environment, {"logins": _LOGINS})
    volumes = [authority(site), {"name": "logins", "secret": {"secretName": name}}]
    return [
        objects.secret(site, name, contents),
        objects.job(site, name, [only], user=USER, volumes=volumes),
    ]


def as_root(site: Site) -> dict[str, str | Json]:
    return {"LOGIN": ROOT, "MYSQL_PWD": objects.from_secret(root_secret(site), ROOT_KEY)}


def authority(site: Site) -> Json:
    only = [{"key": "ca.crt", "path": "ca.crt"}]
    return {"name": "authority", "secret": {"secretName": site.tls_secret, "items": only}}


def step(
    site: Site,
    client: Client,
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
        "DATABASE": database_of(site),
        "AUTHORITY": _AUTHORITY,
        "WORK": objects.WORK,
        "PATIENCE": str(_PATIENCE_SECONDS),
    }
    return objects.container(
        name,
        client.image,
        ["bash", "-c", script("client.sh") + text],
        {**common, **environment},
        {"authority": _AUTHORITY, **(mounts or {})},
    )
