from typing import Annotated

import typer

from chandlery.cli.client import completion, options, restoring, sheets
from chandlery.cli.client.exits import Exit, Failure
from chandlery.cli.client.json_files import Json
from chandlery.cli.client.parameters import read_parameters
from chandlery.cli.client.projects import Project, missing, open_project
from chandlery.cli.client.terminal import Format, confirm_by_name, done, emit, facts, suggest, table
from chandlery.cli.client.waiting import until_final
from chandlery.cli.client.wording import hyphenated, operation_name

_IN_PLACE = "RestoreInPlace"
_RESTORE = "RestoreToNew"


def operate(
    name: options.ServiceName,
    operation: Annotated[
        str | None,
        typer.Argument(
            metavar="[OPERATION]",
            help="Leave it out to see what the service offers.",
            autocompletion=completion.operations,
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
    project: options.InProject = None,
    wait: options.Wait = False,
    timeout: options.Timeout = options.USUAL_TIMEOUT,
    dry_run: options.DryRun = False,
    key: options.Key = None,
    output: options.Output = Format.TABLE,
) -> None:
    """Back up, scale, resize, upgrade or restore a service.

    For example: chandlery operate orders scale instances=4 --reason "Sale" --wait
    """
    here = open_project(project)
    if operation is None:
        types = _types_of(here, here.managed_service(name))
        emit(types, output, lambda: _show_types(types))
        suggest(("See what one would do", f"operate {name} OPERATION KEY=VALUE --dry-run"))
        return
    offered = None
    if hyphenated(operation) == hyphenated(_RESTORE):
        if in_window:
            message = "A restore to a new service disturbs nothing, and has no window."
            raise Failure(Exit.USAGE, message)
        path, body = restoring.restore_request(here, name, pairs or (), parameters)
    else:
        service = here.managed_service(name)
        offered = _offered(here, service, operation)
        given = read_parameters(_schema_of(offered), pairs or (), parameters)
        if offered["type"] == _IN_PLACE:
            given = _in_place(here, service, given)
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
        done(f"Dry run: “{rehearsed['title']}” can be requested. Nothing was changed.")
        emit(rehearsed, output, lambda: _show_outlook(rehearsed))
        return
    if offered and offered["impact"]["risk"] == "High" and not yes:
        rehearsed = here.api.send("POST", path, body, dry_run=True)
        loss = _data_loss(rehearsed) or "the risk is high."
        confirm_by_name(name, f"{rehearsed['title']}: {loss}")
    requested = here.api.send("POST", path, body, key=key)
    needs_approval = (offered or requested["preview"] or {}).get("needsApproval")
    waits = " It waits for a provider's approval." if needs_approval else ""
    loss = _data_loss(requested) if offered else ""
    done(f"Requested “{requested['title']}” as {requested['name']}.{waits} {loss}".strip())
    if offered is None and output is Format.TABLE:
        _show_outlook(requested)  # What the new service takes over from its source.
    if wait:
        requested = until_final(here, requested, options.seconds_of(timeout))
        done(f"“{requested['title']}” succeeded.")
    emit(requested, output, lambda: facts(*requested["result"].items()))
    if not wait:
        place = f"{body.get('name', name)}{f' -p {project}' if project else ''}"
        suggest(("Follow it", f"describe {place} --wait"))


def _types_of(here: Project, service: Json) -> list[Json]:
    return here.list_all("services", service["name"], "operation-types")


def _offered(here: Project, service: Json, operation: str) -> Json:
    by_name = {operation_name(each): each for each in _types_of(here, service)}
    if offered := by_name.get(hyphenated(operation)):
        return offered
    raise missing(f"operation of {service['name']}", operation, list(by_name))


def _schema_of(offered: Json) -> Json:
    schema = dict(offered["parameters"])
    if offered["type"] == _IN_PLACE:
        schema["properties"] = {"backup": {"type": "string"}} | schema["properties"]
    return restoring.SCHEMA if offered["type"] == _RESTORE else schema


def _in_place(here: Project, service: Json, given: Json) -> Json:
    """`describe` shows a backup's name, and neither of the IDs that the API asks for."""
    if backup := given.pop("backup", None):
        given["backupID"] = here.api.get(here.path("backups", str(backup)))["backupID"]
    return {"engineUID": service["engineDetails"].get("engineUID")} | given


def _data_loss(operation: Json) -> str:
    return str(operation["preview"]["impact"]["dataLoss"]) if operation["preview"] else ""


def _show_outlook(operation: Json) -> None:
    if operation["preview"]:
        sheets.show_preview(operation["preview"])


def _usage(offered: Json) -> str:
    schema, words = _schema_of(offered), []
    for key, inner in schema.get("properties", {}).items():
        typed = f"{key}.KEY=" if inner.get("type") == "object" else f"{key}="
        if key != "kind":
            words.append(typed if key in schema.get("required", ()) else f"[{typed}]")
    return " ".join(words)


def _show_types(types: list[Json]) -> None:
    rows = (
        (
            operation_name(each),
            _usage(each),
            "needed" if each["needsApproval"] else "",
            f"Not now: {each['whyNot']}" if each["whyNot"] else each["description"],
        )
        for each in types
    )
    table(("Operation", "Parameters", "Approval", "Does"), rows)
