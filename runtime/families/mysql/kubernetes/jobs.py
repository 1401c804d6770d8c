"""The Jobs that keep logins, and that dump and load the database."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from contract.meta import Json
from contract.names import digest
from runtime.families.mysql.blueprint import OWNER_NAME
from runtime.families.mysql.kubernetes.accounts import database_of
from runtime.planes.kubernetes import objects
from runtime.planes.kubernetes.site import Origin, Site

PORT = 3306
ROOT, ROOT_KEY = "root", "rootPassword"
_USER = 999
_PATIENCE_SECONDS = 900
_AUTHORITY, _LOGINS = "/authority", "/logins"


@dataclass(frozen=True)
class Client:
    """How a job reaches one copy of an engine."""

    image: str
    program: str
    dumper: str
    verifying: str
    dump_options: Sequence[str]
    primary: str
    members: Sequence[str]


def root_secret(site: Site) -> str:
    return f"{site.name}-root"


def load_name(site: Site) -> str:
    return f"{site.name}-load"


def dump_name(site: Site, backup: str) -> str:
    return f"{site.name}-dump-{digest(backup)}"


def logins_name(site: Site, contents: Mapping[str, str]) -> str:
    return f"{site.name}-logins-{objects.fingerprint(contents)}"


def logins(site: Site, client: Client, contents: Mapping[str, str]) -> list[Json]:
    name = logins_name(site, contents)
    environment = _as_root(site) | {"LOGINS": _LOGINS, "MEMBERS": " ".join(client.members)}
    step = _step(site, client, "logins", environment, {"logins": _LOGINS})
    volumes = [_authority(site), {"name": "logins", "secret": {"secretName": name}}]
    return [
        objects.secret(site, name, contents),
        objects.job(site, name, [step], user=_USER, volumes=volumes),
    ]


def dump(site: Site, client: Client, backup: str) -> Json:
    assert site.store is not None
    environment = _as_root(site) | {
        "DUMPER": client.dumper,
        "DUMP_OPTIONS": " ".join(client.dump_options),
        "TABLES": _script("tables.sql"),
    }
    steps = [
        _roomy(site, _step(site, client, "dump", environment)),
        objects.upload(site.store, site.store.folder_of(backup)),
    ]
    name = dump_name(site, backup)
    return objects.job(site, name, steps, user=_USER, volumes=[_authority(site)], roomy=True)


def load(site: Site, client: Client, origin: Origin) -> list[Json]:
    """It is given the owner's password and no other."""
    name = load_name(site)
    [owner] = (each for each in site.logins if each.username == OWNER_NAME)
    environment: dict[str, str | Json] = {
        "LOGIN": OWNER_NAME,
        "MYSQL_PWD": objects.from_secret(name, "password"),
    }
    steps = [
        objects.download(origin.store, origin.folder),
        _roomy(site, _step(site, client, "load", environment)),
    ]
    return [
        objects.secret(site, name, {"password": owner.password}),
        objects.job(site, name, steps, user=_USER, volumes=[_authority(site)], roomy=True),
    ]


def _as_root(site: Site) -> dict[str, str | Json]:
    return {"LOGIN": ROOT, "MYSQL_PWD": objects.from_secret(root_secret(site), ROOT_KEY)}


def _authority(site: Site) -> Json:
    only = [{"key": "ca.crt", "path": "ca.crt"}]
    return {"name": "authority", "secret": {"secretName": site.tls_secret, "items": only}}


def _roomy(site: Site, step: Json) -> Json:
    """A row is held in memory whole."""
    return step | {"resources": objects.SMALL | {"limits": {"memory": site.shape.memory}}}


def _step(
    site: Site,
    client: Client,
    name: str,
    environment: Mapping[str, str | Json],
    mounts: Mapping[str, str] | None = None,
) -> Json:
    common = {
        "CLIENT": client.program,
        "VERIFYING": client.verifying,
        "HOST": client.primary,
        "PORT": str(PORT),
        "DATABASE": database_of(site),
        "AUTHORITY": _AUTHORITY,
        "WORK": objects.WORK,
        "PATIENCE": str(_PATIENCE_SECONDS),
    }
    return objects.container(
        name,
        client.image,
        ["bash", "-c", _script("client.sh") + _script(f"{name}.sh")],
        {**common, **environment},
        {"authority": _AUTHORITY, **(mounts or {})},
    )


@cache
def _script(name: str) -> str:
    return (Path(__file__).parent / "scripts" / name).read_text()
