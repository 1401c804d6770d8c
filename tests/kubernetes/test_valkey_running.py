"""The rendered commands against real Valkey, with the real API server and a real store."""

import signal
from contextlib import suppress
from shutil import rmtree

import pytest
import redis
from redis.backoff import NoBackoff
from redis.retry import Retry

from chandlery.adapters.kube.builtin import POD
from chandlery.adapters.tools import NGINX, VALKEY, ensure_installed
from chandlery.controller.families.valkey.kubernetes.reports import parse_report
from tests.helpers import manifests
from tests.kubernetes.fake_operators.valkey import DEVELOPMENT, PRODUCTION
from tests.kubernetes.node import final_backup, running_node
from tests.kubernetes.simulator import name_of

pytestmark = pytest.mark.long


@pytest.fixture
def node(env, folder):
    # The image's nginx has the stream module built in.
    ensure_installed([NGINX])
    nginx, module = folder / "nginx", NGINX.prefix / "lib/nginx/modules/ngx_stream_module.so"
    nginx.write_text(f'#!/bin/sh\nexec {NGINX.prefix}/sbin/nginx -g "load_module {module};" "$@"\n')
    nginx.chmod(0o755)
    with running_node(env, VALKEY, {"/usr/sbin/nginx": str(nginx)}) as running:
        yield running


def client(node, login, **more):
    """Returns a client of the first pod behind the Secret's host."""
    routes = node.route(login["host"])
    assert routes
    return redis.Redis(
        *next(iter(routes.values())),
        username=login["username"],
        password=login["password"],
        ssl=True,
        ssl_ca_data=login["ca.crt"],
        ssl_check_hostname=False,
        retry=Retry(NoBackoff(), 0),
        socket_timeout=10,
        decode_responses=True,
        **more,
    )


def primary(node, login, other_than=None):
    """Waits until the Service selects exactly one pod, and returns its name."""

    def check():
        names = list(node.route(login["host"]))
        assert len(names) == 1
        assert names[0] != other_than
        return names[0]

    return node.env.until(check)


def test_one_member_takes_changes_while_it_runs_and_keeps_its_data(node, env):
    subject = node.create(DEVELOPMENT)
    binding = subject.bind()
    old = env.secret(binding)
    first = client(node, old)
    first.set("basket", "rope")
    run = first.info()["run_id"]
    with pytest.raises(redis.exceptions.NoPermissionError):
        first.config_set("dir", "elsewhere")

    subject.run("RotateCredentials")
    with pytest.raises(redis.AuthenticationError):
        client(node, old).ping()
    login = env.secret(binding)
    subject.run("UpdateParameters", parameters={"maxmemory": "64mb"})
    info = client(node, login).info()
    assert (info["maxmemory"], info["run_id"]) == (64 * 2**20, run)

    user = env.tenant.create(manifests.user(subject.service, "etl", "ReadOnly"))
    reader = client(node, env.secret(user["metadata"]["name"]))
    assert reader.get("basket") == "rope"
    with pytest.raises(redis.exceptions.NoPermissionError):
        reader.set("basket", "tar")
    env.delete(user)
    with pytest.raises(redis.ConnectionError):
        reader.get("basket")

    [member] = subject.status["topology"]["members"]
    subject.run("Hibernate")
    assert not node.pods
    (left_by_a_crash := node.claim(f"data-{member['name']}") / "temp-rewriteaof-7.aof").touch()
    subject.run("Resume")
    assert not left_by_a_crash.exists()
    assert client(node, login).get("basket") == "rope"
    logs = "".join(log.read_text() for log in node.folder.glob("*.log"))
    assert "Ready to accept" in logs
    assert login["password"] not in logs


def test_management_works_at_the_connection_limit(node, env):
    subject = node.create(DEVELOPMENT)
    login = env.secret(subject.bind())
    subject.run("UpdateParameters", parameters={"maxclients": "50"})
    clients = []

    def is_refused():
        clients.append(client(node, login))
        with suppress(redis.ConnectionError):
            return not clients[-1].ping()
        return True

    env.until(lambda: any(is_refused() for _ in range(10)))
    [pod] = subject.objects(POD)
    env.until(lambda: parse_report(env.simulator.get(POD, name_of(pod))).at_connection_limit)
    subject.back_up()
    subject.run("RotateCredentials")
    assert is_refused()
    assert clients[0].ping()


def test_a_backup_restores_on_either_plan_and_a_damaged_one_does_not(node, env):
    subject = node.create(DEVELOPMENT, parameters={"appendonly": "no"})
    source = client(node, env.secret(subject.bind()), db=3)
    source.set("basket", "rope")
    source.setrange("large", 20 * 2**20, "x")
    source.hset("cart", "item", 1)
    source.hexpire("cart", 9000, "item")
    backup = subject.back_up()
    assert subject.drill()["reason"] == "DrillPassed"

    for plan, logged in (("valkey-development", "no"), ("valkey-production", "yes")):
        parameters = {"appendonly": logged}
        status, copy = node.restore(subject, backup, planRef={"name": plan}, parameters=parameters)
        assert status["phase"] == "Succeeded", status
        for role in ("default", "read-only"):
            restored = client(node, env.secret(copy.ready().bind(role)), db=3)
            assert restored.get("basket") == "rope"
            assert restored.hpexpiretime("cart", "item") == source.hpexpiretime("cart", "item")

    small = {"settings": {"maxmemory": "16mb", "maxmemory-policy": "allkeys-lru"}}
    status, _ = node.restore(subject, backup, parameters=small)
    assert "MiB of memory, but this service's maxmemory is 16 MiB" in status["message"]
    status, _ = node.restore(subject, backup, parameters={"databases": 2})
    assert "Valkey cannot load the snapshot" in status["message"]
    [key] = [file for file in subject.files() if backup["spec"]["backupName"] + "/" in file]
    env.bucket.write(key, env.bucket.read(key).replace(b"rope", b"hope"))
    status, _ = node.restore(subject, backup)
    assert (status["phase"], "is damaged" in status["message"]) == ("Rejected", True), status


def test_three_members_outlive_a_crash_a_lost_volume_and_a_lost_node(node, env):
    subject = node.create(PRODUCTION, parameters={"appendonly": "no"})
    login = env.secret(subject.bind())

    def write(word):
        connection = client(node, login)
        connection.sadd("words", word)
        assert connection.wait(2, 9000) == 2

    def has_all(*words):
        subject.ready()
        env.until(lambda: len(node.route(env.secret(reading)["host"])) == 2)
        assert client(node, login).smembers("words") == set(words)

    reading = subject.bind("read-only")
    # It is back at once, with a disk that has none of it.
    write("crash")
    old = primary(node, login)
    node.pods[old].running["valkey"].signal(signal.SIGKILL)
    old = primary(node, login, other_than=old)
    has_all("crash")

    write("volume")
    node.pods[old].kill()
    rmtree(node.claim(f"data-{old}"))
    node.remove(old)
    old = primary(node, login, other_than=old)
    has_all("crash", "volume")

    # Its pod goes on saying that it is the ready primary, and Chandlery is not running.
    write("node")
    env.watched.clear()
    for process in node.pods[old].running.values():
        process.signal(signal.SIGSTOP)
    new = primary(node, login, other_than=old)
    for process in node.pods[old].running.values():
        process.signal(signal.SIGCONT)
    env.watched.add(subject.name)
    has_all("crash", "volume", "node")
    env.until(lambda: subject.status["topology"]["primary"] == new)


def test_a_rolling_restart_and_a_final_backup_lose_no_write(node, env):
    subject = node.create(PRODUCTION)
    login, acknowledged = env.secret(subject.bind()), []

    def write(_):
        with suppress(redis.RedisError, AssertionError), client(node, login) as connection:
            acknowledged.append(connection.incr("count"))

    env.fake_operators.add(write)
    before = {pod.running["valkey"] for pod in node.pods.values()}
    subject.run("Resize", memory="2Gi")
    assert not before & {pod.running["valkey"] for pod in node.pods.values()}
    assert "Failover target" in "".join(log.read_text() for log in node.folder.glob("*.log"))
    assert client(node, login).info()["maxmemory"] == 3 * 2**29

    subject.delete("SnapshotAndDelete")
    env.fake_operators.remove(write)
    assert acknowledged == sorted(set(acknowledged))
    status, copy = node.restore(subject, final_backup(subject))
    assert status["phase"] == "Succeeded", status
    assert int(client(node, env.secret(copy.ready().bind())).get("count")) >= acknowledged[-1]
