"""Runs a real MySQL or MariaDB on loopback, to stand for a customer's own database."""

import os
import subprocess
from contextlib import suppress

import pymysql
import pytest

from chandlery.adapters import pki
from chandlery.adapters.tools import ensure_installed, find_system_program
from chandlery.controller.families.mysql.local.server import TOOLS
from tests.helpers.broker import PROJECT_HOST
from tests.helpers.stack import free_port
from tests.helpers.waiting import eventually

USERNAME, PASSWORD, DATABASE = "reader", "p@ss:w/o#r%d,= ?ü", "saas"


class MysqlServer:
    """A server at the loopback address that the shared stack lets projects reach."""

    def __init__(self, folder, family="mysql"):
        self.folder, self.family, self.host, self.port = folder, family, PROJECT_HOST, free_port()
        self.authority = pki.create_ca("customers")

    def __enter__(self):
        common = [
            "--no-defaults",
            f"--datadir={self.folder / 'data'}",
            "--innodb-buffer-pool-size=16M",
        ]
        common += ["--user=root"] * (os.geteuid() == 0)
        if self.family == "mysql":
            ensure_installed([TOOLS])
            program, options = TOOLS.program("mysqld"), ["--mysqlx=off", "--skip-log-bin"]
            initialize = [program, *common, "--initialize-insecure"]
        else:
            program, options = find_system_program("mariadbd"), []
            if program is None:
                pytest.skip("This system has no mariadbd. scripts/test installs it on Debian.")
            initialize = [find_system_program("mariadb-install-db"), *common, "--skip-test-db"]
            initialize.append("--auth-root-authentication-method=normal")
        subprocess.run(initialize, capture_output=True, check=True)
        keys = pki.issue_certificate(self.authority, "server", hosts=[self.host])
        for name, text in (("cert", keys.certificate), ("key", keys.key)):
            (self.folder / name).write_text(text)
            options.append(f"--ssl-{name}={self.folder / name}")
        options += [
            f"--bind-address={self.host}",
            f"--port={self.port}",
            f"--socket={self.folder}/s",
        ]
        options += [
            "--skip-name-resolve",
            "--performance-schema=off",
            "--character-set-server=utf8mb4",
        ]
        self._process = subprocess.Popen([program, *common, *options], stderr=subprocess.DEVNULL)
        self._root = eventually(self._connect)
        self.run(f"CREATE DATABASE {DATABASE}", f"USE {DATABASE}")
        self.run(f"CREATE USER {USERNAME} IDENTIFIED BY '{PASSWORD}'")
        self.run(f"GRANT SELECT ON {DATABASE}.* TO {USERNAME}")
        return self

    def __exit__(self, *_):
        self._process.kill()
        self._process.wait()

    def run(self, *statements):
        for statement in statements:
            self._root.cursor().execute(statement)

    def insert(self, table, *rows):
        placeholders = ", ".join(["%s"] * len(rows[0]))
        self._root.cursor().executemany(f"INSERT INTO {table} VALUES ({placeholders})", rows)

    def _connect(self):
        with suppress(pymysql.OperationalError):
            return pymysql.connect(unix_socket=f"{self.folder}/s", user="root", autocommit=True)
        return None
