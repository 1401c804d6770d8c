"""Runs the job that takes a backup with Barman, and reads what a finished backup says of itself."""

import json
import subprocess
from contextlib import suppress
from dataclasses import replace
from functools import cache
from pathlib import Path

import psycopg
from pydantic import BaseModel, ValidationError

from chandlery.adapters.supervisor import ProgramStage
from chandlery.adapters.tools import Toolset
from chandlery.adapters.untrusted_folder import UntrustedFolder
from chandlery.controller.families.postgresql import maintenance_sql
from chandlery.controller.families.postgresql.blueprint import REPLICATOR, SUPERUSER
from chandlery.controller.families.postgresql.local import barman, maintenance
from chandlery.controller.families.postgresql.local.layout import PostgresqlLayout
from chandlery.controller.families.postgresql.wal import segment_number
from chandlery.controller.planes.credentials import get_password
from chandlery.controller.planes.interface import BackupSource, DriverError, FinishedBackup
from chandlery.controller.planes.local.layout import HOST
from chandlery.controller.planes.local.plane import LocalPlane, partial_path

BACKUP_FORMAT = "barman"
# A replication connection takes none of `max_connections`, which tenants may have used up.
_CONNINFO = f"user={SUPERUSER} dbname=postgres replication=database"
_SLOT = "chandlery_backup"
_STREAMING_SETTINGS = {
    "conninfo": _CONNINFO,
    "streaming_conninfo": f"user={REPLICATOR}",
    "streaming_archiver": "on",
}
# The job's own session holds the slot, so the receiver goes without. Barman allows that only with
# `archiver`, with which it would refuse a backup while the service's archive fails.
_RECEIVE_SETTINGS = _STREAMING_SETTINGS | {"archiver": "on"}
_BACKUP_SETTINGS = _STREAMING_SETTINGS | {
    "slot_name": _SLOT,
    "backup_compression_level": "3",
    "immediate_checkpoint": "true",
}
_MAX_SUMMARY_BYTES = 2**24


class _Summary(BaseModel):
    """What the controller needs of the `backup.json` that `backup_script.py` writes."""

    id: str
    full_id: str
    major: str
    first_segment: str
    size_bytes: int


def back_up(layout: PostgresqlLayout, name: str) -> FinishedBackup | None:
    plane, engine = layout.plane, layout.engine
    if not barman.ensure_installed(plane):
        return None
    target = plane.prepare_backup(engine.id, name)
    logins = (f"*:*:*:{login}:{get_password(engine, login)}\n" for login in (SUPERUSER, REPLICATOR))
    settings = _BACKUP_SETTINGS | {"backup_compression": _choose_compression(layout.tools)}
    spec = {
        "barman": barman.prepare_command(layout, "backup", settings),
        "receiver": barman.prepare_command(layout, "receive", _RECEIVE_SETTINGS),
        "wrappers": str(barman.get_wrappers_folder()),
        "slot": _SLOT,
        "conninfo": _CONNINFO,
        "partial": str(partial_path(target)),
        "target": str(target),
        "data_id": engine.configuration.data_id,
        "may_be_incremental": layout.has_incremental_backups,
    }
    command = [*barman.prepare_script(layout, "backup_script.py"), json.dumps(spec)]
    job = layout.build_program("", command, ProgramStage.APPLICATION)
    session = (*maintenance_sql.SAFE_SESSION_SETTINGS, "statement_timeout=0")
    connection = {
        "PGHOST": HOST,
        "PGPORT": str(layout.endpoint_port),
        "PGPASSFILE": str(layout.write_config("backup.pgpass", "".join(logins))),
        "PGSSLMODE": "verify-full",
        "PGSSLROOTCERT": str(layout.config_folder / "ca.crt"),
        "PGGSSENCMODE": "disable",
        "PGOPTIONS": " ".join(f"-c {setting}" for setting in session),
        "TZ": "UTC",  # Barman names a backup after the local time.
    }
    job = replace(
        job,
        name=plane.backup_job_name(engine.id, name),
        environment=barman.extend_path(job.environment) | connection,
        one_shot=True,
        persistent=False,
    )
    if not plane.start_or_poll_job(job, target.is_dir):
        return None
    tables = None
    with suppress(psycopg.OperationalError):  # Then those that were last observed are recorded.
        tables = maintenance.list_unlogged_tables(layout)
    if (summary := _read_summary(target)) is None:
        raise DriverError("The backup was begun by an earlier release, or is damaged.")
    return FinishedBackup(
        unlogged_tables=tables,
        id=name,
        engine_major=summary.major,
        format=BACKUP_FORMAT,
        size_bytes=summary.size_bytes,
        is_incremental=summary.id != summary.full_id,
    )


@cache
def _choose_compression(tools: Toolset) -> str:
    """Chooses zstd unless pg_basebackup was built without it, as some releases were."""
    options = subprocess.check_output([tools.program("pg_config"), "--configure"], text=True)
    return "zstd" if "--with-zstd" in options else "gzip"


def read_first_segment(plane: LocalPlane, source: BackupSource) -> int | None:
    """Returns the number of the WAL segment in which a backup began, if the backup can be read."""
    folder = plane.backup_path(source.engine, source.name)
    if summary := _read_summary(folder):
        return segment_number(summary.first_segment)
    # Chandlery 0.1.0's backups are plain data folders.
    return segment_number(_read(folder, "backup_label").partition("(file ")[2])


def _read_summary(folder: Path) -> _Summary | None:
    with suppress(ValidationError):
        return _Summary.model_validate_json(_read(folder, "backup.json"))
    return None


def _read(folder: Path, name: str) -> str:
    with suppress(OSError), UntrustedFolder(folder.parent).open(f"{folder.name}/{name}") as file:
        return file.read(_MAX_SUMMARY_BYTES).decode(errors="replace")
    return ""
