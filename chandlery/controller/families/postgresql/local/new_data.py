"""Replaces an engine's data. The old goes only once a job has made the new beside it."""

import json
from dataclasses import replace
from datetime import datetime
from pathlib import Path

from chandlery.adapters.etcd import Etcd
from chandlery.adapters.files import make_folder
from chandlery.adapters.supervisor import Stage
from chandlery.adapters.tools import Toolset
from chandlery.controller.families.postgresql import upkeep
from chandlery.controller.families.postgresql.blueprint import MARK, REPLICATOR, SUPERUSER
from chandlery.controller.families.postgresql.credentials import tenant_logins
from chandlery.controller.families.postgresql.local import archive, patroni, shutdown
from chandlery.controller.families.postgresql.local.layout import Layout
from chandlery.controller.families.postgresql.local.releases import tools_for
from chandlery.controller.planes.credentials import password
from chandlery.controller.planes.interface import DriverError, Source
from chandlery.controller.planes.local import door
from chandlery.controller.planes.local.plane import draft_of, remove_tree

# Each is a job, and the folder in which it works.
INCOMING, DRILL = "incoming", "drill"
_IN_PLACE = "data-id"

# The cluster is opened only on a socket in a folder that nobody else can enter.
_UPGRADE = """
set -eu
old_bin=$1 old=$2 draft=$3 whole=$4
work=$(mktemp -d)
trap 'pg_ctl stop -s -m immediate -D "$draft" 2>/dev/null || :; rm -rf "$work"' EXIT
trap 'exit 1' TERM
cd "$work"
echo 'local all all trust' >hba
private="-c hba_file=$work/hba -c archive_mode=off"
private="$private -c synchronous_standby_names= -c statement_timeout=0"
rm -rf "$draft"
initdb -U postgres --encoding=UTF8 --locale=C.UTF-8 --data-checksums "$draft" >/dev/null
pg_upgrade -U postgres --old-bindir="$old_bin" --old-datadir="$old" --new-datadir="$draft" \\
    --old-options="$private" --new-options="$private" --socketdir="$work" >told 2>&1 ||
    { tail -n 14 told | grep -v 'ok$' | tr -s ' \\n' ' ' | cut -c -280; exit 1; }
pg_ctl start -s -D "$draft" -l log -o "$private -c listen_addresses= -k $work"
vacuumdb --quiet --host="$work" --username=postgres --all --analyze-only
pg_ctl stop -s -D "$draft"
mv -T "$draft" "$whole"
sync "$whole/.."
"""


def upgrade(layout: Layout, release: str, data_id: str) -> bool:
    whole = make_folder(layout.root / INCOMING, owner=layout.plane.account) / data_id
    old = layout.member_folder(door.routed_to(layout, layout.existing_members()) or 1) / "data"
    command: list[str | Path] = [
        "sh",
        layout.write_config("upgrade.sh", _UPGRADE),
        layout.tools.prefix / "bin",
        old,
        draft_of(whole),
        whole,
    ]
    return _made(layout, command, whole, tools_for(release))


def restore(
    layout: Layout, source: Source, moment: datetime | None, data_id: str, job: str = INCOMING
) -> bool:
    plane, engine = layout.plane, layout.engine
    whole = make_folder(layout.root / job, owner=plane.account) / data_id
    logins = {SUPERUSER: SUPERUSER, REPLICATOR: REPLICATOR} | {
        each.username: each.role for each in tenant_logins(engine) if each.version
    }
    order = {
        "backup": str(plane.backup_path(source.engine, source.name)),
        "archive": str(archive.folder_of(plane, source.engine, source.data_id)),
        "moment": moment and f"{moment:%Y-%m-%d %H:%M:%S%z}",
        "draft": str(draft_of(whole)),
        "whole": str(whole),
        "inspect": job == DRILL,
        "mark": MARK,
        "session": [*upkeep.SESSION, "statement_timeout=0"],
        "after_renaming": upkeep.AFTER_RENAMING,
        "in_place": engine.provisioned,
        "passwords": {username: password(engine, role) for username, role in logins.items()},
        **{key: engine.configuration.parameters[key] for key in ("database", "owner")},
    }
    command = [
        *layout.script_command("restore_script.py"),
        layout.write_config(f"{job}.json", json.dumps(order)),
    ]
    if made := _made(layout, command, whole, layout.tools):
        _forget_order(layout, job)
    return made


def _forget_order(layout: Layout, job: str) -> None:
    """Removes the file that told a job what to do, since it holds every password."""
    (layout.config_folder / f"{job}.json").unlink(missing_ok=True)


def _made(layout: Layout, command: list[str | Path], whole: Path, tools: Toolset) -> bool:
    job = layout.build_program(whole.parent.name, command, Stage.APPLICATION)
    job = replace(job, environment=layout.environment_for(tools))
    return layout.plane.start_or_poll_job(
        replace(job, one_shot=True, persistent=False), whole.is_dir
    )


def discard(layout: Layout, job: str = INCOMING) -> bool:
    if stopped := layout.plane.supervisor.stop_and_remove([layout.program_name(job)]):
        remove_tree(layout.root / job)
        _forget_order(layout, job)
    return stopped


def awaited(layout: Layout) -> bool:
    """Whether the members hold other data than the configuration names."""
    record = layout.config_folder / _IN_PLACE
    return layout.engine.configuration.data_id != (
        record.read_text("utf-8") if record.exists() else ""
    )


def put_in_place(layout: Layout, etcd: Etcd) -> str:
    """The first member gets it, and the others are copied afresh. Returns what is under way."""
    if stopping := shutdown.step(layout):
        return stopping
    data_id = layout.engine.configuration.data_id
    # Patroni would refuse a cluster other than the one that it has on record.
    if layout.engine.provisioned and not etcd.delete_prefix(
        f"{patroni.NAMESPACE}/{layout.engine.id.uid}"
    ):
        raise DriverError("The engine's coordinator does not answer.")
    whole, data = layout.root / INCOMING / data_id, layout.member_folder(1) / "data"
    if whole.is_dir():
        for each in layout.existing_members()[1:]:
            remove_tree(layout.member_folder(each))
            layout.member_config(each).unlink()
        remove_tree(data)
        whole.rename(make_folder(data.parent, owner=layout.plane.account) / data.name)
    make_folder(layout.run_folder, owner=layout.plane.account)
    door.route_to(layout, 1)
    patroni.prepare(layout, etcd, 1)
    layout.write_config(_IN_PLACE, data_id)
    return "Starting on the new data."
