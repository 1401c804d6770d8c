"""Base backups, by PostgreSQL's own tools."""

from dataclasses import replace

from adapters.supervisor import Stage
from runtime.families.postgresql.blueprint import REPLICATOR
from runtime.families.postgresql.local.layout import Layout
from runtime.families.shared.credentials import password
from runtime.families.shared.layout import HOST
from runtime.planes.interface import FinishedBackup
from runtime.planes.local import draft_of

FORMAT = "pg-basebackup-plain"
_SCRIPT = (
    'rm -rf "$1"'
    ' && pg_basebackup --pgdata="$1" --checkpoint=fast --wal-method=stream --no-password'
    ' && pg_verifybackup --quiet "$1"'
    ' && mv -T "$1" "$2" && sync "$2/.."'
)


def back_up(layout: Layout, name: str) -> FinishedBackup | None:
    plane, engine = layout.plane, layout.engine
    target = plane.prepare_backup(engine.id, name)
    passfile = layout.write("backup.pgpass", f"*:*:*:{REPLICATOR}:{password(engine, REPLICATOR)}\n")
    job = layout.program(
        "", ["sh", "-c", _SCRIPT, "backup", draft_of(target), target], Stage.APPLICATION
    )
    connection = {
        "PGHOST": HOST,
        "PGPORT": str(layout.endpoint_port),
        "PGUSER": REPLICATOR,
        "PGPASSFILE": str(passfile),
        "PGSSLMODE": "verify-full",
        "PGSSLROOTCERT": str(layout.config / "ca.crt"),
    }
    job = replace(
        job,
        name=plane.backup_job_name(engine.id, name),
        environment={**job.environment, **connection},
        once=True,
        lasting=False,
    )
    if not plane.job_done(job, target.is_dir):
        return None
    return FinishedBackup(
        id=name,
        engine_major=(target / "PG_VERSION").read_text().strip(),
        format=FORMAT,
        size_bytes=sum(path.stat().st_size for path in target.rglob("*") if path.is_file()),
    )
