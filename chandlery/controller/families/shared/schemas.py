"""Pieces of JSON Schema. Their patterns keep whatever a tenant types a value."""

from collections.abc import Collection, Mapping, Sequence

from chandlery.contract.meta import Json

# Python's `$` would let a final line break through.
_END = r"$(?!\n)"

Spelling = tuple[str, str]
"""A pattern, and the same in words."""
COUNT: Spelling = (r"(0|[1-9][0-9]{0,9})", "Write a whole number.")

BACKUP_POLICY: dict[str, Json] = {
    "enabled": {"type": "boolean"},
    "schedule": {"type": "string", "maxLength": 120},
    "retentionDays": {"type": "integer"},
}
BACKUP_PATHS = [f"backup.{key}" for key in BACKUP_POLICY]


def group(**properties: Json) -> Json:
    ordered = {key: each | {"x-order": at} for at, (key, each) in enumerate(properties.items())}
    return {"type": "object", "additionalProperties": False, "properties": ordered}


def identifier(
    title: str,
    description: str,
    reserved: Sequence[str],
    *,
    first_character: str = "[a-z]",
    reserved_prefix: str = "",
    length: int = 63,
) -> Json:
    """`prefix` is reserved too."""
    barred: list[Json] = [{"enum": list(reserved)}]
    barred += [{"type": "string", "pattern": f"^{reserved_prefix}"}] if reserved_prefix else []
    listed = ", ".join([*reserved, *([f"{reserved_prefix}…"] if reserved_prefix else [])])
    return {
        "type": "string",
        "title": title,
        "description": description,
        "maxLength": length,
        "pattern": f"^{first_character}[a-z0-9_]*{_END}",
        "not": {"anyOf": barred},
        "x-messages": {
            "maxLength": f"Use at most {length} characters.",
            "pattern": "Use lowercase letters, digits and underscores, with a letter first.",
            "not": f"Choose another name: {listed} are reserved.",
        },
    }


def one_of(*words: str) -> Spelling:
    return f"({'|'.join(words)})", f"Write {', '.join(words[:-1])} or {words[-1]}."


def settings_schema(
    settings: Mapping[str, tuple[Spelling, str]],
    restarting: Collection[str] = (),
    memory_limits: Mapping[str, Json] | None = None,
) -> Json:
    """Each with its spelling and its description.

    A memory limit has the `percent` of a member's memory that the setting may name, and the bytes
    in each of its `units`, by their names in lowercase.
    """
    limits = memory_limits or {}
    return group(
        **{
            key: {
                "type": "string",
                "description": description,
                "pattern": f"^{pattern}{_END}",
                "x-messages": {"pattern": words, "type": "Put it in quotes: settings are strings."},
                "x-restarts": key in restarting,
                **({"x-memory-limit": limits[key]} if key in limits else {}),
            }
            for key, ((pattern, words), description) in settings.items()
        }
    )


def takes(*required: str, at_least_one: bool = False, **properties: Json) -> Json:
    """An operation's parameters."""
    return group(**properties) | {
        "required": list(required),
        "minProperties": int(at_least_one),
        "x-messages": {"minProperties": f"Give {' or '.join(properties)}."},
    }


def text(title: str, description: str = "") -> Json:
    return {"type": "string", "maxLength": 300, "title": title, "description": description}
