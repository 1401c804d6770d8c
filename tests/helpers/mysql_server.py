"""A real MySQL or MariaDB on loopback, as a SaaS company's own."""

import os
import subprocess
from contextlib import suppress

import pymysql
import pytest

from chandlery.adapters import pki
from chandlery.adapters.tools import ensure_installed, find_system_program
from chandlery.controller.families.mysql.local.server import TOOLS
from tests.helpers.broker import FOR_PROJECTS
from tests.helpers.stack import free_port
from tests.helpers.waiting import eventually

USERNAME, PASSWORD, DATABASE = "reader", "p@ss:w/o#r%d,= ?ü", "saas"


class MysqlServer:
    """It listens where the shared stack lets projects' addresses lead."""

    def __init__(self, folder, family="mysql"):
        self.folder, self.family, self.host, self.port = folder, family, FOR_PROJECTS, free_port()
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
            program, own = TOOLS.program("mysqld"), ["--mysqlx=off", "--skip-log-bin"]
            first = [program, *common, "--initialize-insecure"]
        else:
            program, own = find_system_program("mariadbd"), []
            if program is None:
                pytest.skip("This system has no mariadbd. scripts/test installs it on Debian.")
            first = [find_system_program("mariadb-install-db"), *common, "--skip-test-db"]
            first.append("--auth-root-authentication-method=normal")
        subprocess.run(first, capture_output=True, check=True)
        keys = pki.issue_certificate(self.authority, "server", hosts=[self.host])
        for name, text in (("cert", keys.certificate), ("key", keys.key)):
            (self.folder / name).write_text(text)
            own.append(f"--ssl-{name}={self.folder / name}")
        own += [f"--bind-address={self.host}", f"--port={self.port}", f"--socket={self.folder}/s"]
        own += ["--skip-name-resolve", "--performance-schema=off", "--character-set-server=utf8mb4"]
        self._process = subprocess.Popen([program, *common, *own], stderr=subprocess.DEVNULL)
        self._root = eventually(self._connect)
        self.run(f"CREATE DATABASE {DATABASE}", f"USE {DATABASE}")
        self.run(f"CREATE USER {USERNAME} IDENTIFIED BY '{PASSWORD}'")
        self.run(f"GRANT SELECT ON {DATABASE}.* TO {USERNAME}")
        return self

    def __exit__(self, *_):
        self._process.kill()
        self._process.wait()

    def run(self, *statements):
        for each in statements:
            self._root.cursor().execute(each)

    def insert(self, table, *rows):
        marks = ", ".join(["%s"] * len(rows[0]))
        self._root.cursor().executemany(f"INSERT INTO {table} VALUES ({marks})", rows)

    def _connect(self):
        with suppress(pymysql.OperationalError):
            return pymysql.connect(unix_socket=f"{self.folder}/s", user="root", autocommit=True)
        return None
