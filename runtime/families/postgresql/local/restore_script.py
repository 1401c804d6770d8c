"""Makes a stopped cluster from a backup, and the archive up to a moment. It changes neither.

Runs on PostgreSQL's own Python, so it imports nothing of ours. Its last line says why it failed.
"""

import json
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import psycopg
from psycopg import sql

_SHORT_OF_TARGET = "recovery ended before configured recovery target was reached"
_LEFT_BY_THE_SOURCE = (
    "standby.signal",
    "patroni.dynamic.json",
    "postgresql.base.conf",
    "backup_manifest",
)
_OWN_DATABASES = ["postgres", "template0", "template1"]

Connection = psycopg.Connection[tuple[Any, ...]]


class RecoveryFailed(Exception):
    pass


def _check(what: str, *command: str | Path) -> None:
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode:
        said = (done.stderr or done.stdout).strip().partition("\n")[0]
        sys.exit(f"{what}: {said.partition('error: ')[2] or said}")


@contextmanager
def _opened(data: Path, work: Path, settings: dict[str, str]) -> Iterator[Connection]:
    """Only on a socket, in a folder that nobody else can enter."""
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
                    line.partition(mark)[2].strip()
                    for line in lines
                    for mark in ("FATAL:", "PANIC:")
                )
                raise RecoveryFailed(
                    next(
                        (each for each in causes if each and "database system is" not in each),
                        "It stopped.",
                    )
                )
            with connection:
                yield connection
        finally:
            if server.poll() is None:
                subprocess.run(["pg_ctl", "stop", "-s", "-t", "3600", "-D", data], check=True)


def _adopt(connection: Connection, order: dict[str, Any]) -> None:
    """Gives the cluster its new service's names and passwords, and takes away the source's."""
    tenants = "SELECT datname, pg_get_userbyid(datdba) FROM pg_database WHERE datname <> ALL(%s)"
    for found in connection.execute(tenants, [_OWN_DATABASES]).fetchall()[:1]:
        for kind, old, new in zip(
            ("DATABASE", "ROLE"), found, (order["database"], order["owner"]), strict=True
        ):
            if old != new:
                rename = sql.SQL("ALTER {} {} RENAME TO {}")
                connection.execute(
                    rename.format(sql.SQL(kind), sql.Identifier(old), sql.Identifier(new))
                )
    logins = "SELECT rolname, shobj_description(oid, 'pg_authid') FROM pg_roles WHERE rolcanlogin"
    for login, mark in connection.execute(logins).fetchall():
        secret = order["passwords"].get(login)
        if order["in_place"] and not secret and mark != order["mark"]:
            continue  # The tenant's own, which we could not give back.
        verifier = (
            secret
            and connection.pgconn.encrypt_password(
                secret.encode(), login.encode(), b"scram-sha-256"
            ).decode()
        )
        connection.execute(
            sql.SQL("ALTER ROLE {} PASSWORD {}").format(sql.Identifier(login), verifier)
        )


def _recover(data: Path, work: Path, order: dict[str, Any], settings: dict[str, str]) -> None:
    with _opened(data, work, settings) as connection:
        if order["inspect"]:
            _check(
                "Its tables or indexes are damaged",
                "pg_amcheck",
                "--all",
                "--install-missing",
                "-h",
                work,
                "-U",
                "postgres",
            )
        else:
            _adopt(connection, order)


def _reading(archive: Path, work: Path) -> str:
    """The command that reads the archive as it is now. What arrives later is past the moment."""
    for file in archive.glob("*.gz"):
        (work / file.name).symlink_to(file)
    packed = f"{shlex.quote(str(work))}/%f.gz"
    # 1 tells PostgreSQL that the archive ends here. A damaged file must not pass for that.
    return f"[ -L {packed} ] || exit 1; gunzip <{packed} >%p || exit 200"


def main(order: dict[str, Any]) -> None:
    backup, data, whole = (Path(order[key]) for key in ("backup", "draft", "whole"))
    # Whatever the tenant has set on their database.
    os.environ["PGOPTIONS"] = "-c statement_timeout=0 -c default_transaction_read_only=off"
    shutil.rmtree(data, ignore_errors=True)
    _check("The backup cannot be read", "cp", "-rT", "--reflink=auto", backup, data)
    _check("The backup is damaged", "pg_verifybackup", "--quiet", data)
    data.chmod(0o700)
    for name in _LEFT_BY_THE_SOURCE:
        (data / name).unlink(missing_ok=True)
    for name in ("postgresql.conf", "postgresql.auto.conf"):
        (data / name).write_text("")
    with tempfile.TemporaryDirectory() as work:
        archive, target = {}, {}
        if order["moment"]:
            (data / "recovery.signal").touch()
            archive = {"restore_command": _reading(Path(order["archive"]), Path(work))}
            target = {"recovery_target_time": order["moment"], "recovery_target_action": "promote"}
        try:
            _recover(data, Path(work), order, archive | target)
        except RecoveryFailed as failure:
            if _SHORT_OF_TARGET not in str(failure):
                raise
            # Nothing was committed after the moment, so the archive's end is the state at it.
            _recover(data, Path(work), order, archive)
    subprocess.run(["sync", "--file-system", data], check=True)
    data.rename(whole)


if __name__ == "__main__":
    try:
        main(json.loads(Path(sys.argv[1]).read_text()))
    except RecoveryFailed as error:
        sys.exit(f"PostgreSQL could not recover it: {error}")
