"""`operate SERVICE restore-to-new`, which the API takes at a backup's address."""

from collections.abc import Sequence
from pathlib import Path

from chandlery.cli.client.exits import Exit, Failure
from chandlery.cli.client.json_files import Json
from chandlery.cli.client.parameters import put_values, read_parameters, split_pair
from chandlery.cli.client.projects import Project, is_kept

_TEXT, _COUNT = {"type": "string"}, {"type": "integer"}
_PARAMETERS = "parameters."


def _group(**properties: Json) -> Json:
    return {"type": "object", "properties": properties}


SCHEMA = _group(
    name=_TEXT,
    backup=_TEXT,
    plan=_TEXT,
    targetTime=_TEXT,
    topology=_group(instances=_COUNT, shards=_COUNT, replicasPerShard=_COUNT),
    compute=_group(cpu=_TEXT, memory=_TEXT),
    storage=_group(size=_TEXT),
    parameters={"type": "object"},
    reset={"type": "array", "items": _TEXT},
    deletionPolicy=_TEXT,
) | {"required": ["name"]}


def restore_request(
    here: Project, source: str, pairs: Sequence[str], file: Path | None
) -> tuple[str, Json]:
    """Returns the request's path and body. The source may have been deleted."""
    body = read_parameters(SCHEMA, (p for p in pairs if not p.startswith(_PARAMETERS)), file)
    named = body.pop("backup", None)
    backup = here.api.get(here.path("backups", str(named))) if named else _newest(here, source)
    if source not in (backup["service"], backup["serviceUID"]):
        raise Failure(Exit.USAGE, f"{named} is a backup of {backup['service']}, not of {source}.")
    # In a merge patch, a null takes back what the source had.
    values: list[tuple[str, str | None]] = [
        *((f"{_PARAMETERS}{key}", None) for key in body.pop("reset", ())),
        *(split_pair(pair) for pair in pairs if pair.startswith(_PARAMETERS)),
    ]
    if values:
        schema = here.plan(str(body.get("plan", backup["plan"])))["parameters"]
        put_values(body, _group(parameters=schema), values)
    return here.path("backups", backup["name"], "restore"), body


def _newest(here: Project, source: str) -> Json:
    """Returns the newest backup of the service that has this name or, if none has, last had it."""
    service = here.find_service(source)
    if service and not is_kept(service):
        backups = here.list_all("backups", service=source)
    else:
        backups = here.list_all(
            "backups", service=service["name"] if service else source, deleted=True
        )
    if not backups:
        service = here.service(source)
    uid = service["uid"] if service else backups[0]["serviceUID"]
    for backup in backups:
        if backup["serviceUID"] == uid and backup["restorable"]:
            return backup
    raise Failure(
        Exit.REFUSED,
        f"{source} has no backup yet." if service else f"Every backup of {source} has expired.",
    )
