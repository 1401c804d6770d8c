"""Restores a backup into a stopped cluster, and replays the WAL archive up to a target time.

It changes neither the backup nor the archive. It runs on PostgreSQL's own Python. Its last line
of output says why it failed.
"""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import psycopg
from psycopg import sql

if TYPE_CHECKING or __package__:
    from chandlery.controller.families.postgresql.local import barman_script as barman
else:
    import barman_script as barman

_TARGET_NOT_REACHED_MESSAGE = "recovery ended before configured recovery target was reached"
_SOURCE_ONLY_FILES = (
    "standby.signal",
    "patroni.dynamic.json",
    "postgresql.base.conf",
    "backup_manifest*",
    ".barman-recover.info",
    "*.origin",
)
_SEGMENT_PATTERN = re.compile("[0-9A-F]{24}")
_SYSTEM_DATABASES = ["postgres", "template0", "template1"]

Connection = psycopg.Connection[tuple[Any, ...]]


class RecoveryError(Exception):
    pass


def _run_or_exit(failure: str, *command: str | Path) -> None:
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    if result.returncode:
        line = (result.stderr or result.stdout).strip().partition("\n")[0]
        sys.exit(f"{failure}: {line.partition('error: ')[2] or line}")


@contextmanager
def _temporary_server(data: Path, work: Path, settings: dict[str, str]) -> Iterator[Connection]:
    """Runs PostgreSQL on a Unix socket only, in a folder that nobody else can enter."""
    (work / "hba").write_text("local all all trust\n")
    private = {
        "listen_addresses": "",
        "unix_socket_directories": work,
        "hba_file": work / "hba",
        "hot_standby": "off",
        "max_prepared_transactions": 2000,
    }
    options = [f"--{key}={value}" for key, value in (private | settings).items()]
    with (
        (work / "log").open("w") as log,
        subprocess.Popen(["postgres", "-D", data, *options], stderr=log) as server,
    ):
        try:
            while server.poll() is None:
                with suppress(psycopg.OperationalError):
                    connection = psycopg.connect(host=str(work), user="postgres", autocommit=True)
                    break
                time.sleep(0.1)
            else:
                lines = (work / "log").read_text(errors="replace").splitlines()
                causes = (
                    line.partition(level)[2].strip()
                    for line in lines
                    for level in ("FATAL:", "PANIC:")
                )
                raise RecoveryError(
                    next(
                        (text for text in causes if text and "database system is" not in text),
                        "The server stopped.",
                    )
                )
            with connection:
                yield connection
        finally:
            if server.poll() is None:
                subprocess.run(["pg_ctl", "stop", "-s", "-t", "3600", "-D", data], check=True)


def _rename_database_and_owner(connection: Connection, spec: dict[str, Any]) -> None:
    """Gives the database and its owner their new service's names."""
    # A superuser may have added more databases, but the service's own is the oldest.
    query = """SELECT datname, pg_get_userbyid(datdba) FROM pg_database WHERE datname <> ALL(%s)
        ORDER BY oid LIMIT 1"""
    for database, owner in connection.execute(query, [_SYSTEM_DATABASES]).fetchall():
        for kind, old, new in (
            ("DATABASE", database, spec["database"]),
            ("ROLE", owner, spec["owner"]),
        ):
            if old == new:
                continue
            rename = sql.SQL("ALTER {} {} RENAME TO {}")
            try:
                connection.execute(rename.format(sql.SQL(kind), *map(sql.Identifier, (old, new))))
            except (psycopg.errors.DuplicateObject, psycopg.errors.DuplicateDatabase):
                sys.exit(f"The backup already has a {kind.lower()} {new}. Choose another name.")
        with psycopg.connect(
            connection.info.dsn, dbname=spec["database"], autocommit=True
        ) as renamed:
            for key, name in (("old_database", database), ("old_owner", owner)):
                renamed.execute("SELECT set_config(%s, %s, false)", [f"chandlery.{key}", name])
            renamed.execute(spec["after_renaming"])


def _apply_names_and_passwords(connection: Connection, spec: dict[str, Any]) -> None:
    """Gives the cluster its new service's names and passwords, and takes away the source's."""
    _rename_database_and_owner(connection, spec)
    logins = "SELECT rolname, shobj_description(oid, 'pg_authid') FROM pg_roles WHERE rolcanlogin"
    for login, comment in connection.execute(logins).fetchall():
        secret = spec["passwords"].get(login)
        if spec["in_place"] and not secret and comment != spec["managed_role_comment"]:
            continue  # The tenant's own login, whose password we could not restore.
        verifier = (
            secret
            and connection.pgconn.encrypt_password(
                secret.encode(), login.encode(), b"scram-sha-256"
            ).decode()
        )
        connection.execute(
            sql.SQL("ALTER ROLE {} PASSWORD {}").format(sql.Identifier(login), verifier)
        )


def _check_tables(work: Path) -> None:
    command = ("pg_amcheck", "--all", "--install-missing", "-h", work, "-U", "postgres")
    _run_or_exit("The backup's tables or indexes are damaged", *command)


class WalArchiveSnapshot:
    """A read-only snapshot of the archive. WAL that arrives later is past the target time."""

    def __init__(self, folder: Path, work: Path) -> None:
        self._links, self._requests_log = work / "archive", work / "requested"
        self._links.mkdir()
        self._requests_log.touch()
        # Chandlery 0.1.0 wrote the first kind, and Barman writes the others.
        for pattern in ("*.gz", "wals/*.history", "wals/*/*"):
            for file in folder.glob(pattern):
                with suppress(FileExistsError):
                    (self._links / file.name.removesuffix(".gz")).symlink_to(file)

    @property
    def restore_command(self) -> str:
        links, log = (shlex.quote(str(path)) for path in (self._links, self._requests_log))
        # 1 tells PostgreSQL that the archive ends here. A damaged file must not pass for that.
        # `barman get-wal` cannot tell the two apart, and starts Python for every segment.
        return (
            f"echo %f >>{log}; [ -L {links}/%f ] || exit 1;"
            f" {{ zstd -dq <{links}/%f >%p || gunzip <{links}/%f >%p; }} 2>/dev/null || exit 200"
        )

    def check_replayed(self, *, to_the_end: bool) -> None:
        """Fails if recovery stopped early, which PostgreSQL itself takes for the archive's end.

        It asks for the next segment only after it has read every record of the one before.
        """
        requested = [
            name
            for name in self._requests_log.read_text().split()
            if _SEGMENT_PATTERN.fullmatch(name)
        ]
        furthest = max((name[8:] for name in requested), default="")
        archived = [
            file.name for file in self._links.iterdir() if _SEGMENT_PATTERN.fullmatch(file.name)
        ]
        if unread := [name for name in archived if name[8:] == furthest and name in requested]:
            sys.exit(f"The WAL segment {max(unread)} is damaged in the archive.")
        if to_the_end and archived and max(archived)[8:] >= furthest:
            sys.exit(f"The archive's WAL does not lead on to its last segment, {max(archived)}.")


def _recover(data: Path, work: Path, spec: dict[str, Any]) -> None:
    target_time, is_drill = spec["target_time"], spec["is_drill"]
    archive, settings = WalArchiveSnapshot(Path(spec["archive"]), work), {}
    if target_time or is_drill:
        (data / "recovery.signal").touch()
        settings = {"restore_command": archive.restore_command}
    if is_drill:
        with _temporary_server(data, work, settings):
            archive.check_replayed(to_the_end=True)
            _check_tables(work)
        return
    target = (
        {"recovery_target_time": target_time, "recovery_target_action": "promote"}
        if target_time
        else {}
    )
    try:
        with _temporary_server(data, work, settings | target) as connection:
            _apply_names_and_passwords(connection, spec)
    except RecoveryError as failure:
        if _TARGET_NOT_REACHED_MESSAGE not in str(failure):
            raise
        archive.check_replayed(to_the_end=False)
        # Nothing was committed after the target time, so the archive's end has the same state.
        with _temporary_server(data, work, settings) as connection:
            _apply_names_and_passwords(connection, spec)


def _unpack(command: list[str], backup: Path, data: Path) -> None:
    """Has Barman build the data folder, with the backup's own WAL in `pg_wal`."""
    try:
        summary = barman.read_summary(backup)
        barman.verify_checksums(backup, summary["checksums"])
    except OSError as error:
        sys.exit(f"The backup cannot be read: {error.strerror}.")
    except (barman.StepError, ValueError, KeyError) as error:
        sys.exit(f"The backup is damaged: {error}.")
    # Barman writes beside its catalog, so it gets a folder of its own.
    server = data.with_name("barman")
    shutil.rmtree(server, ignore_errors=True)
    (server / barman.WORK_FOLDER).mkdir(parents=True)
    for name in ("meta", "parts", "wals"):
        (server / name).symlink_to(backup / name)
    options = ("--no-get-wal", "--staging-path", server / "staging", "--staging-location", "local")
    try:
        barman.run_barman(command, server, "restore", summary["id"], "data", *options)
        (server / "data").rename(data)
    except barman.StepError as error:
        sys.exit(f"Barman could not restore the backup: {str(error).rstrip('.')}.")
    finally:
        shutil.rmtree(server)


def _copy_plain(backup: Path, data: Path) -> None:
    """Copies a backup of Chandlery 0.1.0, which is a plain data folder."""
    _run_or_exit("The backup cannot be read", "cp", "-rT", "--reflink=auto", backup, data)
    _run_or_exit("The backup is damaged", "pg_verifybackup", "--quiet", data)


def main(spec: dict[str, Any]) -> None:
    backup, data, target = (Path(spec[key]) for key in ("backup", "partial", "target"))
    # Overrides whatever the tenant has set on their database.
    os.environ["PGOPTIONS"] = " ".join(f"-c {setting}" for setting in spec["session"])
    shutil.rmtree(data, ignore_errors=True)
    if os.access(backup / "parts", os.F_OK):
        _unpack(spec["barman"], backup, data)
    else:
        _copy_plain(backup, data)
    data.chmod(0o700)
    for file in [file for pattern in _SOURCE_ONLY_FILES for file in data.glob(pattern)]:
        file.unlink()
    for name in ("postgresql.conf", "postgresql.auto.conf"):
        (data / name).write_text("")
    with tempfile.TemporaryDirectory() as work:
        _recover(data, Path(work), spec)
    subprocess.run(["sync", "--file-system", data], check=True)
    data.rename(target)


if __name__ == "__main__":
    try:
        main(json.loads(Path(sys.argv[1]).read_text()))
    except RecoveryError as error:
        if unreadable := re.match(r'could not restore file "(.+)" from archive', str(error)):
            sys.exit(f"The WAL file {unreadable[1]} is damaged in the archive.")
        sys.exit(f"PostgreSQL could not recover the backup: {error}")
    except psycopg.Error as error:
        sys.exit(f"PostgreSQL could not prepare the copy: {str(error).splitlines()[0]}")
