"""A User and a Grant for each login."""

import hashlib

from chandlery.contract.meta import ApiType, Json, get_path
from chandlery.contract.names import digest
from chandlery.controller.families.mariadb.kubernetes.server import API_VERSION, WATCH_LABELS
from chandlery.controller.families.mysql.kubernetes.accounts import grant_pattern, list_privileges
from chandlery.controller.families.mysql.kubernetes.settings import max_user_connections
from chandlery.controller.planes.kubernetes import objects
from chandlery.controller.planes.kubernetes.instance_spec import InstanceLogin, InstanceSpec
from chandlery.controller.planes.kubernetes.live_objects import LiveObjects, is_condition_true

USER = ApiType(API_VERSION, "User", "users")
GRANT = ApiType(API_VERSION, "Grant", "grants")


def build_manifests(site: InstanceSpec) -> list[Json]:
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
    hashes = {each.username: _hash_password(each.password) for each in site.logins}
    wanted = [objects.build_secret(site, secret, hashes, WATCH_LABELS)]
    for each in site.logins:
        user = {
            "name": each.username,
            "passwordHashSecretKeyRef": {"name": secret, "key": each.username},
            "maxUserConnections": max_user_connections(site),
        }
        grant = {
            "username": each.username,
            "privileges": list_privileges(each),
            "database": grant_pattern(site),
            "table": "*",
        }
        wanted.append(site.build_manifest(USER, _object_name(site, each), spec=common | user))
        wanted.append(site.build_manifest(GRANT, _object_name(site, each), spec=common | grant))
    return wanted


def are_ready(site: InstanceSpec, live: LiveObjects) -> bool:
    """A User's status does not say of which password it speaks. The job tries each."""
    return all(
        is_condition_true(live.get(USER, _object_name(site, each)), "Ready")
        and get_path(live.get(GRANT, _object_name(site, each)), "status.currentPrivileges")
        == list_privileges(each)
        for each in site.logins
    )


def _object_name(site: InstanceSpec, login: InstanceLogin) -> str:
    return f"{site.name}-{digest(login.username, 16)}"


def _hash_password(password: str) -> str:
    """mysql_native_password's. The operator would put a password into SQL unescaped."""
    once = hashlib.sha1(password.encode()).digest()  # noqa: S324
    return "*" + hashlib.sha1(once).hexdigest().upper()  # noqa: S324
