import os
import subprocess
import tempfile
from contextlib import closing, contextmanager

import psycopg

from chandlery.controller.families.postgresql.local.releases import DEFAULT_TOOLS

PATH = f"{DEFAULT_TOOLS.prefix}/bin:{os.environ['PATH']}"


def attempt(credential, statement, **environment):
    """The real psql, on a delivered Secret's URI and CA."""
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
    done = attempt(credential, statement)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


@contextmanager
def session(credential):
    with tempfile.NamedTemporaryFile("w") as ca:
        ca.write(credential["ca.crt"])
        ca.flush()
        with closing(
            psycopg.connect(credential["uri"], sslrootcert=ca.name, autocommit=True)
        ) as open_:
            yield open_


def as_login(credential, username, password):
    """The same address, with another login."""
    return credential | {
        "uri": f"postgresql://{username}:{password}@{credential['uri'].rpartition('@')[2]}"
    }


def walsenders(credential):
    """Any login may count the replicas that its primary feeds."""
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
    done = subprocess.run([*command, *arguments], capture_output=True, text=True, check=False)
    assert "Successfully" in done.stdout, done.stdout + done.stderr
    return True
