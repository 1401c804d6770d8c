"""Maps an identity provider's groups to roles. The settings import this, so it uses no models."""

import json
import re
from collections.abc import Iterable, Mapping

from chandlery.contract.errors import ChandleryError

_ROLES_STRONGEST_FIRST = ("provider", "support", "admin", "developer", "project-manager", "user")
_SLUG_PATTERN = r"[a-z0-9][-a-z0-9]*"
_GRANT_PATTERN = re.compile(
    rf"provider|support|{_SLUG_PATTERN}:admin|{_SLUG_PATTERN}/{_SLUG_PATTERN}:(admin|developer|project-manager|user)"
)
_EXAMPLE = '{"dba": "provider", "leads": "acme:admin", "devs": ["acme/shop:developer"]}'


def parse_group_map(text: str) -> dict[str, list[str]]:
    try:
        parsed = json.loads(text.strip() or "{}")
    except (ValueError, RecursionError):
        parsed = None
    if not isinstance(parsed, dict):
        raise ChandleryError(f"CHANDLERY_OIDC_GROUPS must be a JSON object like {_EXAMPLE}.")
    group_map = {
        key: value if isinstance(value, list) else [value] for key, value in parsed.items()
    }
    for group, grants in group_map.items():
        for grant in grants:
            if not (isinstance(grant, str) and _GRANT_PATTERN.fullmatch(grant)):
                raise ChandleryError(
                    f"CHANDLERY_OIDC_GROUPS gives {group} “{grant}”, which is no role. Write"
                    " provider, support, ORGANIZATION:admin or ORGANIZATION/PROJECT:ROLE."
                )
    return group_map


def roles_for_groups(groups: Iterable[str], group_map: Mapping[str, list[str]]) -> dict[str, str]:
    """Returns the strongest role for each role path. A staff role (path "") excludes all others."""
    grants = [grant.rpartition(":") for group in groups for grant in group_map.get(group, ())]
    weakest_first = sorted(grants, key=lambda grant: -_ROLES_STRONGEST_FIRST.index(grant[2]))
    roles = {path: role for path, _, role in weakest_first}
    return {"": roles[""]} if "" in roles else roles
