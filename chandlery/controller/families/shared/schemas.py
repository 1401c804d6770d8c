"""Builds JSON Schemas for blueprints. Their patterns prevent injection through tenants' input."""

from collections.abc import Collection, Mapping, Sequence

from chandlery.contract.kinds.blueprint import Blueprint
from chandlery.contract.kinds.data_plane import CIDR_PATTERN
from chandlery.contract.meta import Json
from chandlery.contract.rules.address_ranges import ALLOWED_CIDRS_PATH

# Python's `$` would let a final line break through.
_PATTERN_END = r"$(?!\n)"

ValueFormat = tuple[str, str]
"""A regular expression, and the message for a value that does not match it."""
COUNT_FORMAT: ValueFormat = (r"(0|[1-9][0-9]{0,9})", "Write a whole number.")

BACKUP_POLICY_PROPERTIES: dict[str, Json] = {
    "enabled": {"type": "boolean"},
    "schedule": {"type": "string", "maxLength": 120},
    "retentionDays": {"type": "integer"},
}
BACKUP_PATHS = [f"backup.{key}" for key in BACKUP_POLICY_PROPERTIES]


def object_schema(**properties: Json) -> Json:
    ordered = {key: field | {"x-order": at} for at, (key, field) in enumerate(properties.items())}
    return {"type": "object", "additionalProperties": False, "properties": ordered}


def expose_schema(**others: Json) -> Json:
    """Builds the schema of the parameter `expose` on the local plane."""
    message = "Write ranges such as 203.0.113.0/24 or 2001:db8::/48. One address is 203.0.113.7/32."
    ranges = {
        "type": "array",
        "title": "Allowed addresses",
        "description": "IPv4 or IPv6 ranges that may connect, such as 203.0.113.0/24."
        " Empty lets in all that the provider allows.",
        "maxItems": 32,
        "items": {
            "type": "string",
            "pattern": f"^{CIDR_PATTERN}{_PATTERN_END}",
            "x-messages": {"pattern": message},
        },
        "x-messages": {"maxItems": "Give at most 32 ranges."},
    }
    return object_schema(allowedCIDRs=ranges, **others) | {"title": "Network access"}


def without_expose(local: Blueprint) -> Blueprint:
    """Returns a blueprint for Kubernetes, where the family is not exposed outside the cluster."""
    properties, mutations = dict(local.parameters["properties"]), dict(local.mutation_classes)
    del properties["expose"], mutations[ALLOWED_CIDRS_PATH]
    parameters = local.parameters | {"properties": properties}
    return local.model_copy(update={"parameters": parameters, "mutation_classes": mutations})


def identifier_schema(
    title: str,
    description: str,
    reserved: Sequence[str],
    *,
    first_character: str = "[a-z]",
    reserved_prefix: str = "",
    length: int = 63,
) -> Json:
    """Builds the schema of a database or user name, which must not be a reserved one."""
    forbidden: list[Json] = [{"enum": list(reserved)}]
    forbidden += [{"type": "string", "pattern": f"^{reserved_prefix}"}] if reserved_prefix else []
    listed = ", ".join([*reserved, *([f"{reserved_prefix}…"] if reserved_prefix else [])])
    return {
        "type": "string",
        "title": title,
        "description": description,
        "maxLength": length,
        "pattern": f"^{first_character}[a-z0-9_]*{_PATTERN_END}",
        "not": {"anyOf": forbidden},
        "x-messages": {
            "maxLength": f"Use at most {length} characters.",
            "pattern": "Use lowercase letters, digits and underscores, with a letter first.",
            "not": f"Choose another name: {listed} are reserved.",
        },
    }


def choice_format(*choices: str) -> ValueFormat:
    return f"({'|'.join(choices)})", f"Write {', '.join(choices[:-1])} or {choices[-1]}."


def settings_schema(
    settings: Mapping[str, tuple[ValueFormat, str]],
    restarting: Collection[str] = (),
    memory_limits: Mapping[str, Json] | None = None,
) -> Json:
    """Builds the schema of an engine's settings from each one's format and description.

    A memory limit has the `percent` of a member's memory that the setting may take, and the bytes
    in each of its `units`, by their names in lowercase.
    """
    limits = memory_limits or {}
    return object_schema(
        **{
            key: {
                "type": "string",
                "description": description,
                "pattern": f"^{pattern}{_PATTERN_END}",
                "x-messages": {"pattern": hint, "type": "Quote the value: settings are strings."},
                "x-restarts": key in restarting,
                **({"x-memory-limit": limits[key]} if key in limits else {}),
            }
            for key, ((pattern, hint), description) in settings.items()
        }
    )


def parameters_schema(*required: str, at_least_one: bool = False, **properties: Json) -> Json:
    """Builds the schema of an operation's parameters."""
    return object_schema(**properties) | {
        "required": list(required),
        "minProperties": int(at_least_one),
        "x-messages": {"minProperties": f"Give {' or '.join(properties)}."},
    }


def text_schema(title: str, description: str = "") -> Json:
    return {"type": "string", "maxLength": 300, "title": title, "description": description}


def find_range_problem(
    values: Mapping[str, str], ranges: Mapping[str, tuple[int, int]]
) -> str | None:
    """Returns a message about the first setting that is outside its range."""
    for key, (low, high) in ranges.items():
        if key in values and not low <= int(values[key]) <= high:
            return f"{key} must be between {low} and {high}."
    return None
