from typing import Annotated

import typer

from cli.client import completion, options, sheets
from cli.client.exits import Exit, Failure
from cli.client.json_files import Json
from cli.client.parameters import read_parameters
from cli.client.projects import Project, missing, open_project
from cli.client.terminal import Format, confirm_by_name, done, emit, facts, suggest, table
from cli.client.waiting import until_final
from cli.client.wording import hyphenated, operation_name

_IN_PLACE = "RestoreInPlace"
# The API takes this one at a backup's address, with no schema of its own.
_RESTORE = "RestoreToNew"
_OF_RESTORE = {
    "properties": {key: {"type": "string"} for key in ("name", "backup", "plan", "targetTime")},
    "required": ["name"],
}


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
    service = here.service(name)
    types = here.every("services", name, "operation-types")
    if operation is None:
        emit(types, output, lambda: _show_types(types))
        suggest(("See what one would do", f"operate {name} OPERATION KEY=VALUE --dry-run"))
        return
    by_name = {operation_name(each): each for each in types}
    offered = by_name.get(hyphenated(operation))
    if offered is None:
        raise missing(f"operation of {name}", operation, list(by_name))
    given = read_parameters(_schema_of(offered), pairs or (), parameters)
    if offered["type"] == _IN_PLACE:
        given = _in_place(here, service, given)
    if offered["type"] == _RESTORE:
        path, body = _restore(here, service, given | {"reason": reason}, in_window)
    else:
        path, body = (
            here.path("services", name, "operations"),
            {
                "type": offered["type"],
                "parameters": given | ({"kind": offered["kind"]} if offered["kind"] else {}),
                "reason": reason,
                "window": "NextPlanWindow" if in_window else "Immediate",
                "serviceUID": service["uid"],
            },
        )
    if dry_run:
        # People look before they know what reason to give.
        rehearsed = here.api.send("POST", path, body | {"reason": reason or "-"}, dry_run=True)
        done(f"Dry run: “{rehearsed['title']}” can be requested. Nothing was changed.")
        emit(rehearsed, output, lambda: _show_outlook(rehearsed))
        return
    if offered["impact"]["risk"] == "High" and not yes:
        title = here.api.send("POST", path, body, dry_run=True)["title"]
        confirm_by_name(name, f"{title}: {offered['impact']['dataLoss'] or 'the risk is high.'}")
    requested = here.api.send("POST", path, body, key=key)
    waits = " It waits for a provider's approval." if offered["needsApproval"] else ""
    done(f"Requested “{requested['title']}” as {requested['name']}.{waits}")
    if wait:
        requested = until_final(here, requested, options.seconds_of(timeout))
        done(f"“{requested['title']}” succeeded.")
    emit(requested, output, lambda: facts(*requested["result"].items()))
    if not wait:
        suggest(("Follow it", f"describe {name}{f' -p {project}' if project else ''} --wait"))


def _schema_of(offered: Json) -> Json:
    schema = dict(offered["parameters"])
    if offered["type"] == _IN_PLACE:
        schema["properties"] = {"backup": {"type": "string"}} | schema["properties"]
    return _OF_RESTORE if offered["type"] == _RESTORE else schema


def _in_place(here: Project, service: Json, given: Json) -> Json:
    """`describe` shows a backup's name, and neither of the IDs that the API asks for."""
    if backup := given.pop("backup", None):
        given["backupID"] = here.api.get(here.path("backups", str(backup)))["backupID"]
    return {"engineUID": service["engineDetails"].get("engineUID")} | given


def _restore(here: Project, service: Json, given: Json, in_window: bool) -> tuple[str, Json]:
    if in_window:
        raise Failure(Exit.USAGE, "A restore to a new service disturbs nothing, and has no window.")
    backup = given.pop("backup", None) or (service["lastBackup"] or {}).get("name")
    if not backup:
        raise Failure(Exit.REFUSED, f"{service['name']} has no backup yet.")
    return here.path("backups", str(backup), "restore"), given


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
