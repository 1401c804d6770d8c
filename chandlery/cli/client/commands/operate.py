"""`chandlery operate`: lists a service's operation types, or requests an operation."""

from typing import Annotated

import typer

from chandlery.cli.client import completion, details, options, restore
from chandlery.cli.client.errors import CliError, ExitCode
from chandlery.cli.client.formatters import operation_name, to_kebab_case
from chandlery.cli.client.json_input import Json
from chandlery.cli.client.parameters import read_parameters
from chandlery.cli.client.polling import wait_until_finished
from chandlery.cli.client.projects import ProjectClient, not_found_error, resolve_project
from chandlery.cli.client.terminal import (
    OutputFormat,
    confirm_by_name,
    print_fields,
    print_result,
    print_success,
    print_table,
    suggest_commands,
)

_RESTORE_IN_PLACE = "RestoreInPlace"
_RESTORE_TO_NEW = "RestoreToNew"


def operate(
    name: options.ServiceName,
    operation: Annotated[
        str | None,
        typer.Argument(
            metavar="[OPERATION]",
            help="Leave it out to see what the service offers.",
            autocompletion=completion.complete_operations,
        ),
    ] = None,
    pairs: Annotated[
        list[str] | None,
        typer.Argument(metavar="[KEY=VALUE]...", help="The operation's parameters."),
    ] = None,
    *,
    reason: Annotated[
        str, typer.Option("--reason", "-r", metavar="TEXT", help="Needed if a provider approves.")
    ] = "",
    in_window: Annotated[
        bool, options.flag("--in-window", help="Run it in the next maintenance window.")
    ] = False,
    parameters: options.ParametersFile = None,
    yes: options.Yes = False,
    project: options.ProjectOption = None,
    wait: options.Wait = False,
    timeout: options.Timeout = options.DEFAULT_TIMEOUT,
    dry_run: options.DryRun = False,
    key: options.IdempotencyKey = None,
    output: options.Output = OutputFormat.TABLE,
) -> None:
    """Back up, scale, resize, upgrade or restore a service.

    For example: chandlery operate orders scale instances=4 --reason "Sale" --wait
    """
    client = resolve_project(project)
    if operation is None:
        types = _list_operation_types(client, client.get_managed_service(name))
        print_result(types, output, lambda: _show_operation_types(types))
        suggest_commands(("See what one would do", f"operate {name} OPERATION KEY=VALUE --dry-run"))
        return
    op_type = None
    if to_kebab_case(operation) == to_kebab_case(_RESTORE_TO_NEW):
        if in_window:
            message = "A restore to a new service disturbs nothing, and has no window."
            raise CliError(ExitCode.USAGE, message)
        path, body = restore.build_restore_request(client, name, pairs or (), parameters)
    else:
        service = client.get_managed_service(name)
        op_type = _find_operation_type(client, service, operation)
        values = read_parameters(_parameter_schema(op_type), pairs or (), parameters)
        if op_type["type"] == _RESTORE_IN_PLACE:
            values = _in_place_restore_parameters(client, service, values)
        path = client.path("services", name, "operations")
        body = {
            "type": op_type["type"],
            "parameters": values | ({"kind": op_type["kind"]} if op_type["kind"] else {}),
            "window": "NextPlanWindow" if in_window else "Immediate",
            "serviceUID": service["uid"],
        }
    body["reason"] = reason
    if dry_run:
        # The API may need a reason, but people preview before they have written one.
        checked = client.api.send("POST", path, body | {"reason": reason or "-"}, dry_run=True)
        print_success(f"Dry run: “{checked['title']}” can be requested. Nothing was changed.")
        print_result(checked, output, lambda: _show_preview(checked))
        return
    if op_type and op_type["impact"]["risk"] == "High" and not yes:
        checked = client.api.send("POST", path, body, dry_run=True)
        loss = _data_loss_warning(checked) or "the risk is high."
        confirm_by_name(name, f"{checked['title']}: {loss}")
    requested = client.api.send("POST", path, body, key=key)
    needs_approval = (op_type or requested["preview"] or {}).get("needsApproval")
    waits = " It waits for a provider's approval." if needs_approval else ""
    loss = _data_loss_warning(requested) if op_type else ""
    print_success(f"Requested “{requested['title']}” as {requested['name']}.{waits} {loss}".strip())
    if op_type is None and output is OutputFormat.TABLE:
        _show_preview(requested)  # What the new service takes over from its source.
    if wait:
        requested = wait_until_finished(client, requested, options.parse_timeout(timeout))
        print_success(f"“{requested['title']}” succeeded.")
    print_result(requested, output, lambda: print_fields(*requested["result"].items()))
    if not wait:
        target = f"{body.get('name', name)}{f' -p {project}' if project else ''}"
        suggest_commands(("Follow it", f"describe {target} --wait"))


def _list_operation_types(client: ProjectClient, service: Json) -> list[Json]:
    return client.list_all("services", service["name"], "operation-types")


def _find_operation_type(client: ProjectClient, service: Json, operation: str) -> Json:
    by_name = {operation_name(item): item for item in _list_operation_types(client, service)}
    if op_type := by_name.get(to_kebab_case(operation)):
        return op_type
    raise not_found_error(f"operation of {service['name']}", operation, list(by_name))


def _parameter_schema(op_type: Json) -> Json:
    schema = dict(op_type["parameters"])
    if op_type["type"] == _RESTORE_IN_PLACE:
        schema["properties"] = {"backup": {"type": "string"}} | schema["properties"]
    return restore.SCHEMA if op_type["type"] == _RESTORE_TO_NEW else schema


def _in_place_restore_parameters(client: ProjectClient, service: Json, values: Json) -> Json:
    """Adds the backup's ID and the engine's UID, which the API needs and `describe` omits."""
    if backup := values.pop("backup", None):
        values["backupID"] = client.api.get(client.path("backups", str(backup)))["backupID"]
    return {"engineUID": service["engineDetails"].get("engineUID")} | values


def _data_loss_warning(operation: Json) -> str:
    return str(operation["preview"]["impact"]["dataLoss"]) if operation["preview"] else ""


def _show_preview(operation: Json) -> None:
    if operation["preview"]:
        details.show_preview(operation["preview"])


def _format_usage(op_type: Json) -> str:
    schema, words = _parameter_schema(op_type), []
    for key, inner in schema.get("properties", {}).items():
        typed = f"{key}.KEY=" if inner.get("type") == "object" else f"{key}="
        if key != "kind":
            words.append(typed if key in schema.get("required", ()) else f"[{typed}]")
    return " ".join(words)


def _show_operation_types(types: list[Json]) -> None:
    rows = (
        (
            operation_name(op_type),
            _format_usage(op_type),
            "needed" if op_type["needsApproval"] else "",
            f"Not now: {op_type['whyNot']}" if op_type["whyNot"] else op_type["description"],
        )
        for op_type in types
    )
    print_table(("Operation", "Parameters", "Approval", "Does"), rows)
