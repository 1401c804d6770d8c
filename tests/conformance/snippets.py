"""Runs the Connect card's snippets as somebody would who copied them into a folder."""

import io
import os
import shutil
import subprocess
import sys
from functools import cache, partial
from string import Template

import pytest

from chandlery.adapters.tools import tools_folder

NEED_DOWNLOADS = ("SQLAlchemy", "Node", "JDBC", "Go")
PROGRAMS = ("Python", "Django", *NEED_DOWNLOADS)
_PASSWORD_VARIABLES = ("PGPASSWORD", "MYSQL_PWD", "VALKEY_PASSWORD", "CLICKHOUSE_PASSWORD")
_NPM = ("pg@8.23.1", "mysql2@3.27.0", "redis@6.4.0")
_MAVEN = ("org.postgresql:postgresql:42.7.5", "org.mariadb.jdbc:mariadb-java-client:3.5.2")
_GO = (
    "github.com/jackc/pgx/v5@v5.14.1",
    "github.com/go-sql-driver/mysql@v1.11.0",
    "github.com/redis/go-redis/v9@v9.24.1",
)
_USE_DJANGO_SETTINGS = """\
import django, snippet
from django.core.cache import cache
from django.db import connection

django.setup()
if hasattr(snippet, "CACHES"):
    print(cache.get_or_set("from-django", "cached", 1))
else:
    cursor = connection.cursor()
    cursor.execute("SELECT version()")
    print(cursor.fetchone())
"""


class SnippetRunner:
    def __init__(self, folder):
        self.folder = folder
        self._prepare = cache(self._install)

    def run(self, family, snippet, login):
        (self.folder / "ca.crt").write_text(login["ca.crt"])
        code = Template(snippet.template).substitute(login, database="app", ca_file="ca.crt")
        # The system's clients come first: on Debian, `mysql` is MariaDB's.
        tool_paths = (str(path) for path in tools_folder().glob(f"{family}-*/bin"))
        environment = os.environ | {
            "PATH": os.pathsep.join([os.environ["PATH"], *tool_paths]),
            "PYTHONPATH": "python-packages",
            "PYTHONDONTWRITEBYTECODE": "1",
            "DJANGO_SETTINGS_MODULE": "snippet",
        }
        run = partial(
            subprocess.run,
            cwd=self.folder,
            capture_output=True,
            text=True,
            timeout=600,
            check=False,
        )
        password = login["password"]
        if snippet.title in PROGRAMS:
            secrets = dict.fromkeys(_PASSWORD_VARIABLES, password)
            return run(self._program(snippet.title, code), env=environment | secrets)
        # In a session of its own, a client asks for the password on its input.
        own_home = environment | {"HOME": str(self.folder)}
        shell = partial(run, ["sh", "-c", code], env=own_home, start_new_session=True)
        statement = "PING" if family == "valkey" else "SELECT 111111 * 3;"
        if family != "clickhouse":
            # MariaDB's client drops what else is in the buffer from which it read the password.
            return shell(input=password + "\n" * io.DEFAULT_BUFFER_SIZE + f"{statement}\n")
        keyboard, terminal = os.openpty()  # ClickHouse's asks only at a terminal.
        with os.fdopen(keyboard, "wb", 0) as typing, os.fdopen(terminal, "rb") as stdin:
            typing.write(f"{password}\n{statement}\nexit\n".encode())
            return shell(stdin=stdin)

    def _program(self, title, code):
        self._prepare(title)
        file, command = {
            "Django": ("snippet.py", [sys.executable, "-c", _USE_DJANGO_SETTINGS]),
            "Node": ("snippet.mjs", ["node", "snippet.mjs"]),
            "JDBC": ("Connect.java", ["java", "-cp", "jars/*", "Connect.java"]),
            "Go": ("snippet.go", ["go", "run", "-mod=mod", "snippet.go"]),
        }.get(title, ("snippet.py", [sys.executable, "snippet.py"]))
        (self.folder / file).write_text(code)
        return command

    def _install(self, title):
        pip = [sys.executable, "-m", "pip", "install", "--target=python-packages"]
        copy_jar = ["mvn", "-B", "-q", "dependency:copy", "-DoutputDirectory=jars"]
        for command in {
            "SQLAlchemy": [[*pip, "sqlalchemy==2.1.10"]],
            "Node": [["npm", "install", "--prefix=.", "--no-audit", "--ignore-scripts", *_NPM]],
            "JDBC": [[*copy_jar, f"-Dartifact={artifact}"] for artifact in _MAVEN],
            "Go": [["go", "mod", "init", "snippet"], ["go", "get", *_GO]],
        }.get(title, ()):
            if not shutil.which(command[0]):
                pytest.skip(f"The {title} snippets need {command[0]}, which this system lacks.")
            subprocess.run(command, cwd=self.folder, check=True, timeout=600)
