"""Validates settings and renders the option file. With no dry run, only known values pass."""

from collections.abc import Collection, Mapping

from chandlery.contract.meta import Json
from chandlery.controller.families.mysql import blueprint
from chandlery.controller.families.mysql.option_file import buffer_pool_size, format_options
from chandlery.controller.families.shared.schemas import find_range_problem, object_schema
from chandlery.controller.planes.kubernetes.instance_spec import InstanceSpec

# A pod's log cannot take the slow log, and a backup needs the largest packets.
_UNSUPPORTED_SETTINGS = ("slow_query_log", "long_query_time", "max_allowed_packet")
SETTINGS_SCHEMA: Json = object_schema(
    **{
        key: field
        for key, field in blueprint.SETTINGS_SCHEMA["properties"].items()
        if key not in _UNSUPPORTED_SETTINGS
    }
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
SQL_MODES = (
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
_DEFAULT_CHARACTER_SET = "utf8mb4"
_DEFAULT_MAX_CONNECTIONS = 151
MAX_SERVER_CONNECTIONS = 20_000
"""The server's own limit. A tenant's `max_connections` limits each login instead, so that the
operator, its probes and our Jobs always get in."""


def find_problem(
    values: Mapping[str, str], collations: Collection[str], modes: Collection[str]
) -> str | None:
    if out_of_range := find_range_problem(values, blueprint.SETTING_RANGES):
        return out_of_range
    charset = values.get("character_set_server", _DEFAULT_CHARACTER_SET)
    known = {name.partition("_")[0] for name in collations}
    if charset not in known:
        return f"character_set_server must be one of {', '.join(sorted(known))}."
    allowed = [name for name in collations if name.startswith(f"{charset}_")]
    if values.get("collation_server", allowed[0]) not in allowed:
        return f"With {charset}, collation_server must be one of {', '.join(sorted(allowed))}."
    for mode in values.get("sql_mode", "").split(","):
        if mode and mode not in modes:
            return f"sql_mode cannot have {mode}. It takes {', '.join(sorted(modes))}."
    return None


def max_user_connections(instance: InstanceSpec) -> int:
    return int(instance.configuration.settings.get("max_connections", _DEFAULT_MAX_CONNECTIONS))


def render_option_file(instance: InstanceSpec, overrides: Mapping[str, str]) -> str:
    options = {
        "character_set_server": _DEFAULT_CHARACTER_SET,
        **dict(sorted(instance.configuration.settings.items())),
        "max_connections": MAX_SERVER_CONNECTIONS,
        "max_allowed_packet": "1G",
        "innodb_buffer_pool_size": buffer_pool_size(instance.configuration.memory),
        "local_infile": "OFF",
        "event_scheduler": "OFF" if instance.is_drill else "ON",
        **overrides,
    }
    return format_options("mysqld", options)
