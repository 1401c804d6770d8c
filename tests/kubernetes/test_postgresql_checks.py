"""The Jobs as the API server stored them, run on real PostgreSQL."""

import json
import subprocess
from contextlib import contextmanager

import psycopg
import pytest

from chandlery.adapters.files import engine_account, make_folder, subprocess_user_options
from chandlery.adapters.kube.builtin import JOB, POD
from chandlery.adapters.ports import LOOPBACK
from chandlery.adapters.tools import ensure_installed
from chandlery.contract.kinds import DeletedService
from chandlery.contract.names import Label
from chandlery.controller.families.postgresql.kubernetes import names, tuning
from chandlery.controller.families.postgresql.local.releases import DEFAULT_TOOLS
from chandlery.controller.families.postgresql.wal import segment_end_lsn
from tests.helpers import manifests, postgres
from tests.helpers.stack import free_port, temporary_folder
from tests.helpers.waiting import eventually
from tests.kubernetes.environment import PROJECT
from tests.kubernetes.fake_operators import postgresql as cnpg
from tests.kubernetes.fake_operators.postgresql import DEVELOPMENT
from tests.kubernetes.simulator import name_of


class Server:
    def __init__(self, folder, host=LOOPBACK, port=None):
        self.folder, self.host, self.port = folder, host, port or free_port()
        self._account = engine_account()
        self.data = make_folder(folder / "data", owner=self._account)
        self.log, self.report = self.data / "log", folder / "report"

    def start(self, *settings):
        where = (f"listen_addresses={self.host}", f"port={self.port}", "unix_socket_directories=")
        options = " ".join(f"-c {option}" for option in (*where, *settings))
        self.control("pg_ctl", "start", "--log", self.log, "-o", options)

    @contextmanager
    def copy(self, *options):
        """A base backup that is yet to be started. Like a pod, it has the same port."""
        server = Server(make_folder(self.folder / "copy", 0o755), port=self.port)
        source = ("-h", self.host, "-p", str(self.port), "-U", "streaming_replica")
        self.sql("CREATE ROLE streaming_replica LOGIN REPLICATION")
        server.control("pg_basebackup", *source, "--checkpoint=fast", "--no-sync", *options)
        try:
            yield server
        finally:
            server.control("pg_ctl", "stop", "--mode=immediate")

    def control(self, program, *arguments):
        command = [DEFAULT_TOOLS.program(program), "-D", self.data, *arguments]
        subprocess.run(
            command,
            cwd="/",
            check=True,
            stdout=subprocess.DEVNULL,
            **subprocess_user_options(self._account),
        )

    def connect(self, user="chandlery", database="postgres"):
        return psycopg.connect(
            host=self.host, port=self.port, user=user, dbname=database, autocommit=True
        )

    def sql(self, statement, **login):
        with self.connect(**login) as connection:
            cursor = connection.execute(statement)
            return cursor.fetchall() if cursor.description else None

    def add_settings(self, settings):
        with (self.data / "postgresql.conf").open("a") as file:
            file.writelines(f"{key} = '{value}'\n" for key, value in settings.items())
        self.sql("SELECT pg_reload_conf()")

    def manage_roles(self, subject):
        """Creates and alters the roles as the operator would."""
        for role in subject.objects(names.CLUSTER)[0]["spec"]["managed"]["roles"]:
            name = role["name"]
            verb = (
                "ALTER"
                if self.sql(f"SELECT 1 FROM pg_roles WHERE rolname = '{name}'")
                else "CREATE"
            )
            self.sql(f'{verb} ROLE "{name}" {"LOGIN" if role["login"] else "NOLOGIN"}')
            self.sql(f"""COMMENT ON ROLE "{name}" IS '{role.get("comment", "")}'""")
            groups = f"""SELECT roleid::regrole::text FROM pg_auth_members
                WHERE pg_get_userbyid(member) = '{name}'"""
            for (group,) in self.sql(groups):
                self.sql(f'REVOKE {group} FROM "{name}"')
            for group in role.get("inRoles", []):
                self.sql(f'GRANT "{group}" TO "{name}"')

    def passes(self, subject, purpose):
        [job] = [item for item in subject.objects(JOB) if f"-{purpose}-" in name_of(item)]
        return self.run(job).returncode == 0

    def run(self, job, **variables):
        """One round of the Job's loop: its `sleep` ends it."""
        [container] = job["spec"]["template"]["spec"]["containers"]
        declared = {
            variable["name"]: variable["value"].replace("$$", "$")
            for variable in container["env"]
            if "value" in variable
        }
        overrides = {
            "PGHOST": self.host,
            "PGPORT": str(self.port),
            "PGSSLMODE": "disable",
            "PATH": postgres.PATH,
            "REPORT": str(self.report),
        }
        script = "sleep() { exit 1; }\n" + container["command"][-1].replace("$$", "$")
        result = subprocess.run(
            ["sh", "-c", script],
            env=declared | overrides | variables,
            check=False,
            stderr=subprocess.PIPE,
            text=True,
        )
        print(result.stderr)
        return result


@pytest.fixture
def server():
    ensure_installed([DEFAULT_TOOLS])
    with temporary_folder() as folder:
        instance = Server(folder, "127.0.0.2")  # A replica's connections come from 127.0.0.1.
        instance.control("initdb", "--no-sync", "--auth=trust", "--username=chandlery")
        instance.start()
        yield instance
        instance.control("pg_ctl", "stop", "--mode=immediate")


def test_the_checks_pass_only_on_an_engine_that_is_as_wanted(env, create, server):
    subject = create(DEVELOPMENT)
    user = env.tenant.create(manifests.user(subject.service, "etl", "ReadWrite"))
    env.until_reason(user, "Ready", "CredentialDelivered")
    server.sql("CREATE DATABASE app")
    server.sql("REVOKE CONNECT ON DATABASE app FROM PUBLIC")
    server.sql("ALTER DATABASE app SET default_transaction_read_only = on")
    assert not server.passes(subject, "logins")
    server.manage_roles(subject)
    assert server.passes(subject, "logins")
    server.sql("ALTER DATABASE app RESET ALL")

    env.patch(user, {"spec": {"access": "ReadOnly"}})
    env.until_matches(user, lambda stored: stored["status"]["access"] == "ReadOnly")
    assert not server.passes(subject, "logins")
    with server.connect("etl", "app") as session:
        session.execute("SELECT lo_create(7)")
        env.delete(user)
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
def test_a_restored_copy_takes_its_own_names_and_blocks_the_old_logins(env, create, server):
    source = create(DEVELOPMENT)
    server.manage_roles(source)
    server.sql("CREATE DATABASE app OWNER app")
    server.sql(
        "CREATE SCHEMA app; CREATE TABLE kept AS SELECT 1 AS n; CREATE EXTENSION citext;"
        "ALTER TABLE kept ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;"
        "CREATE POLICY own ON kept TO app USING (true)",
        user="app",
        database="app",
    )
    jobs = {}

    def note_jobs(simulator):
        jobs.update({name_of(job): job for job in simulator.all(JOB) if "keeper" in str(job)})

    env.fake_operators.add(note_jobs)
    _, copy = source.restore(source.back_up(), parameters={"database": "shop", "owner": "keeper"})
    env.fake_operators.remove(note_jobs)
    while_restoring = next(job for name, job in jobs.items() if "-logins-" in name)
    server.manage_roles(copy)
    server.sql("ALTER ROLE keeper PASSWORD 'new'")
    password = "SELECT rolpassword FROM pg_authid WHERE rolname = 'keeper'"
    before = server.sql(password)
    assert (server.run(while_restoring).returncode, server.passes(copy, "logins")) == (0, True)
    assert server.sql(password) == before
    server.sql("DROP EXTENSION citext", user="keeper", database="shop")
    assert server.sql("DELETE FROM kept RETURNING n", user="keeper", database="shop") == [(1,)]
    with pytest.raises(psycopg.OperationalError, match="not permitted to log in"):
        server.connect("app", "shop")
    copy.delete()


@pytest.mark.long
def test_a_removed_logins_sessions_end_on_replicas_too(env, create, server):
    subject = create(DEVELOPMENT)
    user = env.tenant.create(manifests.user(subject.service, "etl"))
    env.until_reason(user, "Ready", "CredentialDelivered")
    server.manage_roles(subject)
    server.sql("CREATE DATABASE app OWNER app")
    with server.copy("--write-recovery-conf") as replica:
        replica.start()
        eventually(
            lambda: server.sql("SELECT 1 FROM pg_stat_replication WHERE state = 'streaming'")
        )
        with replica.connect("etl", "app") as removed, replica.connect("app", "app") as staying:
            env.delete(user)
            server.manage_roles(subject)
            eventually(lambda: server.passes(subject, "logins"))
            staying.execute("SELECT 1")
            with pytest.raises(psycopg.OperationalError):
                removed.execute("SELECT 1")


@pytest.mark.long
def test_maintenance_repairs_every_database_and_its_report_reaches_the_preview(env, create, server):
    subject = create(DEVELOPMENT)
    server.manage_roles(subject)
    server.sql("CREATE DATABASE app OWNER app")
    server.sql("""CREATE DATABASE "it's $(odd)=1" OWNER app""")
    # The Job waits for the release that it is meant for.
    assert not server.passes(subject, "upkeep")
    assert (
        subject.request("MinorUpgrade", **DEVELOPMENT.requests["MinorUpgrade"])["phase"]
        == "Succeeded"
    )
    for database in ("app", "it's $(odd)=1"):
        server.sql("CREATE EXTENSION citext VERSION '1.4'", database=database)
        server.sql("CREATE UNLOGGED TABLE cache AS SELECT 1", user="app", database=database)
    assert server.passes(subject, "upkeep")
    for database in ("app", "it's $(odd)=1"):
        owner, reader = ({"user": user, "database": database} for user in ("app", "readonly"))
        assert server.sql(
            "SELECT extversion FROM pg_extension WHERE extname = 'citext'", **owner
        ) == [("1.6",)]
        server.sql("DROP EXTENSION citext; CREATE TABLE later AS SELECT 2", **owner)
        assert server.sql("TABLE cache UNION ALL TABLE later", **reader) == [(1,), (2,)]
        for statement in ("TABLE pg_authid", "SELECT lo_create(0)"):
            with pytest.raises(psycopg.errors.InsufficientPrivilege):
                server.sql(statement, **reader)

    [job] = [item for item in subject.objects(JOB) if "-tables-" in name_of(item)]
    pod = env.until(lambda: env.simulator.get(POD, f"{name_of(job)}-x"))
    ended = {"terminated": {"exitCode": 0, "message": server.report.read_text()}}
    container = {"name": "tables", "image": "x", "imageID": "", "ready": False, "restartCount": 0}
    env.simulator.status(POD, pod, containerStatuses=[container | {"state": ended}])
    env.until(lambda: "unloggedTables" in subject.status)
    listed = {"names": ["public.cache", "it's $(odd)=1.public.cache"], "count": 2}
    assert subject.back_up()["status"]["recovery"]["unloggedTables"] == listed


def test_an_engine_that_an_earlier_release_retained_gets_current_privileges(env, create, server):
    subject = create(DEVELOPMENT)
    subject.delete("Retain")
    [cluster], namespace = subject.objects(names.CLUSTER), env.simulator.namespace
    [record] = env.admin.items(DeletedService.API, PROJECT, f"{Label.SERVICE_UID}={subject.uid}")
    earlier = [
        role | {"inRoles": ["pg_read_all_data"] * (role["name"] == "readonly")}
        for role in cluster["spec"]["managed"]["roles"]
        if "-" not in role["name"]
    ]
    roles = {"spec": {"managed": {"roles": earlier}}}
    env.admin.patch(names.CLUSTER, name_of(cluster), namespace, roles)
    for job in subject.objects(JOB):
        env.admin.delete(JOB, name_of(job), namespace)
    server.manage_roles(subject)
    server.sql("CREATE DATABASE app OWNER app")
    server.sql("CREATE TABLE kept AS SELECT 1", user="app", database="app")
    assert server.sql("TABLE pg_authid", user="readonly")

    forgotten = {"status": {"kept": None}}
    env.admin.patch(DeletedService.API, name_of(record), PROJECT, forgotten, subresource="status")
    env.until_matches(record, lambda stored: "kept" in stored["status"])
    assert subject.objects(names.CLUSTER)[0]["spec"] == cluster["spec"]
    server.manage_roles(subject)
    assert server.passes(subject, "upkeep")
    assert server.sql("TABLE kept", user="readonly", database="app") == [(1,)]
    with pytest.raises(psycopg.errors.InsufficientPrivilege):
        server.sql("TABLE pg_authid", user="readonly")
    env.patch(record, {"spec": {"keepEngine": False}})
    env.until(lambda: subject.everything() == {})


def begin_a_drill(subject):
    """Returns the scratch Cluster and the Job that checks it, once both are there."""
    env = subject.env
    env.plane.context.clear_caches()
    env.patch(subject.service, {"metadata": {"annotations": {"chandlery.internal/drill": "true"}}})

    def find_jobs():
        env.plane.context.clear_caches()
        return [job for job in subject.objects(JOB) if "-replayed-" in name_of(job)]

    [job] = env.until(find_jobs)
    [cluster] = [item for item in subject.objects(names.CLUSTER) if name_of(item).endswith("-try")]
    return cluster, job


def test_a_drill_asks_for_the_whole_archive_and_fails_with_the_cause(env, create):
    subject = create(DEVELOPMENT)
    backup, [serving] = subject.back_up(), subject.objects(names.CLUSTER)
    second = cnpg.archive_segment(env.simulator, serving)
    env.simulator.failing["replayed"] = "Replay ended early."
    cluster, job = begin_a_drill(subject)
    assert cluster["spec"]["bootstrap"]["recovery"]["recoveryTarget"] == {
        "backupID": backup["status"]["backup"]["id"]
    }
    assert "plugins" not in cluster["spec"]
    last = max(key for key in subject.files() if "/wals/" in key)[-27:-3]
    assert last in str(job["spec"])
    failed = env.until_reason(subject.service, "RestoreProven", "DrillFailed")
    assert "Replay ended early." in manifests.condition(failed, "RestoreProven")["message"]

    env.simulator.failing.clear()
    assert "replayed to the end" in subject.drill()["message"]
    cnpg.archive_segment(env.simulator, serving)
    env.bucket.remove([key for key in subject.files() if second in key])
    env.plane.context.clear_caches()
    assert f"segment {second} is missing" in subject.drill()["message"]


@pytest.mark.long
@pytest.mark.parametrize("damaged", [False, True])
def test_a_drills_job_fails_unless_recovery_reached_the_archives_end(create, server, damaged):
    subject = create(DEVELOPMENT)
    subject.back_up()
    _, job = begin_a_drill(subject)
    with server.copy() as scratch:
        segments = []
        for number in range(2):
            server.sql(f"CREATE TABLE t{number} AS SELECT generate_series(1, 1000)")
            segments += server.sql("SELECT pg_walfile_name(pg_switch_wal())")[0]
        for name in segments:
            wal = (server.data / "pg_wal" / name).read_bytes()
            if damaged and name == segments[-1]:
                wal = wal[:9000] + b"\xff" * 64 + wal[9064:]
            (scratch.folder / name).write_bytes(wal)
            (scratch.folder / name).chmod(0o644)
        (scratch.data / "recovery.signal").touch()
        scratch.start(f"restore_command='cp {scratch.folder}/%f %p'")
        eventually(lambda: scratch.sql("SELECT pg_is_in_recovery()") == [(False,)])
        result = scratch.run(
            job, GIVEN=json.dumps({"end": segment_end_lsn(segments[-1]), "last": segments[-1]})
        )
    assert result.returncode == damaged
    assert (f"Replay ended in the WAL segment {segments[-1]}" in result.stderr) == damaged


def test_the_ranges_of_settings_lie_within_postgresqls_own(server):
    units = {"kB": 1024, "8kB": 8192, "ms": 1000, "s": 10**6}
    for key, (unit, minimum, maximum) in tuning.SETTING_RANGES.items():
        [real] = server.sql(
            f"SELECT unit, min_val::int, max_val::int FROM pg_settings WHERE name = '{key}'"
        )
        assert (units[real[0]], real[1] <= minimum, real[2]) == (unit, True, maximum), key
