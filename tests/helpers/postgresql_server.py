"""A real PostgreSQL on loopback, as the console's own database."""

import subprocess
from urllib.parse import quote

from chandlery.adapters.files import (
    engine_account,
    make_folder,
    subprocess_user_options,
    write_private,
)
from chandlery.adapters.ports import LOOPBACK
from chandlery.adapters.tools import ensure_installed
from chandlery.controller.families.postgresql.local.releases import DEFAULT_TOOLS
from tests.helpers.stack import free_port

PASSWORD = "p@ss:w/o#r%d,= ?"
_SETUP = f"""
CREATE ROLE chandlery LOGIN CREATEDB PASSWORD '{PASSWORD}'
CREATE DATABASE chandlery OWNER chandlery
"""


class PostgresqlServer:
    """A server with a database for the console, whose login is not a superuser."""

    def __init__(self, folder):
        self.port, self._account = free_port(), engine_account()
        self._data = make_folder(folder / "postgresql", owner=self._account)
        self.url = (
            f"postgresql://chandlery:{quote(PASSWORD, safe='')}@{LOOPBACK}:{self.port}/chandlery"
        )

    def __enter__(self):
        ensure_installed([DEFAULT_TOOLS])
        self._run("initdb", "--no-sync", "--encoding=UTF8", "--locale=C.UTF-8", "-U", "postgres")
        files = {
            "pg_hba.conf": f"host all chandlery {LOOPBACK}/32 scram-sha-256\n",
            "postgresql.conf": f"listen_addresses = '{LOOPBACK}'\nport = {self.port}\n"
            "unix_socket_directories = ''\nfsync = off\n",
        }
        for name, text in files.items():
            write_private(self._data / name, text, self._account)
        self._run("postgres", "--single", "-c", "exit_on_error=on", "postgres", stdin=_SETUP)
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()

    def start(self):
        self._run("pg_ctl", "start", "--log", self._data / "server.log")

    def stop(self):
        self._run("pg_ctl", "stop", "--mode=fast")

    def _run(self, program, *arguments, stdin=""):
        result = subprocess.run(
            [DEFAULT_TOOLS.program(program), *arguments],
            env={"PGDATA": str(self._data)},
            cwd="/",
            input=stdin,
            capture_output=True,
            text=True,
            check=False,
            **subprocess_user_options(self._account),
        )
        assert result.returncode == 0, result.stdout + result.stderr
