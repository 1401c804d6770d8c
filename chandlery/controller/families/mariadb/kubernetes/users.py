"""Builds mariadb-operator's User and Grant objects for each login."""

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


def build_manifests(instance: InstanceSpec) -> list[Json]:
    secret = f"{instance.name}-hashes"
    common = {
        # Logins can be changed while a replica is down.
        "mariaDbRef": {"name": instance.name, "waitForIt": False},
        "host": "%",
        # The job drops a login, since it must end its sessions afterwards.
        "cleanupPolicy": "Skip",
        "retryInterval": "5s",
        "requeueInterval": "5m0s",
    }
    hashes = {login.username: _hash_password(login.password) for login in instance.logins}
    manifests = [objects.build_secret(instance, secret, hashes, WATCH_LABELS)]
    for login in instance.logins:
        user = {
            "name": login.username,
            "passwordHashSecretKeyRef": {"name": secret, "key": login.username},
            "maxUserConnections": max_user_connections(instance),
        }
        grant = {
            "username": login.username,
            "privileges": list_privileges(login),
            "database": grant_pattern(instance),
            "table": "*",
        }
        name = _object_name(instance, login)
        manifests.append(instance.build_manifest(USER, name, spec=common | user))
        manifests.append(instance.build_manifest(GRANT, name, spec=common | grant))
    return manifests


def are_ready(instance: InstanceSpec, live: LiveObjects) -> bool:
    """Whether every User and Grant is applied. The logins Job checks the passwords, because a
    User's status does not say which one it refers to."""
    return all(
        is_condition_true(live.get(USER, _object_name(instance, login)), "Ready")
        and get_path(live.get(GRANT, _object_name(instance, login)), "status.currentPrivileges")
        == list_privileges(login)
        for login in instance.logins
    )


def _object_name(instance: InstanceSpec, login: InstanceLogin) -> str:
    return f"{instance.name}-{digest(login.username, 16)}"


def _hash_password(password: str) -> str:
    """Hashes for mysql_native_password. The operator would put a plain one into SQL unescaped."""
    once = hashlib.sha1(password.encode()).digest()  # noqa: S324
    return "*" + hashlib.sha1(once).hexdigest().upper()  # noqa: S324
