"""The Jobs as the API server stored them, run on real PostgreSQL."""

import subprocess

import psycopg
import pytest

from adapters.files import as_account, engine_account, make_folder
from adapters.kube.builtin import JOB
from adapters.ports import LOOPBACK
from adapters.tools import ensure
from runtime.families.postgresql import DEFAULT_TOOLS
from runtime.families.postgresql.kubernetes import names, tuning
from tests.kubernetes.players.postgresql import DEVELOPMENT
from tests.kubernetes.stage import name_of
from tests.support import manifests, postgres
from tests.support.stack import free_port, open_folder


class Server:
    def __init__(self, folder):
        self.port, self._account = free_port(), engine_account()
        self._data = make_folder(folder / "data", owner=self._account)
        self.log = self._data / "log"

    def control(self, program, *arguments):
        command = [DEFAULT_TOOLS.program(program), "-D", self._data, *arguments]
        subprocess.run(
            command, cwd="/", check=True, stdout=subprocess.DEVNULL, **as_account(self._account)
        )

    def connect(self, user="chandlery", database="postgres"):
        return psycopg.connect(
            host=LOOPBACK, port=self.port, user=user, dbname=database, autocommit=True
        )

    def sql(self, statement, **login):
        with self.connect(**login) as connection:
            cursor = connection.execute(statement)
            return cursor.fetchall() if cursor.description else None

    def add_settings(self, settings):
        with (self._data / "postgresql.conf").open("a") as file:
            file.writelines(f"{key} = '{value}'\n" for key, value in settings.items())
        self.sql("SELECT pg_reload_conf()")

    def manage_roles(self, subject):
        """As the operator would."""
        for role in subject.objects(names.CLUSTER)[0]["spec"]["managed"]["roles"]:
            name = role["name"]
            verb = (
                "ALTER"
                if self.sql(f"SELECT 1 FROM pg_roles WHERE rolname = '{name}'")
                else "CREATE"
            )
            self.sql(f"{verb} ROLE {name} {'LOGIN' if role['login'] else 'NOLOGIN'}")
            self.sql(f"COMMENT ON ROLE {name} IS '{role['comment']}'")
            self.sql(f"REVOKE pg_write_all_data FROM {name}")
            for group in role.get("inRoles", []):
                self.sql(f"GRANT {group} TO {name}")

    def passes(self, subject, purpose):
        """One round of the Job's loop: its `sleep` ends it."""
        [job] = [each for each in subject.objects(JOB) if f"-{purpose}-" in name_of(each)]
        [container] = job["spec"]["template"]["spec"]["containers"]
        given = {
            each["name"]: each["value"].replace("$$", "$")
            for each in container["env"]
            if "value" in each
        }
        here = {
            "PGHOST": LOOPBACK,
            "PGPORT": str(self.port),
            "PGSSLMODE": "disable",
            "PATH": postgres.PATH,
        }
        script = "sleep() { exit 1; }\n" + container["command"][-1].replace("$$", "$")
        return subprocess.run(["sh", "-c", script], env=given | here, check=False).returncode == 0


@pytest.fixture
def server():
    ensure([DEFAULT_TOOLS])
    with open_folder() as folder:
        made = Server(folder)
        made.control("initdb", "--no-sync", "--auth=trust", "--username=chandlery")
        options = f"-c port={made.port} -c unix_socket_directories="
        made.control("pg_ctl", "start", "--log", made.log, "-o", options)
        yield made
        made.control("pg_ctl", "stop", "--mode=immediate")


def test_the_checks_pass_only_on_an_engine_that_is_as_wanted(world, create, server):
    subject = create(DEVELOPMENT)
    user = world.tenant.create(manifests.user(subject.service, "etl", "ReadWrite"))
    world.until_reason(user, "Ready", "CredentialDelivered")
    server.sql("CREATE DATABASE app")
    server.sql("REVOKE CONNECT ON DATABASE app FROM PUBLIC")
    server.sql("ALTER DATABASE app SET default_transaction_read_only = on")
    assert not server.passes(subject, "logins")
    server.manage_roles(subject)
    assert server.passes(subject, "logins")
    server.sql("ALTER DATABASE app RESET ALL")

    world.patch(user, {"spec": {"access": "ReadOnly"}})
    world.until_that(user, lambda each: each["status"]["access"] == "ReadOnly")
    assert not server.passes(subject, "logins")
    with server.connect("etl", "app") as session:
        session.execute("SELECT lo_create(7)")
        world.delete(user)
        server.manage_roles(subject)
        assert server.passes(subject, "logins")
        with pytest.raises(psycopg.OperationalError):
            session.execute("SELECT 1")
    assert server.sql(
        "SELECT lomowner::regrole::text FROM pg_largeobject_metadata", database="app"
    ) == [("app",)]

    assert not server.passes(subject, "settings")
    settings = subject.objects(names.CLUSTER)[0]["spec"]["postgresql"]["parameters"]
    server.add_settings(settings)
    assert not server.passes(subject, "settings")
    server.control("pg_ctl", "restart", "--log", server.log)
    assert server.passes(subject, "settings")


@pytest.mark.long
def test_a_restored_copy_takes_its_own_names_and_shuts_the_old_logins_out(create, server):
    source = create(DEVELOPMENT)
    server.manage_roles(source)
    server.sql("CREATE DATABASE app OWNER app")
    server.sql("CREATE TABLE kept AS SELECT 1 AS n", user="app", database="app")
    _, copy = source.restore(source.back_up(), parameters={"database": "shop", "owner": "keeper"})
    server.manage_roles(copy)
    assert server.passes(copy, "logins")
    assert server.sql("DELETE FROM kept RETURNING n", user="keeper", database="shop") == [(1,)]
    with pytest.raises(psycopg.OperationalError, match="not permitted to log in"):
        server.connect("app", "shop")
    copy.delete()


def test_the_ranges_of_settings_lie_within_postgresqls_own(server):
    units = {"kB": 1024, "8kB": 8192, "ms": 1000, "s": 10**6}
    for key, (unit, least, most) in tuning.LIMITS.items():
        [real] = server.sql(
            f"SELECT unit, min_val::int, max_val::int FROM pg_settings WHERE name = '{key}'"
        )
        assert (units[real[0]], real[1] <= least, real[2]) == (unit, True, most), key
