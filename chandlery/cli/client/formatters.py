"""Formats the API's values for display."""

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
    **{name: f"--{name}" for name in ("reason", "note", "role", "endpoint", "binding", "policy")},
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


def format_relative_time(timestamp: str | None) -> str:
    if not timestamp:
        return ""
    seconds = int((datetime.now(UTC) - datetime.fromisoformat(timestamp)).total_seconds())
    span = next(
        (f"{round(abs(seconds) / n)}{unit}" for unit, n in _TIME_UNITS if abs(seconds) >= n), ""
    )
    return (f"{span} ago" if seconds > 0 else f"in {span}") if span else "just now"


def format_absolute_time(timestamp: str | None) -> str:
    if not timestamp:
        return ""
    return f"{datetime.fromisoformat(timestamp).astimezone(UTC):%a %d %b %Y at %H:%M} UTC"


def format_monthly_price(money: Json | None) -> str:
    return f"{money['amount']} {money['currency']} a month" if money else ""


def format_plan_price(plan: Json) -> str:
    broker = plan["broker"]
    return str(broker["price"]) if broker else format_monthly_price(plan["monthlyEstimate"])


def format_window(window: Json | None) -> str:
    if not window:
        return ""
    day = "Daily" if window["day"] == "Any" else window["day"]
    return f"{day} {window['startHour']:02}:00 UTC, for {window['durationMinutes']} minutes"


def format_service_size(service: Json) -> str:
    config = service["configuration"]
    if not (config and config["instances"]):
        return ""
    size = f"{config['cpu']} CPU, {config['memory']} memory, {config['storage']} storage"
    return size if config["instances"] == 1 else f"{config['instances']} members, each {size}"


def to_kebab_case(name: str) -> str:
    """Converts `ExpandStorage` to `expand-storage`."""
    return re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "-", name).lower()


def operation_name(op_type: Json) -> str:
    return to_kebab_case(op_type["kind"] or op_type["type"])


def qualified_name(operation: Json) -> str:
    return f"{operation['project']}/{operation['name']}"


def options_for_path(address: str) -> dict[str, str]:
    """Returns the option for each field. A restore's sizes are typed as the API names them."""
    restoring = address.partition("?")[0].endswith("/restore")
    return {"reason": OPTIONS_BY_FIELD["reason"]} if restoring else OPTIONS_BY_FIELD
