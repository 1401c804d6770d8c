"""Logins, as roles that the operator manages."""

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


def secret_name(site: InstanceSpec, username: str) -> str:
    return f"{site.name}-login-{digest(username)}"


def passwords_by_username(site: InstanceSpec) -> dict[str, str]:
    """By username."""
    own = {ADMIN_LOGIN: get_password(site.engine, ADMIN_LOGIN)}
    own |= {BREAK_GLASS: site.superuser_password} if site.superuser_password else {}
    return own | {each.username: each.password for each in site.logins}


def build_secrets(site: InstanceSpec) -> list[Json]:
    return [
        objects.build_secret(
            site,
            secret_name(site, name),
            {"username": name, "password": secret},
            RELOAD_LABELS,
            "kubernetes.io/basic-auth",
        )
        for name, secret in passwords_by_username(site).items()
    ]


def managed_roles(site: InstanceSpec) -> list[Json]:
    access = {each.username: each.access for each in site.logins}
    present = [
        {
            "name": name,
            "login": name == ADMIN_LOGIN or not site.tenants_blocked,
            "superuser": name not in access,
            "inRoles": maintenance_sql.GROUPS_BY_ACCESS[kind] if (kind := access.get(name)) else [],
            "passwordSecret": {"name": secret_name(site, name)},
        }
        for name in passwords_by_username(site)
    ]
    # `ensure: absent` fails for ever on a role that anything depends on.
    ended = [
        {"name": name, "login": False, "disablePassword": True}
        for name in site.dropped_usernames
        if name not in passwords_by_username(site)
    ]
    # The groups come first, because the operator makes roles in this order.
    groups: list[Json] = [
        {"name": name, "ensure": "present", "login": False} for name in maintenance_sql.GROUPS
    ]
    return groups + [
        each | {"ensure": "present", "comment": MANAGED_ROLE_COMMENT} for each in present + ended
    ]


def are_passwords_applied(site: InstanceSpec, live: LiveObjects, cluster: Json) -> bool:
    """The operator records the version of each Secret whose password it has set."""
    seen = get_path(cluster, "status.managedRolesStatus.passwordStatus") or {}
    return all(
        seen.get(name, {}).get("resourceVersion", "")
        == get_path(live.get(SECRET, secret_name(site, name)), "metadata.resourceVersion")
        for name in passwords_by_username(site)
    )
