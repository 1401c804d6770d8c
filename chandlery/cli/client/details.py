"""Prints the details of one plan, service or operation."""

from datetime import UTC, datetime
from itertools import groupby

from rich.text import Text

from chandlery.cli.client.formatters import (
    OPTIONS_BY_FIELD,
    colourize,
    format_absolute_time,
    format_monthly_price,
    format_plan_price,
    format_relative_time,
    format_service_size,
    format_window,
    operation_name,
    qualified_name,
)
from chandlery.cli.client.json_input import Json
from chandlery.cli.client.parameters import (
    SchemaParameter,
    describe_accepted_values,
    format_value,
    list_parameters,
)
from chandlery.cli.client.projects import find_deletion_refusal, is_retained
from chandlery.cli.client.terminal import (
    Cell,
    print_fields,
    print_heading,
    print_line,
    print_table,
    safe_text,
)

_CHECK_SYMBOLS = {"good": "✓", "warn": "!", "bad": "✗"}


def show_plan(plan: Json) -> None:
    broker = plan["broker"] or {}
    print_line(
        safe_text(plan["name"], "bold"), safe_text(f"  {plan['engine']}, {plan['title']}", "dim")
    )
    print_fields(
        ("About", plan["description"]),
        (
            "Unavailable",
            plan["unavailable"] and safe_text(plan["unavailable"]["message"], "yellow"),
        ),
        ("Versions", ", ".join(plan["versions"])),
        ("Price", format_plan_price(plan)),
        ("Broker", broker.get("name")),
        ("Preset", broker.get("preset") and format_value(broker["preset"])),
        ("Backups", "" if broker else "Yes" if plan["backups"] else "No"),
        ("Maintenance", format_window(plan["maintenanceWindow"])),
        ("At once", _format_operations(plan, approved=False)),
        ("With approval", _format_operations(plan, approved=True)),
    )
    if plan["sizes"]:
        print_heading("Sizes")
        rows = (
            [OPTIONS_BY_FIELD.get(size["field"], size["label"])]
            + [str(size[key]) for key in ("default", "min", "max")]
            for size in plan["sizes"]
        )
        print_table(("Option", "Default", "Min", "Max"), rows, indent=2)
    show_parameters(plan["parameters"], "--set KEY=VALUE, or --set GROUP.KEY=VALUE")


def show_parameters(schema: Json, usage: str) -> None:
    rows: list[tuple[Cell, Cell]] = []
    for group, members in groupby(list_parameters(schema), lambda param: param.group):
        rows += [(safe_text(group, "dim"), "")] if group else []
        rows += [("  " * bool(group) + param.key, _describe_parameter(param)) for param in members]
    if rows:
        print_heading("Parameters", usage)
        print_table(("", ""), rows, indent=2)


def _describe_parameter(parameter: SchemaParameter) -> Text:
    schema = parameter.schema
    notes = ["required"] * parameter.required
    notes += [kind] if (kind := describe_accepted_values(schema)) not in ("", "text") else []
    notes += [f"default {format_value(schema['default'])}"] if "default" in schema else []
    description = schema.get("description") or schema.get("title", "")
    aside = safe_text(f"({'; '.join(notes)})" if notes else "", "dim")
    return Text(" ").join(filter(None, (safe_text(description), aside)))


def show_service(service: Json) -> None:
    print_line(safe_text(service["name"], "bold"), "  ", colourize(service["state"]))
    retained, refusal = is_retained(service), find_deletion_refusal(service)
    limited = [entry for entry in service["conditions"] if entry["type"] == "RangesLimited"]
    protected = ", protected" if service["deletionProtection"] else ""
    print_fields(
        ("Status", service["message"]),
        ("Delete refused", safe_text(refusal["message"], "yellow") if refusal else None),
        ("Allowed addresses", safe_text(limited[0]["message"], "yellow") if limited else None),
        ("Engine", service["engine"]),
        ("Plan", service["plan"]),
        ("Project", service["project"]),
        ("Size", format_service_size(service)),
        ("Price", format_monthly_price(service["monthlyEstimate"])),
        ("Maintenance", format_window(service["maintenanceWindow"])),
        ("UID", service["uid"])
        if retained
        else ("On delete", service["deletionPolicy"] + protected),
        ("Retained" if retained else "Created", format_relative_time(service["createdAt"])),
    )
    show_cleanup_steps(service)


def show_cleanup_steps(service: Json) -> None:
    if block := service.get("storageBlock"):
        print_heading("To remove data", f"chandlery clean-up {service['name']} starts a clean-up")
        for step in block["cleanupSteps"]:
            print_line(safe_text(f"  {step}"))


def show_connection(connection: Json) -> None:
    print_heading("Connection", "TLS only")
    print_fields(
        ("Address", f"{connection['host']}:{connection['port']}"),
        ("Reachable from", connection.get("reachableFrom")),
        ("Database", connection["database"]),
        ("User", connection["username"]),
        ("Roles", ", ".join(connection["roles"])),
        ("Endpoints", ", ".join(connection["endpoints"])),
    )


def show_operation(operation: Json) -> None:
    print_line(
        safe_text(operation["title"], "bold"),
        "  ",
        colourize(operation["state"]),
        safe_text(f"  {qualified_name(operation)}", "dim"),
    )
    decision = operation["decision"]
    print_fields(
        ("Status", operation["message"]),
        ("Service", operation["service"]),
        ("Asked by", f"{operation['requestedBy']}, {format_relative_time(operation['createdAt'])}"),
        ("Reason", operation["requestReason"]),
        (f"{decision} by".capitalize(), decision and operation["decidedBy"]),
        ("Note", operation["decisionNote"]),
        ("Time set by", operation["scheduledBy"]),
        ("Decision note", operation["scheduleNote"]),
        ("Time agreed by", operation["consentedBy"]),
        ("Expires", format_relative_time(operation["expiresAt"])),
        *operation["result"].items(),
    )
    if operation["preview"] and not operation["final"]:
        print_heading("What to expect")
        show_preview(operation["preview"])


def show_preview(preview: Json) -> None:
    impact, before, after = preview["impact"], preview["costBefore"], preview["costAfter"]
    print_fields(
        *(
            (change["label"], _format_change(change["before"], change["after"]))
            for change in preview["changes"]
        ),
        (
            "Price",
            f"{before['amount']} → {format_monthly_price(after)}"
            if before and before != after
            else "",
        ),
        ("Risk", colourize(impact["risk"])),
        ("Interruption", impact["interruption"]),
        ("Data loss", safe_text(impact["dataLoss"], "red")),
        ("Usage", impact["usage"]),
        ("Approval", "By a provider" if preview["needsApproval"] else "Not needed"),
        ("Starts", format_start(preview)),
        ("Consent asked for", format_absolute_time(preview["proposedStart"])),
        *(("Warning", safe_text(warning, "yellow")) for warning in preview["warnings"]),
        *((check["label"], _format_check(check)) for check in preview["checks"]),
    )


def _format_change(before: str, after: str) -> str:
    return after if before == after else f"{before} → {after}"


def format_start(preview: Json) -> str:
    """Formats an operation's start time. Empty if it starts as soon as it can."""
    starts = preview["startsAt"]
    if starts and datetime.fromisoformat(starts) <= datetime.now(UTC):
        return f"Any time until {format_absolute_time(preview['startsBy'])}"
    return f"{format_absolute_time(starts)}, {format_relative_time(starts)}" if starts else ""


def _format_check(check: Json) -> Text:
    mark = colourize(_CHECK_SYMBOLS.get(check["verdict"], "·"), check["verdict"])
    return Text.assemble(
        mark, safe_text(f" {check['words']} {format_relative_time(check['at'])}".rstrip())
    )


def _format_operations(plan: Json, *, approved: bool) -> str:
    chosen = (item for item in plan["operations"] if item["needsApproval"] is approved)
    return ", ".join(map(operation_name, chosen))
