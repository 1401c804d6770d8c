"""A User and a Grant for each login."""

import hashlib

from chandlery.contract.meta import ApiType, Json, value_at
from chandlery.contract.names import digest
from chandlery.controller.families.mariadb.kubernetes.server import API_VERSION, WATCHED
from chandlery.controller.families.mysql.kubernetes.accounts import privileges_of, scope_of
from chandlery.controller.families.mysql.kubernetes.settings import most_connections
from chandlery.controller.planes.kubernetes import objects
from chandlery.controller.planes.kubernetes.live import Live, holds
from chandlery.controller.planes.kubernetes.site import Login, Site

USER = ApiType(API_VERSION, "User", "users")
GRANT = ApiType(API_VERSION, "Grant", "grants")


def manifests(site: Site) -> list[Json]:
    secret = f"{site.name}-hashes"
    common = {
        # Logins can be changed while a replica is down.
        "mariaDbRef": {"name": site.name, "waitForIt": False},
        "host": "%",
        # The job drops a login, since it must end its sessions afterwards.
        "cleanupPolicy": "Skip",
        "retryInterval": "5s",
        "requeueInterval": "5m0s",
    }
    hashes = {each.username: _hash(each.password) for each in site.logins}
    wanted = [objects.secret(site, secret, hashes, WATCHED)]
    for each in site.logins:
        user = {
            "name": each.username,
            "passwordHashSecretKeyRef": {"name": secret, "key": each.username},
            "maxUserConnections": most_connections(site),
        }
        grant = {
            "username": each.username,
            "privileges": privileges_of(each),
            "database": scope_of(site),
            "table": "*",
        }
        wanted.append(site.build_manifest(USER, _name(site, each), spec=common | user))
        wanted.append(site.build_manifest(GRANT, _name(site, each), spec=common | grant))
    return wanted


def made(site: Site, live: Live) -> bool:
    """A User's status does not say of which password it speaks. The job tries each."""
    return all(
        holds(live.get(USER, _name(site, each)), "Ready")
        and value_at(live.get(GRANT, _name(site, each)), "status.currentPrivileges")
        == privileges_of(each)
        for each in site.logins
    )


def _name(site: Site, login: Login) -> str:
    return f"{site.name}-{digest(login.username, 16)}"


def _hash(password: str) -> str:
    """mysql_native_password's. The operator would put a password into SQL unescaped."""
    once = hashlib.sha1(password.encode()).digest()  # noqa: S324
    return "*" + hashlib.sha1(once).hexdigest().upper()  # noqa: S324
