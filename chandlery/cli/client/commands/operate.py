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
        list[str] | None, typer.Argument(metavar="[KEY=VALUE]...", help="Its parameters.")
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
    here = resolve_project(project)
    if operation is None:
        types = _list_operation_types(here, here.get_managed_service(name))
        print_result(types, output, lambda: _show_operation_types(types))
        suggest_commands(("See what one would do", f"operate {name} OPERATION KEY=VALUE --dry-run"))
        return
    offered = None
    if to_kebab_case(operation) == to_kebab_case(_RESTORE_TO_NEW):
        if in_window:
            message = "A restore to a new service disturbs nothing, and has no window."
            raise CliError(ExitCode.USAGE, message)
        path, body = restore.build_restore_request(here, name, pairs or (), parameters)
    else:
        service = here.get_managed_service(name)
        offered = _find_operation_type(here, service, operation)
        given = read_parameters(_parameter_schema(offered), pairs or (), parameters)
        if offered["type"] == _RESTORE_IN_PLACE:
            given = _in_place_restore_parameters(here, service, given)
        path = here.path("services", name, "operations")
        body = {
            "type": offered["type"],
            "parameters": given | ({"kind": offered["kind"]} if offered["kind"] else {}),
            "window": "NextPlanWindow" if in_window else "Immediate",
            "serviceUID": service["uid"],
        }
    body["reason"] = reason
    if dry_run:
        # People look before they know what reason to give.
        rehearsed = here.api.send("POST", path, body | {"reason": reason or "-"}, dry_run=True)
        print_success(f"Dry run: “{rehearsed['title']}” can be requested. Nothing was changed.")
        print_result(rehearsed, output, lambda: _show_preview(rehearsed))
        return
    if offered and offered["impact"]["risk"] == "High" and not yes:
        rehearsed = here.api.send("POST", path, body, dry_run=True)
        loss = _data_loss_warning(rehearsed) or "the risk is high."
        confirm_by_name(name, f"{rehearsed['title']}: {loss}")
    requested = here.api.send("POST", path, body, key=key)
    needs_approval = (offered or requested["preview"] or {}).get("needsApproval")
    waits = " It waits for a provider's approval." if needs_approval else ""
    loss = _data_loss_warning(requested) if offered else ""
    print_success(f"Requested “{requested['title']}” as {requested['name']}.{waits} {loss}".strip())
    if offered is None and output is OutputFormat.TABLE:
        _show_preview(requested)  # What the new service takes over from its source.
    if wait:
        requested = wait_until_finished(here, requested, options.parse_timeout(timeout))
        print_success(f"“{requested['title']}” succeeded.")
    print_result(requested, output, lambda: print_fields(*requested["result"].items()))
    if not wait:
        place = f"{body.get('name', name)}{f' -p {project}' if project else ''}"
        suggest_commands(("Follow it", f"describe {place} --wait"))


def _list_operation_types(here: ProjectClient, service: Json) -> list[Json]:
    return here.list_all("services", service["name"], "operation-types")


def _find_operation_type(here: ProjectClient, service: Json, operation: str) -> Json:
    by_name = {operation_name(each): each for each in _list_operation_types(here, service)}
    if offered := by_name.get(to_kebab_case(operation)):
        return offered
    raise not_found_error(f"operation of {service['name']}", operation, list(by_name))


def _parameter_schema(offered: Json) -> Json:
    schema = dict(offered["parameters"])
    if offered["type"] == _RESTORE_IN_PLACE:
        schema["properties"] = {"backup": {"type": "string"}} | schema["properties"]
    return restore.SCHEMA if offered["type"] == _RESTORE_TO_NEW else schema


def _in_place_restore_parameters(here: ProjectClient, service: Json, given: Json) -> Json:
    """`describe` shows a backup's name, and neither of the IDs that the API asks for."""
    if backup := given.pop("backup", None):
        given["backupID"] = here.api.get(here.path("backups", str(backup)))["backupID"]
    return {"engineUID": service["engineDetails"].get("engineUID")} | given


def _data_loss_warning(operation: Json) -> str:
    return str(operation["preview"]["impact"]["dataLoss"]) if operation["preview"] else ""


def _show_preview(operation: Json) -> None:
    if operation["preview"]:
        details.show_preview(operation["preview"])


def _format_usage(offered: Json) -> str:
    schema, words = _parameter_schema(offered), []
    for key, inner in schema.get("properties", {}).items():
        typed = f"{key}.KEY=" if inner.get("type") == "object" else f"{key}="
        if key != "kind":
            words.append(typed if key in schema.get("required", ()) else f"[{typed}]")
    return " ".join(words)


def _show_operation_types(types: list[Json]) -> None:
    rows = (
        (
            operation_name(each),
            _format_usage(each),
            "needed" if each["needsApproval"] else "",
            f"Not now: {each['whyNot']}" if each["whyNot"] else each["description"],
        )
        for each in types
    )
    print_table(("Operation", "Parameters", "Approval", "Does"), rows)
