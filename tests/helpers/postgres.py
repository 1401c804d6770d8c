"""Connects to a PostgreSQL service with the credentials of a delivered Secret."""

import os
import subprocess
import tempfile
from contextlib import closing, contextmanager

import psycopg

from chandlery.controller.families.postgresql.local.releases import DEFAULT_TOOLS

PATH = f"{DEFAULT_TOOLS.prefix}/bin:{os.environ['PATH']}"


def attempt(credential, statement, **environment):
    """Runs psql with a delivered Secret's URI and CA, without checking its exit status."""
    return run(credential, ["psql", credential["uri"], "-XAtqw", "-c", statement], **environment)


def run(credential, command, **environment):
    with tempfile.NamedTemporaryFile("w") as ca:
        ca.write(credential["ca.crt"])
        ca.flush()
        return subprocess.run(
            command,
            env={"PATH": PATH, "PGSSLROOTCERT": ca.name, "PGCONNECT_TIMEOUT": "10", **environment},
            capture_output=True,
            text=True,
            timeout=120,
            check=False,
        )


def psql(credential, statement):
    result = attempt(credential, statement)
    assert result.returncode == 0, result.stderr
    return result.stdout.strip()


@contextmanager
def session(credential):
    with tempfile.NamedTemporaryFile("w") as ca:
        ca.write(credential["ca.crt"])
        ca.flush()
        with closing(
            psycopg.connect(credential["uri"], sslrootcert=ca.name, autocommit=True)
        ) as connection:
            yield connection


def as_login(credential, username, password):
    """Returns the credential with another username and password in its URI."""
    return credential | {
        "uri": f"postgresql://{username}:{password}@{credential['uri'].rpartition('@')[2]}"
    }


def walsenders(credential):
    """Counts the replicas that stream from the primary. Any login may do so."""
    return int(psql(credential, "SELECT count(*) FROM pg_stat_replication"))


def patronictl(engine_folder, *arguments):
    config = engine_folder / "config" / "member-1.yml"
    command = [
        DEFAULT_TOOLS.program("python"),
        "-I",
        "-c",
        "from patroni.ctl import ctl; ctl()",
        "-c",
        config,
    ]
    result = subprocess.run([*command, *arguments], capture_output=True, text=True, check=False)
    assert "Successfully" in result.stdout, result.stdout + result.stderr
    return True
