"""Declares logins as CloudNativePG's managed roles, with a password Secret for each."""

from chandlery.adapters.kube.builtin import SECRET
from chandlery.contract.meta import Json, get_path
from chandlery.contract.names import digest
from chandlery.controller.families.postgresql import maintenance_sql
from chandlery.controller.families.postgresql.blueprint import BREAK_GLASS, MANAGED_ROLE_COMMENT
from chandlery.controller.families.postgresql.kubernetes.names import RELOAD_LABELS
from chandlery.controller.planes.credentials import get_password
from chandlery.controller.planes.kubernetes import objects
from chandlery.controller.planes.kubernetes.instance_spec import InstanceSpec
from chandlery.controller.planes.kubernetes.live_objects import LiveObjects
from chandlery.controller.planes.logins import ADMIN_LOGIN


def secret_name(instance: InstanceSpec, username: str) -> str:
    return f"{instance.name}-login-{digest(username)}"


def passwords_by_username(instance: InstanceSpec) -> dict[str, str]:
    passwords = {ADMIN_LOGIN: get_password(instance.engine, ADMIN_LOGIN)}
    passwords |= {BREAK_GLASS: instance.superuser_password} if instance.superuser_password else {}
    return passwords | {login.username: login.password for login in instance.logins}


def build_secrets(instance: InstanceSpec) -> list[Json]:
    return [
        objects.build_secret(
            instance,
            secret_name(instance, name),
            {"username": name, "password": secret},
            RELOAD_LABELS,
            "kubernetes.io/basic-auth",
        )
        for name, secret in passwords_by_username(instance).items()
    ]


def managed_roles(instance: InstanceSpec) -> list[Json]:
    access = {login.username: login.access for login in instance.logins}
    present = [
        {
            "name": name,
            "login": name == ADMIN_LOGIN or not instance.tenants_blocked,
            "superuser": name not in access,
            "inRoles": maintenance_sql.GROUPS_BY_ACCESS[kind] if (kind := access.get(name)) else [],
            "passwordSecret": {"name": secret_name(instance, name)},
        }
        for name in passwords_by_username(instance)
    ]
    # `ensure: absent` fails for ever on a role that anything depends on.
    disabled = [
        {"name": name, "login": False, "disablePassword": True}
        for name in instance.dropped_usernames
        if name not in passwords_by_username(instance)
    ]
    # The groups come first, because the operator makes roles in this order.
    groups: list[Json] = [
        {"name": name, "ensure": "present", "login": False} for name in maintenance_sql.GROUPS
    ]
    return groups + [
        role | {"ensure": "present", "comment": MANAGED_ROLE_COMMENT} for role in present + disabled
    ]


def are_passwords_applied(instance: InstanceSpec, live: LiveObjects, cluster: Json) -> bool:
    """Whether the operator reports having applied the current version of every password Secret."""
    applied = get_path(cluster, "status.managedRolesStatus.passwordStatus") or {}
    return all(
        applied.get(name, {}).get("resourceVersion", "")
        == get_path(live.get(SECRET, secret_name(instance, name)), "metadata.resourceVersion")
        for name in passwords_by_username(instance)
    )
