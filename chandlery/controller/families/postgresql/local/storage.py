"""Enforces a storage block on PostgreSQL: read-only sessions by default, or no logins at all."""

import shutil
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psycopg

from chandlery.adapters import disk_space
from chandlery.contract.kinds.service_status import StorageAccess
from chandlery.contract.names import digest
from chandlery.contract.quantities import GIB, MIB
from chandlery.controller.families.postgresql.blueprint import REPLICATOR, SUPERUSER
from chandlery.controller.families.postgresql.local import backends, logins
from chandlery.controller.families.postgresql.local.connection import connect
from chandlery.controller.families.postgresql.local.layout import PostgresqlLayout
from chandlery.controller.families.postgresql.local.sql import PrimaryState
from chandlery.controller.planes.interface import DriverError, Engine
from chandlery.controller.planes.local import storage_block
from chandlery.controller.planes.local.plane import LocalPlane
from chandlery.controller.planes.local.storage_usage import (
    FileKind,
    StorageProfile,
    measure_used_bytes,
)

_RULES_FILE = "storage.hba"
# A tenant's session has no role once the tenant has dropped that role.
_END_SESSIONS_SQL = """SELECT pg_terminate_backend(pid) FROM pg_stat_activity
    WHERE backend_type = 'client backend' AND usesysid IS NOT NULL
        AND coalesce(usename, '') <> ALL(%s)"""
_LOGIN_SECONDS = 0.1
# `archive_timeout` ends a segment however little it holds, and the archiver takes a moment.
_SEGMENT_BYTES, _USUAL_WAITING_SEGMENTS = 16 * MIB, 2
_USUAL_WAL_BYTES = 256 * MIB
_SMALL_WAL_BELOW_FREE_BYTES = 2 * GIB


def _classify(folder: tuple[str, ...], names: Sequence[str]) -> dict[str, FileKind]:
    return {"pg_wal": FileKind.LOG} if folder == ("data",) else {}


def _measure_wal_backlog(member: Path, wal_bytes: int) -> int:
    """Returns the WAL that waits for the archive or, if that is more, for a replica's slot."""
    waiting = sum(1 for _ in member.glob("data/pg_wal/archive_status/*.ready"))
    unarchived = (waiting - _USUAL_WAITING_SEGMENTS) * _SEGMENT_BYTES
    return max(unarchived, wal_bytes - _USUAL_WAL_BYTES, 0)


PROFILE = StorageProfile(
    _classify,
    cleanup_steps=(
        "Connect as the owner, and run `SET default_transaction_read_only = off`.",
        "`DROP TABLE`, `DROP INDEX` and `TRUNCATE` free their space at once.",
        "After `DELETE`, start a clean-up and run `VACUUM FULL` on the table.",
    ),
    measure_log_backlog=_measure_wal_backlog,
)


@dataclass
class PostgresqlStorageEnforcer:
    """Implements `StorageEnforcer`."""

    plane: LocalPlane
    profile = PROFILE

    def enforce(self, engine: Engine, *, end_sessions: bool) -> bool:
        layout = PostgresqlLayout(self.plane, engine)
        access = storage_block.read_access(layout)
        is_locked = access is StorageAccess.LOCKED
        # Until the default is read-only, a client that connects again would write on.
        shuts_out = is_locked or (end_sessions and access is StorageAccess.READ_ONLY)
        try:
            _write_rules(layout, reject=shuts_out)
            if end_sessions and shuts_out:
                backends.end_sessions(layout, _own_logins(layout))
            is_set = _set_read_only(layout, access is not None)
            if end_sessions and (is_set or is_locked):
                # A login that began under the old rules shows up a moment later.
                time.sleep(_LOGIN_SECONDS)
                _end_sessions(layout)
        finally:
            if not is_locked:
                _write_rules(layout, reject=False)
        return is_set

    def maintain(self, engine: Engine) -> None:
        """Does nothing: PostgreSQL removes a session's temporary files when the session ends."""


def ensure_rules_file(layout: PostgresqlLayout) -> Path:
    """Returns the file that pg_hba.conf includes. A missing one is logged at every reload."""
    path = layout.config_folder / _RULES_FILE
    return path if path.exists() else layout.write_config(_RULES_FILE, "")


def build_wal_limits(layout: PostgresqlLayout) -> dict[str, str]:
    """Returns the settings that keep WAL small while the disk has little free space.

    Otherwise a service that writes a row now and then would build up 300 MiB of it.
    """
    if shutil.disk_usage(layout.root).free >= _SMALL_WAL_BELOW_FREE_BYTES:
        return {}
    # After a failover, pg_rewind needs the old primary's older segments.
    kept = {"wal_keep_size": "16MB"} if layout.engine.configuration.instances == 1 else {}
    return {"max_wal_size": "64MB", **kept}


def has_room_for_member(layout: PostgresqlLayout) -> bool:
    """Says whether one more copy of the data fits before the disk is nearly full."""
    size = max(measure_used_bytes(layout, n, PROFILE) for n in layout.existing_members())
    return size < disk_space.measure(layout.plane.home, layout.root).spare_bytes


def follow_block(layout: PostgresqlLayout, primary: PrimaryState) -> None:
    """Corrects data that a restore, an upgrade or a failover has brought from another moment."""
    is_blocked = storage_block.read_block(layout) is not None
    if primary.read_only_by_default != is_blocked:
        _set_read_only(layout, is_blocked)


def ensure_download_login(layout: PostgresqlLayout) -> tuple[str, str]:
    """Returns the name and password of a member of the owner's role, which no block refuses."""
    name = _download_login(layout)
    password = storage_block.derive_download_password(layout.engine, SUPERUSER)
    try:
        logins.ensure_owner_member(layout, name, password)
    except psycopg.Error as error:
        raise DriverError("The primary does not answer.") from error
    return name, password


def _download_login(layout: PostgresqlLayout) -> str:
    """Returns a name that a tenant cannot guess, and so cannot give a role of its own first."""
    password = storage_block.derive_download_password(layout.engine, SUPERUSER)
    return f"chandlery-download-{digest(password, 16)}"


def _own_logins(layout: PostgresqlLayout) -> list[str]:
    return [SUPERUSER, REPLICATOR, _download_login(layout)]


def _write_rules(layout: PostgresqlLayout, *, reject: bool) -> None:
    # The rule admits nobody, so the rules that follow still apply to our own logins.
    others = f'"/^(?!({"|".join(_own_logins(layout))})$)"'
    rules = f"host all {others} all reject\n" if reject else ""
    if layout.update_config(_RULES_FILE, rules) or rules:
        backends.reload_members(layout)


def _set_read_only(layout: PostgresqlLayout, read_only: bool) -> bool:
    """Sets the default of every role. Only a superuser can, and replicas get it too."""
    change = "SET {} = on" if read_only else "RESET {}"
    with suppress(psycopg.Error), connect(layout) as connection:
        connection.execute("SET synchronous_commit = local")
        connection.execute("ALTER ROLE ALL " + change.format("default_transaction_read_only"))
        return True
    return False


def _end_sessions(layout: PostgresqlLayout) -> None:
    # Queries spill on replicas too.
    for ordinal in layout.existing_members():
        with suppress(psycopg.OperationalError), connect(layout, ordinal) as connection:
            connection.execute(_END_SESSIONS_SQL, [_own_logins(layout)])
