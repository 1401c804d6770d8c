"""Logins, as roles that the operator manages."""

from chandlery.adapters.kube.builtin import SECRET
from chandlery.contract.meta import Json, value_at
from chandlery.contract.names import digest
from chandlery.controller.families.postgresql import upkeep
from chandlery.controller.families.postgresql.blueprint import BREAK_GLASS, MARK
from chandlery.controller.families.postgresql.kubernetes.blueprint import ADMIN
from chandlery.controller.families.postgresql.kubernetes.names import WATCHED
from chandlery.controller.planes.credentials import password
from chandlery.controller.planes.kubernetes import objects
from chandlery.controller.planes.kubernetes.live import Live
from chandlery.controller.planes.kubernetes.site import Site


def secret_name(site: Site, username: str) -> str:
    return f"{site.name}-login-{digest(username)}"


def passwords(site: Site) -> dict[str, str]:
    """By username."""
    own = {ADMIN: password(site.engine, ADMIN)}
    own |= {BREAK_GLASS: site.superuser_password} if site.superuser_password else {}
    return own | {each.username: each.password for each in site.logins}


def secrets(site: Site) -> list[Json]:
    return [
        objects.secret(
            site,
            secret_name(site, name),
            {"username": name, "password": secret},
            WATCHED,
            "kubernetes.io/basic-auth",
        )
        for name, secret in passwords(site).items()
    ]


def managed(site: Site) -> list[Json]:
    access = {each.username: each.access for each in site.logins}
    present = [
        {
            "name": name,
            "login": name == ADMIN or not site.tenants_blocked,
            "superuser": name not in access,
            "inRoles": upkeep.GROUPS_FOR[kind] if (kind := access.get(name)) else [],
            "passwordSecret": {"name": secret_name(site, name)},
        }
        for name in passwords(site)
    ]
    # `ensure: absent` fails for ever on a role that anything depends on.
    ended = [
        {"name": name, "login": False, "disablePassword": True}
        for name in site.dropped_usernames
        if name not in passwords(site)
    ]
    # The groups come first, because the operator makes roles in this order.
    groups: list[Json] = [
        {"name": name, "ensure": "present", "login": False} for name in upkeep.GROUPS
    ]
    return groups + [each | {"ensure": "present", "comment": MARK} for each in present + ended]


def have_passwords(site: Site, live: Live, cluster: Json) -> bool:
    """The operator records the version of each Secret whose password it has set."""
    seen = value_at(cluster, "status.managedRolesStatus.passwordStatus") or {}
    return all(
        seen.get(name, {}).get("resourceVersion", "")
        == value_at(live.get(SECRET, secret_name(site, name)), "metadata.resourceVersion")
        for name in passwords(site)
    )
