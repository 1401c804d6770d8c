"""Takes base backups with pg_basebackup, and checks them with pg_verifybackup."""

from contextlib import suppress
from dataclasses import replace

import psycopg

from chandlery.adapters.supervisor import ProgramStage
from chandlery.controller.families.postgresql.blueprint import REPLICATOR
from chandlery.controller.families.postgresql.local import maintenance
from chandlery.controller.families.postgresql.local.layout import PostgresqlLayout
from chandlery.controller.planes.credentials import get_password
from chandlery.controller.planes.interface import FinishedBackup
from chandlery.controller.planes.local.layout import HOST
from chandlery.controller.planes.local.plane import partial_path

BACKUP_FORMAT = "pg-basebackup-plain"
# Tenants see the last line of output, so the script joins pg_basebackup's lines: its own last one
# is about cleaning up, and its two processes interleave their output.
BACKUP_SCRIPT = """set -eu
cd "$1"
rm -rf "./$2"
output=$(pg_basebackup --pgdata="./$2" --checkpoint=fast --wal-method=stream --no-password 2>&1) ||
{
    printf %s "$output" |
        sed -E 's/pg_basebackup:|error:|removing [^"]*"[^"]*"//g' | tr -s ' \\n' ' '
    exit 1
}
pg_verifybackup --quiet "./$2"
mv -T "./$2" "./$3"
sync .
"""


def back_up(layout: PostgresqlLayout, name: str) -> FinishedBackup | None:
    plane, engine = layout.plane, layout.engine
    target = plane.prepare_backup(engine.id, name)
    passfile = layout.write_config(
        "backup.pgpass", f"*:*:*:{REPLICATOR}:{get_password(engine, REPLICATOR)}\n"
    )
    script = layout.write_config("backup.sh", BACKUP_SCRIPT)
    names = partial_path(target).name, name
    job = layout.build_program("", ["sh", script, target.parent, *names], ProgramStage.APPLICATION)
    connection = {
        "PGHOST": HOST,
        "PGPORT": str(layout.endpoint_port),
        "PGUSER": REPLICATOR,
        "PGPASSFILE": str(passfile),
        "PGSSLMODE": "verify-full",
        "PGSSLROOTCERT": str(layout.config_folder / "ca.crt"),
    }
    job = replace(
        job,
        name=plane.backup_job_name(engine.id, name),
        environment={**job.environment, **connection},
        one_shot=True,
        persistent=False,
    )
    if not plane.start_or_poll_job(job, target.is_dir):
        return None
    tables = None
    with suppress(psycopg.OperationalError):  # Then those that were last observed are recorded.
        tables = maintenance.list_unlogged_tables(layout)
    return FinishedBackup(
        unlogged_tables=tables,
        id=name,
        engine_major=(target / "PG_VERSION").read_text().strip(),
        format=BACKUP_FORMAT,
        size_bytes=sum(path.stat().st_size for path in target.rglob("*") if path.is_file()),
    )
