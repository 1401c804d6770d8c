"""Services on one server cannot read each other's files, nor use more than they booked."""

import json
import ssl
import time
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from uuid import uuid4

import psutil
import psycopg
import pytest
import redis
import urllib3

from chandlery.adapters.etcd import build_key_range
from chandlery.controller.planes.interface import BackupSource
from tests.health.conftest import BareEngine
from tests.helpers.waiting import eventually
from tests.isolation.conftest import is_settled, list_cgroups, require_cgroups
from tests.isolation.files import filter_readable

pytestmark = pytest.mark.slow

# It needs about 450 MiB.
SORT = """SELECT count(*) FROM (
    SELECT repeat('x', 1000) || n AS line FROM generate_series(1, 400000) n ORDER BY 1 OFFSET 0
) sorted WHERE line IS NOT NULL"""
SMALLEST_MEMORY = dict.fromkeys(("postgresql", "valkey", "mysql", "mariadb"), "512Mi") | {
    "clickhouse": "1Gi"
}
_MYSQL_LOAD = (
    "CREATE TABLE big (id serial, line text)",
    "INSERT INTO big (line) VALUES (repeat('x', 2000))",
    *["INSERT INTO big (line) SELECT line FROM big"] * 18,
)
# Each writes more than the engine's caches hold.
LOADS = {
    "postgresql": ["CREATE TABLE big AS SELECT repeat('x', 1000) FROM generate_series(1, 6e5)"],
    "valkey": [f"SETRANGE big-{number} {2**20} x" for number in range(600)],
    "mysql": _MYSQL_LOAD,
    "mariadb": _MYSQL_LOAD,
    "clickhouse": [
        "CREATE TABLE big ENGINE = MergeTree ORDER BY n AS SELECT rand64() AS n FROM"
        " numbers(50000000)"
    ],
}


@pytest.fixture(scope="module")
def pair(server):
    return server.create("postgresql", memory="256Mi"), server.create("postgresql")


def back_up(db):
    name = f"backup-{uuid4().hex[:8]}"
    eventually(lambda: db.driver.backups.back_up(db.engine, name))
    return BackupSource(db.engine.id, name, db.engine.configuration.data_id)


def list_processes(db):
    uid = db.plane.account_for(db.engine.id).uid
    processes = psutil.process_iter(["uids", "cmdline"])
    return [process for process in processes if process.info["uids"][0] == uid]


def read_member_config(db):
    return json.loads((db.plane.engine_folder(db.engine.id) / "config/member-1.yml").read_text())


def assert_reads_only_its_own(db, other):
    home, uid = db.plane.home.root, db.engine.id.uid
    theirs = [Path(f"/proc/{process.pid}/environ") for process in list_processes(other)]
    readable = filter_readable(db.plane.account_for(db.engine.id), [*home.rglob("*"), *theirs])
    assert theirs
    # Every user can read every command line.
    commands = str([process.info["cmdline"] for process in list_processes(other)])
    assert [name for name, secret in other.engine.secrets.items() if secret in commands] == []
    assert db.plane.engine_folder(db.engine.id) / "config/tls.key" in readable
    assert {path for path in readable if uid not in str(path)} <= {home / "patroni-etcd/ca.crt"}


def test_a_service_reads_nothing_of_its_neighbour_or_of_chandlery(pair):
    first, second = pair
    back_up(second)
    eventually(lambda: list(second.plane.archive_folder(second.engine.id).glob("*/*")))
    assert_reads_only_its_own(first, second)
    assert_reads_only_its_own(second, first)


def test_a_services_login_at_patronis_etcd_opens_only_its_own_keys(pair):
    first, second = pair
    login = read_member_config(first)["etcd3"]
    context = ssl.create_default_context(cafile=login["cacert"])
    context.load_cert_chain(login["cert"], login["key"])
    with urllib3.PoolManager(ssl_context=context) as http:

        def post(method, body, **headers):
            url = f"https://{login['hosts']}/v3/{method}"
            return http.request("POST", url, json=body, headers=headers).json()

        def read(db, **headers):
            return post("kv/range", build_key_range(f"/patroni/{db.engine.id.uid}"), **headers)

        credentials = {"name": login["username"], "password": login["password"]}
        token = post("auth/authenticate", credentials)["token"]
        assert read(first, Authorization=token)["kvs"]
        for headers in ({"Authorization": token}, {}):
            assert "permission denied" in read(second, **headers)["error"]


@pytest.mark.parametrize("path", ["config", "cluster", "health", "metrics", ""])
def test_patronis_api_answers_only_to_its_own_services_password(pair, path):
    own, other = (read_member_config(db)["restapi"] for db in pair)

    def get(login=None):
        headers = urllib3.make_headers(basic_auth=login and "{username}:{password}".format(**login))
        return urllib3.request("GET", f"http://{own['listen']}/{path}", headers=headers).status

    assert (get(), get(other["authentication"])) == (401, 401)
    eventually(lambda: get(own["authentication"]) == 200)


def test_a_sort_that_passes_the_booked_memory_is_killed_and_fits_after_a_resize(server, pair):
    require_cgroups(server)
    db, neighbour = pair
    assert db.until(is_settled).memory_kill is None
    with neighbour.client.session(neighbour.login()) as undisturbed:
        with pytest.raises(psycopg.OperationalError):
            db.client.execute(db.login(), "SET work_mem = '2GB'", SORT)
        assert undisturbed("SELECT word FROM words") == [("first",)]
    kill = db.until(is_settled).memory_kill
    assert (kill.member, kill.memory) == ("db-1", "256Mi")
    assert neighbour.until(is_settled).memory_kill is None

    db.configure(memory="1Gi")
    db.until(is_settled)
    assert db.client.execute(db.login(), "SET work_mem = '2GB'", SORT) == [(400000,)]
    assert db.until(is_settled).memory_kill == kill


def test_a_busy_loop_gets_only_the_booked_cpu(server, pair):
    require_cgroups(server)
    db = pair[1]
    db.configure(cpu="100m")
    db.driver.converge(db.engine)
    try:
        with db.client.session(db.login()) as run:
            backend = psutil.Process(run("SELECT pg_backend_pid()")[0][0])
            run("SET statement_timeout = '3s'")
            before, started = sum(backend.cpu_times()[:2]), time.monotonic()
            with pytest.raises(psycopg.errors.QueryCanceled):
                run("DO $$ BEGIN LOOP END LOOP; END $$")
            share = (sum(backend.cpu_times()[:2]) - before) / (time.monotonic() - started)
        assert 0 < share < 0.12
    finally:
        db.configure(cpu="500m")
        db.until(is_settled)


@pytest.mark.long
def test_a_new_service_restores_anothers_backup_and_is_then_removed_with_its_cgroups(server, pair):
    source, copy, data_id = back_up(pair[1]), BareEngine(server.plane, "postgresql"), str(uuid4())
    eventually(lambda: copy.driver.backups.restore_data(copy.engine, source, None, data_id))
    copy.configure(data_id=data_id)
    observed = copy.until(is_settled)
    copy.engine = replace(copy.engine, provisioned=True)
    copy.credential, copy.endpoint = observed.credentials[0], observed.endpoints[0]
    assert copy.client.read(copy.login()) == ["first"]
    assert not list(copy.plane.engine_folder(copy.engine.id).glob("*/source-*"))
    assert_reads_only_its_own(copy, pair[1])

    require_cgroups(server)
    assert list_cgroups(copy)
    eventually(lambda: copy.driver.remove(copy.engine.id))
    assert not list_cgroups(copy)
    left = set(server.home.root.rglob(f"*{copy.engine.id.uid}*"))
    assert left <= {copy.plane.archive_folder(copy.engine.id)}  # It outlives its service.


@pytest.mark.long
@pytest.mark.parametrize("class_name", SMALLEST_MEMORY)
def test_every_family_loads_and_backs_up_within_its_smallest_size(server, pair, class_name):
    db = server.create(class_name, memory=SMALLEST_MEMORY[class_name])
    with suppress(redis.exceptions.OutOfMemoryError):  # Its `maxmemory` is below the limit.
        db.client.execute(db.login(), *LOADS[class_name])
    source = back_up(db)
    eventually(lambda: db.driver.backups.run_drill(db.engine, source))
    assert_reads_only_its_own(db, pair[1])
    assert db.until(is_settled).memory_kill is None
    eventually(lambda: db.driver.remove(db.engine.id))


@pytest.mark.long
def test_an_engine_that_the_kernel_kills_at_each_start_says_so(server):
    require_cgroups(server)
    db = server.create("valkey")
    db.client.execute(db.login(), f"SETRANGE large {200 * 2**20} x", "SETRANGE large 0 y")
    member = db.plane.program_name(db.engine.id, "member-1")
    db.plane.supervisor.stop(member)
    eventually(lambda: db.plane.supervisor.state(member).has_ended)
    db.configure(memory="128Mi")
    failure = db.until(lambda observed: observed.member_failure).member_failure
    assert failure.message == "db-1 was killed (OOMKilled) for lack of memory."
    db.configure(memory="1Gi")
    db.until(is_settled)
    assert db.client.read(db.login()) == ["first"]
    eventually(lambda: db.driver.remove(db.engine.id))
