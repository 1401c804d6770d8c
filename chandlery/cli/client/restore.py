"""Builds the request of `operate SERVICE restore-to-new`, which goes to a backup's URL."""

from collections.abc import Sequence
from pathlib import Path

from chandlery.cli.client.errors import CliError, ExitCode
from chandlery.cli.client.json_input import Json
from chandlery.cli.client.parameters import read_parameters, set_values, split_pair
from chandlery.cli.client.projects import ProjectClient, is_retained

_STRING_SCHEMA, _INTEGER_SCHEMA = {"type": "string"}, {"type": "integer"}
_PARAMETERS_PREFIX = "parameters."


def _object_schema(**properties: Json) -> Json:
    return {"type": "object", "properties": properties}


SCHEMA = _object_schema(
    name=_STRING_SCHEMA,
    backup=_STRING_SCHEMA,
    plan=_STRING_SCHEMA,
    targetTime=_STRING_SCHEMA,
    topology=_object_schema(
        instances=_INTEGER_SCHEMA, shards=_INTEGER_SCHEMA, replicasPerShard=_INTEGER_SCHEMA
    ),
    compute=_object_schema(cpu=_STRING_SCHEMA, memory=_STRING_SCHEMA),
    storage=_object_schema(size=_STRING_SCHEMA),
    parameters={"type": "object"},
    reset={"type": "array", "items": _STRING_SCHEMA},
    deletionPolicy=_STRING_SCHEMA,
) | {"required": ["name"]}


def build_restore_request(
    client: ProjectClient, source: str, pairs: Sequence[str], file: Path | None
) -> tuple[str, Json]:
    """Returns the request's path and body. The source may have been deleted."""
    body = read_parameters(SCHEMA, (p for p in pairs if not p.startswith(_PARAMETERS_PREFIX)), file)
    if backup_name := body.pop("backup", None):
        backup = client.api.get(client.path("backups", str(backup_name)))
    else:
        backup = _find_latest_backup(client, source)
    if source not in (backup["service"], backup["serviceUID"]):
        raise CliError(
            ExitCode.USAGE, f"{backup_name} is a backup of {backup['service']}, not of {source}."
        )
    # In a merge patch, a null takes back what the source had.
    values: list[tuple[str, str | None]] = [
        *((f"{_PARAMETERS_PREFIX}{key}", None) for key in body.pop("reset", ())),
        *(split_pair(pair) for pair in pairs if pair.startswith(_PARAMETERS_PREFIX)),
    ]
    if values:
        schema = client.get_plan(str(body.get("plan", backup["plan"])))["parameters"]
        set_values(body, _object_schema(parameters=schema), values)
    return client.path("backups", backup["name"], "restore"), body


def _find_latest_backup(client: ProjectClient, source: str) -> Json:
    """Returns the newest backup of the service that has this name or, if none has, last had it."""
    service = client.find_service(source)
    if service and not is_retained(service):
        backups = client.list_all("backups", service=source)
    else:
        name = service["name"] if service else source
        backups = client.list_all("backups", service=name, deleted=True)
    if not backups:
        service = client.get_service(source)
    uid = service["uid"] if service else backups[0]["serviceUID"]
    for backup in backups:
        if backup["serviceUID"] == uid and backup["restorable"]:
            return backup
    if service:
        raise CliError(ExitCode.REFUSED, f"{source} has no backup yet.")
    raise CliError(ExitCode.REFUSED, f"Every backup of {source} has expired.")
