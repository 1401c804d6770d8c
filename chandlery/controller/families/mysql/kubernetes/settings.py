"""The server's option file. No server can try it first, so only known values pass."""

from collections.abc import Collection, Mapping

from chandlery.contract.meta import Json
from chandlery.contract.quantities import MIB, parse_bytes
from chandlery.controller.families.mysql import blueprint
from chandlery.controller.families.shared.schemas import group
from chandlery.controller.planes.kubernetes.site import Site

# A pod's log cannot take the slow log, and a backup needs the largest packets.
_WITHHELD = ("slow_query_log", "long_query_time", "max_allowed_packet")
SETTINGS: Json = group(
    **{key: each for key, each in blueprint.SETTINGS["properties"].items() if key not in _WITHHELD}
)
COLLATIONS = (
    "ascii_bin",
    "ascii_general_ci",
    "latin1_bin",
    "latin1_general_ci",
    "latin1_swedish_ci",
    "utf8mb3_bin",
    "utf8mb3_general_ci",
    "utf8mb3_unicode_ci",
    "utf8mb4_bin",
    "utf8mb4_general_ci",
    "utf8mb4_unicode_520_ci",
    "utf8mb4_unicode_ci",
)
# None changes how a statement is parsed: the operator's own sessions begin with them too.
MODES = (
    "ALLOW_INVALID_DATES",
    "ERROR_FOR_DIVISION_BY_ZERO",
    "NO_AUTO_VALUE_ON_ZERO",
    "NO_ENGINE_SUBSTITUTION",
    "NO_UNSIGNED_SUBTRACTION",
    "NO_ZERO_DATE",
    "NO_ZERO_IN_DATE",
    "ONLY_FULL_GROUP_BY",
    "STRICT_ALL_TABLES",
    "STRICT_TRANS_TABLES",
    "TRADITIONAL",
)
_CHARACTER_SET = "utf8mb4"
_CONNECTIONS = 151
SERVER_CONNECTIONS = 20_000
"""The server's own limit. A tenant's `max_connections` limits each login instead, so that the
operator, its probes and our Jobs always get in."""


def problem(
    values: Mapping[str, str], collations: Collection[str], modes: Collection[str]
) -> str | None:
    if out_of_range := blueprint.range_problem(values):
        return out_of_range
    chosen = values.get("character_set_server", _CHARACTER_SET)
    known = {each.partition("_")[0] for each in collations}
    if chosen not in known:
        return f"character_set_server must be one of {', '.join(sorted(known))}."
    fitting = [each for each in collations if each.startswith(f"{chosen}_")]
    if values.get("collation_server", fitting[0]) not in fitting:
        return f"With {chosen}, collation_server must be one of {', '.join(sorted(fitting))}."
    for each in values.get("sql_mode", "").split(","):
        if each and each not in modes:
            return f"sql_mode cannot have {each}. It takes {', '.join(sorted(modes))}."
    return None


def most_connections(site: Site) -> int:
    return int(site.configuration.settings.get("max_connections", _CONNECTIONS))


def option_file(site: Site, own: Mapping[str, str]) -> str:
    options = {
        "character_set_server": _CHARACTER_SET,
        **dict(sorted(site.configuration.settings.items())),
        "max_connections": SERVER_CONNECTIONS,
        "max_allowed_packet": "1G",
        "innodb_buffer_pool_size": f"{max(parse_bytes(site.configuration.memory) // MIB // 2, 32)}M",
        "local_infile": "OFF",
        "event_scheduler": "OFF" if site.is_drill else "ON",
        **own,
    }
    return "[mysqld]\n" + "".join(f'{key} = "{value}"\n' for key, value in options.items())
