"""The API's values in words."""

import re
from datetime import UTC, datetime

from rich.text import Text

from chandlery.cli.client.json_input import Json
from chandlery.cli.client.terminal import safe_text

# The API names a field by its path, where people have typed an option.
OPTIONS_BY_FIELD = {
    "topology.instances": "--members",
    "topology.shards": "--shards",
    "topology.replicasPerShard": "--replicas",
    "compute.cpu": "--cpu",
    "compute.memory": "--memory",
    "storage.size": "--storage",
    "storage.class": "--storage-class",
    "engineVersion": "--version",
    "runAt": "--at",
    "startsAt": "--from",
    "endsAt": "--until",
    "organization": "--organization",
    **{each: f"--{each}" for each in ("reason", "note", "role", "endpoint", "binding", "policy")},
}
_COLOURS = {
    "green": ("Ready", "Succeeded", "Verified", "Low", "good"),
    "yellow": ("Degraded", "Frozen", "Awaiting approval", "Unknown", "Medium", "warn"),
    "red": ("Failed", "Rejected", "High", "bad"),
    "dim": ("Hibernated", "Cancelled", "Expired", "muted"),
}
_TIME_UNITS = (("d", 86400), ("h", 3600), ("m", 60))


def colourize(word: str, by: str = "") -> Text:
    colour = next((colour for colour, words in _COLOURS.items() if (by or word) in words), "cyan")
    return safe_text(word, colour)


def format_relative_time(moment: str | None) -> str:
    if not moment:
        return ""
    seconds = int((datetime.now(UTC) - datetime.fromisoformat(moment)).total_seconds())
    span = next(
        (f"{round(abs(seconds) / n)}{unit}" for unit, n in _TIME_UNITS if abs(seconds) >= n), ""
    )
    return (f"{span} ago" if seconds > 0 else f"in {span}") if span else "just now"


def format_absolute_time(moment: str | None) -> str:
    if not moment:
        return ""
    return f"{datetime.fromisoformat(moment).astimezone(UTC):%a %d %b %Y at %H:%M} UTC"


def format_monthly_price(money: Json | None) -> str:
    return f"{money['amount']} {money['currency']} a month" if money else ""


def format_plan_price(plan: Json) -> str:
    return (
        str(plan["broker"]["price"])
        if plan["broker"]
        else format_monthly_price(plan["monthlyEstimate"])
    )


def format_window(given: Json | None) -> str:
    if not given:
        return ""
    day = "Daily" if given["day"] == "Any" else given["day"]
    return f"{day} {given['startHour']:02}:00 UTC, for {given['durationMinutes']} minutes"


def format_service_size(service: Json) -> str:
    shape = service["configuration"]
    if not (shape and shape["instances"]):
        return ""
    each = f"{shape['cpu']} CPU, {shape['memory']} memory, {shape['storage']} storage"
    return each if shape["instances"] == 1 else f"{shape['instances']} members, each {each}"


def to_kebab_case(name: str) -> str:
    """`ExpandStorage` as `expand-storage`."""
    return re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "-", name).lower()


def operation_name(offered: Json) -> str:
    return to_kebab_case(offered["kind"] or offered["type"])


def qualified_name(operation: Json) -> str:
    return f"{operation['project']}/{operation['name']}"


def options_for_path(address: str) -> dict[str, str]:
    """Returns the option for each field. A restore's sizes are typed as the API names them."""
    restoring = address.partition("?")[0].endswith("/restore")
    return {"reason": OPTIONS_BY_FIELD["reason"]} if restoring else OPTIONS_BY_FIELD
