"""Replaces an engine's data in a restore or a major upgrade.

The old data is deleted only once a job has built the new data beside it.
"""

import json
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from pathlib import Path

from chandlery.adapters.supervisor import ProgramStage
from chandlery.adapters.tools import Toolset
from chandlery.controller.families.postgresql import maintenance_sql
from chandlery.controller.families.postgresql.blueprint import (
    MANAGED_ROLE_COMMENT,
    REPLICATOR,
    SUPERUSER,
)
from chandlery.controller.families.postgresql.credentials import tenant_logins
from chandlery.controller.families.postgresql.local import archive, barman, patroni, shutdown
from chandlery.controller.families.postgresql.local.coordinator import Coordinator
from chandlery.controller.families.postgresql.local.layout import (
    DATA_ID_FILE,
    PostgresqlLayout,
    read_data_id,
)
from chandlery.controller.families.postgresql.local.releases import tools_for
from chandlery.controller.planes.credentials import get_password
from chandlery.controller.planes.interface import BackupSource, DriverError
from chandlery.controller.planes.local import nginx_proxy
from chandlery.controller.planes.local.layout import FolderCopy
from chandlery.controller.planes.local.plane import partial_path, remove_tree

# Each names a job and its working folder.
INCOMING_JOB, DRILL_JOB = "incoming", "drill"
# Barman connects to no inactive server.
_RESTORE_SETTINGS = {"active": "false"}

# The cluster is opened only on a socket in a folder that nobody else can enter.
_UPGRADE_SCRIPT = """
set -eu
old_bin=$1 old=$2 partial=$3 target=$4
work=$(mktemp -d)
trap 'pg_ctl stop -s -m immediate -D "$partial" 2>/dev/null || :; rm -rf "$work"' EXIT
trap 'exit 1' TERM
cd "$work"
echo 'local all all trust' >hba
private="-c hba_file=$work/hba -c archive_mode=off"
private="$private -c synchronous_standby_names= -c statement_timeout=0"
rm -rf "$partial"
initdb -U postgres --encoding=UTF8 --locale=C.UTF-8 --data-checksums "$partial" >/dev/null
pg_upgrade -U postgres --old-bindir="$old_bin" --old-datadir="$old" --new-datadir="$partial" \\
    --old-options="$private" --new-options="$private" --socketdir="$work" >output 2>&1 ||
    { tail -n 14 output | grep -v 'ok$' | tr -s ' \\n' ' ' | cut -c -280; exit 1; }
pg_ctl start -s -D "$partial" -l log -o "$private -c listen_addresses= -k $work"
vacuumdb --quiet --host="$work" --username=postgres --all --analyze-only
pg_ctl stop -s -D "$partial"
mv -T "$partial" "$target"
sync "$target/.."
"""


def upgrade(layout: PostgresqlLayout, release: str, data_id: str) -> bool:
    target = layout.make_engine_folder(layout.root / INCOMING_JOB) / data_id
    old = layout.data_folder(nginx_proxy.get_routed_primary(layout, layout.existing_members()) or 1)
    command: list[str | Path] = [
        "sh",
        layout.write_config("upgrade.sh", _UPGRADE_SCRIPT),
        layout.tools.prefix / "bin",
        old,
        partial_path(target),
        target,
    ]
    return _poll_job(layout, command, target, tools_for(release))


def restore(
    layout: PostgresqlLayout,
    source: BackupSource,
    target_time: datetime | None,
    data_id: str,
    job: str = INCOMING_JOB,
) -> bool:
    plane, engine = layout.plane, layout.engine
    if not barman.ensure_installed(plane):
        return False
    target = layout.make_engine_folder(layout.root / job) / data_id
    logins = {SUPERUSER: SUPERUSER, REPLICATOR: REPLICATOR} | {
        login.username: login.role for login in tenant_logins(engine) if login.version
    }
    backup = layout.plan_copy(job, source.engine, plane.backup_path(source.engine, source.name))
    wal = layout.plan_copy(
        job, source.engine, archive.archive_folder(plane, source.engine, source.data_id)
    )
    spec = {
        "barman": barman.prepare_command(layout, "restore", _RESTORE_SETTINGS),
        "backup": str(backup.path),
        "archive": str(wal.path),
        "target_time": target_time and f"{target_time:%Y-%m-%d %H:%M:%S%z}",
        "partial": str(partial_path(target)),
        "target": str(target),
        "is_drill": job == DRILL_JOB,
        "managed_role_comment": MANAGED_ROLE_COMMENT,
        "session": [*maintenance_sql.SAFE_SESSION_SETTINGS, "statement_timeout=0"],
        "after_renaming": maintenance_sql.AFTER_RENAME,
        "in_place": engine.provisioned,
        "passwords": {username: get_password(engine, role) for username, role in logins.items()},
        **{key: engine.configuration.parameters[key] for key in ("database", "owner")},
    }
    command = [
        *barman.prepare_script(layout, "restore_script.py"),
        layout.write_config(f"{job}.json", json.dumps(spec)),
    ]
    if done := _poll_job(layout, command, target, layout.tools, [backup, wal]):
        _delete_job_spec(layout, job)
    return done


def _delete_job_spec(layout: PostgresqlLayout, job: str) -> None:
    """Deletes a job's spec file, since it holds every password."""
    (layout.config_folder / f"{job}.json").unlink(missing_ok=True)


def _poll_job(
    layout: PostgresqlLayout,
    command: list[str | Path],
    target: Path,
    tools: Toolset,
    copies: Sequence[FolderCopy] = (),
) -> bool:
    job = layout.build_program(target.parent.name, command, ProgramStage.APPLICATION, copies)
    job = replace(job, environment=barman.extend_path(layout.environment_for(tools)))
    return layout.plane.start_or_poll_job(
        replace(job, one_shot=True, persistent=False), target.is_dir
    )


def discard(layout: PostgresqlLayout, job: str = INCOMING_JOB) -> bool:
    if stopped := layout.plane.supervisor.stop_and_remove([layout.program_name(job)]):
        remove_tree(layout.root / job)
        _delete_job_spec(layout, job)
    return stopped


def is_pending(layout: PostgresqlLayout) -> bool:
    """Whether the members hold other data than the configuration names."""
    return layout.engine.configuration.data_id != read_data_id(layout.config_folder)


def swap_in(layout: PostgresqlLayout, etcd: Coordinator) -> str:
    """Gives the first member the new data, for the others to clone. Returns a status message."""
    if stopping := shutdown.stop_one_step(layout):
        return stopping
    data_id = layout.engine.configuration.data_id
    # Patroni would refuse a cluster other than the one that it has on record.
    if layout.engine.provisioned and not etcd.clear(layout.root.name):
        raise DriverError("The engine's coordinator does not answer.")
    incoming, data = layout.root / INCOMING_JOB / data_id, layout.data_folder(1)
    if incoming.is_dir():
        for ordinal in layout.existing_members()[1:]:
            remove_tree(layout.member_folder(ordinal))
            layout.member_config(ordinal).unlink()
        remove_tree(data)
        incoming.rename(layout.make_engine_folder(data.parent) / data.name)
    layout.make_engine_folder(layout.run_folder)
    nginx_proxy.route_to_primary(layout, 1)
    patroni.prepare_member(layout, etcd, 1)
    layout.write_config(DATA_ID_FILE, data_id)
    return "Starting on the new data."
