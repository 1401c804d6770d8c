"""One plan, service or operation, laid out for people."""

from collections.abc import Iterator
from datetime import UTC, datetime
from itertools import groupby

from rich.text import Text

from chandlery.cli.client.json_files import Json
from chandlery.cli.client.parameters import Parameter, described, spelled, takes
from chandlery.cli.client.projects import is_kept
from chandlery.cli.client.terminal import Cell, facts, heading, line, table, text
from chandlery.cli.client.wording import (
    OPTIONS,
    coloured,
    exactly,
    monthly,
    operation_name,
    price_of,
    size_of,
    when,
    window,
)

_MARKS = {"good": "✓", "warn": "!", "bad": "✗"}


def show_plan(plan: Json) -> None:
    broker = plan["broker"] or {}
    line(text(plan["name"], "bold"), text(f"  {plan['engine']}, {plan['title']}", "dim"))
    facts(
        ("About", plan["description"]),
        ("Unavailable", plan["unavailable"] and text(plan["unavailable"]["message"], "yellow")),
        ("Versions", ", ".join(plan["versions"])),
        ("Price", price_of(plan)),
        ("Broker", broker.get("name")),
        ("Preset", broker.get("preset") and spelled(broker["preset"])),
        ("Backups", "" if broker else "Yes" if plan["backups"] else "No"),
        ("Maintenance", window(plan["maintenanceWindow"])),
        ("At once", _operations(plan, approved=False)),
        ("With approval", _operations(plan, approved=True)),
    )
    if plan["sizes"]:
        heading("Sizes")
        rows = (
            [OPTIONS.get(each["field"], each["label"])]
            + [str(each[key]) for key in ("default", "min", "max")]
            for each in plan["sizes"]
        )
        table(("Option", "Default", "Least", "Most"), rows, indent=2)
    show_parameters(plan["parameters"], "--set KEY=VALUE, or --set GROUP.KEY=VALUE")


def show_parameters(schema: Json, how: str) -> None:
    rows: list[tuple[Cell, Cell]] = []
    for group, members in groupby(described(schema), lambda each: each.group):
        rows += [(text(group, "dim"), "")] if group else []
        rows += [("  " * bool(group) + each.key, _about(each)) for each in members]
    if rows:
        heading("Parameters", how)
        table(("", ""), rows, indent=2)


def _about(parameter: Parameter) -> Text:
    schema = parameter.schema
    notes = ["required"] * parameter.required
    notes += [kind] if (kind := takes(schema)) not in ("", "text") else []
    notes += [f"default {spelled(schema['default'])}"] if "default" in schema else []
    words = schema.get("description") or schema.get("title", "")
    aside = text(f"({'; '.join(notes)})" if notes else "", "dim")
    return Text(" ").join(filter(None, (text(words), aside)))


def show_service(service: Json) -> None:
    line(text(service["name"], "bold"), "  ", coloured(service["state"]))
    kept = is_kept(service)
    protected = ", protected" if service["deletionProtection"] else ""
    facts(
        ("Status", service["message"]),
        *(("Delete refused", each) for each in _held(service, "DeletionRefused")),
        ("Engine", service["engine"]),
        ("Plan", service["plan"]),
        ("Project", service["project"]),
        ("Size", size_of(service)),
        ("Price", monthly(service["monthlyEstimate"])),
        ("Maintenance", window(service["maintenanceWindow"])),
        ("UID", service["uid"]) if kept else ("On delete", service["deletionPolicy"] + protected),
        ("Retained" if kept else "Created", when(service["createdAt"])),
    )


def show_connection(connection: Json) -> None:
    heading("Connection", "TLS only")
    facts(
        ("Address", f"{connection['host']}:{connection['port']}"),
        ("Database", connection["database"]),
        ("User", connection["username"]),
        ("Roles", ", ".join(connection["roles"])),
        ("Endpoints", ", ".join(connection["endpoints"])),
    )


def show_operation(operation: Json) -> None:
    place = f"  {operation['project']}/{operation['name']}"
    line(text(operation["title"], "bold"), "  ", coloured(operation["state"]), text(place, "dim"))
    decision = operation["decision"]
    facts(
        ("Status", operation["message"]),
        ("Service", operation["service"]),
        ("Asked by", f"{operation['requestedBy']}, {when(operation['createdAt'])}"),
        ("Reason", operation["requestReason"]),
        (f"{decision} by".capitalize(), decision and operation["decidedBy"]),
        ("Note", operation["decisionNote"]),
        ("Time set by", operation["scheduledBy"]),
        ("Their note", operation["scheduleNote"]),
        ("Time agreed by", operation["consentedBy"]),
        ("Expires", when(operation["expiresAt"])),
        *operation["result"].items(),
    )
    if operation["preview"] and not operation["final"]:
        heading("What to expect")
        show_preview(operation["preview"])


def show_preview(preview: Json) -> None:
    impact, before, after = preview["impact"], preview["costBefore"], preview["costAfter"]
    facts(
        *((each["label"], _change(each["before"], each["after"])) for each in preview["changes"]),
        ("Price", f"{before['amount']} → {monthly(after)}" if before and before != after else ""),
        ("Risk", coloured(impact["risk"])),
        ("Interruption", impact["interruption"]),
        ("Data loss", text(impact["dataLoss"], "red")),
        ("Usage", impact["usage"]),
        ("Approval", "By a provider" if preview["needsApproval"] else "Not needed"),
        ("Starts", start_of(preview)),
        ("Consent asked for", exactly(preview["proposedStart"])),
        *(("Warning", text(each, "yellow")) for each in preview["warnings"]),
        *((each["label"], _verdict(each)) for each in preview["checks"]),
    )


def _change(before: str, after: str) -> str:
    return after if before == after else f"{before} → {after}"


def start_of(preview: Json) -> str:
    """Says when an operation starts, or nothing if it starts as soon as it can."""
    starts = preview["startsAt"]
    if starts and datetime.fromisoformat(starts) <= datetime.now(UTC):
        return f"Any time until {exactly(preview['startsBy'])}"
    return f"{exactly(starts)}, {when(starts)}" if starts else ""


def _verdict(check: Json) -> Text:
    mark = coloured(_MARKS.get(check["verdict"], "·"), check["verdict"])
    return Text.assemble(mark, text(f" {check['words']} {when(check['at'])}".rstrip()))


def _operations(plan: Json, *, approved: bool) -> str:
    chosen = (each for each in plan["operations"] if each["needsApproval"] is approved)
    return ", ".join(map(operation_name, chosen))


def _held(service: Json, condition: str) -> Iterator[Text]:
    for each in service["conditions"]:
        if (each["type"], each["status"]) == (condition, "True"):
            yield text(each["message"], "yellow")
