"""Runs the last step of a restore on Kubernetes, against the temporary server in its own pod."""

import json
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pymysql
from pymysql.cursors import Cursor

from chandlery.controller.families.mysql.restore import events
from chandlery.controller.families.mysql.restore.definitions import (
    RESET_SESSION_SQL,
    MySqlRestoreError,
)
from chandlery.controller.families.mysql.restore.takeover import take_over


def main(scratch: Path, owner: str, database: str) -> None:
    @contextmanager
    def log_in(username: str, password: str) -> Iterator[Cursor]:
        socket = str(scratch / "socket")
        with pymysql.connect(
            unix_socket=socket, user=username, password=password, autocommit=True, ssl_disabled=True
        ) as connection:
            cursor = connection.cursor()
            cursor.execute(f"{RESET_SESSION_SQL}, wait_timeout = 86400")
            yield cursor

    source = (scratch / "database.txt").read_text().strip()
    enabled = {
        bytes.fromhex(name).decode() for name in (scratch / "events.txt").read_text().split()
    }
    with log_in("root", os.environ["MYSQL_PWD"]) as admin:
        take_over(admin, log_in, owner, source, database)
        events.postpone(admin, database, owner, enabled)
        for statement in json.loads(Path(os.environ["CODE"], "last.json").read_bytes()):
            admin.execute(statement)


if __name__ == "__main__":
    try:
        main(Path(os.environ["SCRATCH"]), os.environ["OWNER"], os.environ["DATABASE"])
    except (MySqlRestoreError, pymysql.Error) as error:
        sys.exit(" ".join(str(error.args[-1]).split()))
