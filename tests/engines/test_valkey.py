"""Valkey through its local driver: backups, crashes and the connection limit."""

import os
import signal
import subprocess
import threading
from contextlib import ExitStack, suppress
from unittest import mock

import pytest
import redis
from hypothesis import Phase, example, given, settings
from hypothesis import strategies as st
from redis.backoff import NoBackoff
from redis.retry import Retry

from chandlery.adapters.tools import VALKEY
from chandlery.contract.kinds.user import UserAccess
from chandlery.controller.families.registry import FAMILIES
from chandlery.controller.families.valkey import config
from chandlery.controller.families.valkey.local import member_config
from chandlery.controller.planes.credentials import get_password
from chandlery.controller.planes.interface import BackupSource, DriverError
from chandlery.controller.planes.local import backups
from chandlery.controller.planes.logins import ADMIN_LOGIN
from tests.helpers.local_services import LocalService
from tests.helpers.waiting import eventually

pytestmark = pytest.mark.slow
_DATABASES = (0, 3, 255)


def valkey(plane, members=1, appendonly="yes", **settings):
    plan = "valkey-development" if members == 1 else "valkey-production"
    return LocalService(
        plane, plan, {"appendonly": appendonly, "databases": 256}, settings, members
    )


def client(service, db=0):
    login = service.login()
    once = Retry(NoBackoff(), 0)
    return redis.Redis.from_url(
        login["uri"], ssl_ca_data=login["ca.crt"], db=db, retry=once, socket_timeout=30, protocol=2
    )


def try_command(service, *command):
    with suppress(redis.RedisError), client(service) as connection:
        return connection.execute_command(*command)
    return None


_VALUES = st.one_of(
    st.binary(max_size=8),
    st.integers().map(lambda number: str(number).encode()),
    st.sampled_from([b"007", b"-0", b"\r\n", "größe 🙂".encode(), b"x" * 9000]),
)
_SCORES = st.floats(allow_nan=False)


@st.composite
def _key(draw):
    """Returns a database, and the commands that make one key in it."""
    kind = draw(st.sampled_from(["string", "list", "set", "zset", "hash", "stream", "hll"]))
    key, values = kind.encode() + draw(_VALUES), draw(st.lists(_VALUES, min_size=1, max_size=5))
    # Valkey stores a large collection in another encoding.
    values += [b"%d" % n for n in range(draw(st.sampled_from([0, 0, 600])))]
    commands = {
        "string": [("SET", key, values[0])],
        "list": [("RPUSH", key, *values)],
        "set": [("SADD", key, *values)],
        "hll": [("PFADD", key, *values)],
        "zset": [("ZADD", key, draw(_SCORES), value) for value in values[:5]],
        "hash": [
            ("HSET", key, *(part for value in values for part in (value, value))),
            ("HEXPIRE", key, draw(st.integers(9000, 10**9)), "FIELDS", 1, values[0]),
        ],
        "stream": [
            ("DEL", key),
            *(("XADD", key, f"{at + 1}-1", "field", value) for at, value in enumerate(values)),
            ("XGROUP", "CREATE", key, "workers", 0),
            ("XREADGROUP", "GROUP", "workers", values[0], "COUNT", 2, "STREAMS", key, ">"),
            ("XDEL", key, "1-1"),
        ],
    }[kind]
    expiry = [("EXPIRE", key, draw(st.integers(9000, 10**9)))] * draw(st.booleans())
    return draw(st.sampled_from(_DATABASES)), commands + expiry


def _value(connection, key):
    match connection.type(key):
        case b"string":
            return connection.get(key)
        case b"list":
            return connection.lrange(key, 0, -1)
        case b"set":
            return connection.smembers(key)
        case b"zset":
            return connection.zrange(key, 0, -1, withscores=True)
        case b"hash":
            fields = connection.hgetall(key)
            return fields, connection.hpexpiretime(key, *sorted(fields))
    pending = connection.xpending(key, "workers")
    return connection.xrange(key), connection.xinfo_groups(key), pending


def read_all(service):
    contents = {"functions": try_command(service, "FUNCTION", "LIST", "WITHCODE")}
    for db in _DATABASES:
        with client(service, db) as connection:
            for key in connection.scan_iter():
                contents[db, key] = _value(connection, key), connection.pexpiretime(key)
    return contents


_FUNCTION = "#!lua name=shop\nserver.register_function('answer', function() return 42 end)"
_CART = [("HSET", "cart", "item", 1), ("HEXPIRE", "cart", 9000, "FIELDS", 1, "item")]


@settings(max_examples=2, phases=[Phase.explicit, Phase.generate])
@given(keys=st.lists(_key(), min_size=40, max_size=60), appendonly=st.sampled_from(["yes", "no"]))
@example(keys=[(0, _CART), (0, [("FUNCTION", "LOAD", _FUNCTION)])], appendonly="no")
def test_a_restore_equals_its_source(plane, keys, appendonly):
    with valkey(plane) as source, valkey(plane, appendonly=appendonly) as copy:
        source.ready()
        for db, commands in keys:
            with client(source, db) as connection, connection.pipeline() as batch:
                for command in commands:
                    batch.execute_command(*command)
                batch.execute()
        copy.restore(source.back_up())
        assert len(expected := read_all(source)) > 1
        assert read_all(copy) == expected


def test_a_backup_in_the_older_format_restores(plane):
    with valkey(plane) as source, valkey(plane) as copy:
        try_command(source.ready(), "SET", "basket", "rope")
        layout, backup = source.layout, plane.prepare_backup(source.engine.id, "old.partial")
        backup.mkdir()
        where = [
            "-p",
            str(member_config.server_port(layout, 1)),
            "--tls",
            "--cacert",
            layout.config_folder / "ca.crt",
        ]
        subprocess.run(
            [
                VALKEY.program("valkey-cli"),
                *where,
                "--user",
                ADMIN_LOGIN,
                "--rdb",
                backup / "dump.rdb",
            ],
            env={"VALKEYCLI_AUTH": get_password(source.engine, ADMIN_LOGIN)},
            check=True,
        )
        assert (backup / "dump.rdb").read_bytes().startswith(b"REDIS0011")
        backups.finalize(backup, backup.with_name("old"))
        copy.restore(BackupSource(source.engine.id, "old", ""))
        assert try_command(copy, "GET", "basket") == b"rope"


def test_a_full_cache_restores_whole_or_not_at_all(plane):
    evicting = {"maxmemory-policy": "allkeys-lru"}
    with (
        valkey(plane, maxmemory="24mb", **evicting) as source,
        valkey(plane, maxmemory="24mb", **evicting) as same,
        valkey(plane, maxmemory="16mb", **evicting) as smaller,
    ):
        fill = "for n = 1, 500 do server.call('SET', ARGV[1] .. n, string.rep('x', 1000)) end"
        source.ready()
        for batch in range(60):
            try_command(source, "EVAL", fill, 0, f"{batch}-")
        assert try_command(source, "INFO")["evicted_keys"] > 0
        source.drill(backup := source.back_up())
        with pytest.raises(DriverError, match=r"needs 2\d MiB of memory.* maxmemory is 16 MiB"):
            smaller.restore(backup)
        same.restore(backup)
        assert try_command(same, "DBSIZE") >= try_command(source, "DBSIZE") > 10_000


def test_a_kill_loses_no_acknowledged_write(plane):
    """Under `everysec`, writes wait in memory while the log is synced."""
    with valkey(plane) as service:
        service.ready()
        with FAMILIES["valkey"].server._connect(service.layout) as admin:
            assert admin.config_get("appendfsync") == {"appendfsync": "always"}
        killer = threading.Timer(0.5, os.kill, (service.pid("member-1"), signal.SIGKILL))
        with suppress(redis.ConnectionError), client(service) as connection:
            acknowledged = connection.incr("count")
            killer.start()
            while True:
                acknowledged = connection.incr("count")
        assert int(try_command(service.ready(), "GET", "count")) >= acknowledged
        service.configure(settings={"appendfsync": "everysec"})
        with FAMILIES["valkey"].server._connect(service.ready().layout) as admin:
            assert admin.config_get("appendfsync") == {"appendfsync": "everysec"}


def test_a_retained_engine_syncs_every_write_and_keeps_its_other_settings(plane):
    with valkey(plane, maxmemory="32mb", appendfsync="everysec") as service:
        layout = service.ready().layout
        layout.write_config(
            "member-1.conf",
            layout.read_config("member-1.conf").replace('appendfsync "everysec"\n', ""),
        )
        service.configure(settings={})
        assert service.driver.renew_privileges(service.engine)
        with FAMILIES["valkey"].server._connect(layout) as admin:
            actual = admin.config_get("appendfsync", "maxmemory")
        assert actual == {"appendfsync": "always", "maxmemory": str(32 * 2**20)}
        assert 'appendfsync "always"' in layout.read_config("member-1.conf")


def use_every_connection(service, stack):
    """Opens connections until one is refused, and returns how many were accepted."""
    for count in range(200):
        try:
            stack.enter_context(client(service)).ping()
        except redis.ConnectionError:
            return count
    pytest.fail("There is no limit.")


@pytest.mark.long
@pytest.mark.parametrize("members", [1, 3])
def test_management_works_at_the_connection_limit(plane, members):
    with valkey(plane, members, maxclients="50") as service, valkey(plane) as copy:
        with ExitStack() as stack:
            assert not service.ready().seen.at_connection_limit
            try_command(service, "SET", "basket", "rope")
            assert use_every_connection(service, stack) == 50
            assert service.ready().seen.at_connection_limit
            assert service.driver.logins.ensure_user(
                service.engine, "etl", "secret", UserAccess.READ_ONLY
            )
            service.rotate()
            backup = service.back_up()
            assert service.driver.read_metrics(service.engine)["connections"].limit == 50
            service.configure(settings={"maxclients": "60"})
            eventually(lambda: not service.ready().seen.at_connection_limit)
            eventually(lambda: try_command(service, "GET", "basket") == b"rope")
        assert try_command(copy.restore(backup), "GET", "basket") == b"rope"


def test_a_service_of_the_first_release_moves_behind_the_proxy_and_keeps_its_port(plane):
    with valkey(plane, maxclients="50") as service, ExitStack() as stack:
        layout, port = service.layout, service.layout.member_port(1)
        with (
            mock.patch.object(member_config, "server_port", return_value=port),
            mock.patch.object(config, "SERVER_MAXCLIENTS", 50),
            mock.patch.object(FAMILIES["valkey"].server, "sidecar_programs", return_value=[]),
        ):
            try_command(service.ready(), "SET", "basket", "rope")
        assert "proxy" not in str(plane.supervisor.states(layout.program_name("")))
        # A retained engine is never converged, but still loses its users.
        assert service.driver.logins.ensure_user(
            service.engine, "etl", "secret", UserAccess.READ_ONLY
        )
        assert service.ready().login()["port"] == str(port)
        assert try_command(service, "GET", "basket") == b"rope"
        assert use_every_connection(service, stack) == 50
        assert service.ready().seen.at_connection_limit


@pytest.mark.long
def test_replicas_do_not_follow_a_restarted_primary_back_to_its_snapshot(plane):
    with valkey(plane, members=3, appendonly="no") as service:
        with client(service.ready()) as connection:
            connection.set("basket", "rope")
            assert connection.wait(2, 20_000) == 2
        os.kill(service.pid("member-1"), signal.SIGKILL)
        eventually(lambda: try_command(service, "PING"))
        assert try_command(service.ready(), "GET", "basket") == b"rope"
        assert [member.role for member in service.seen.members].index("primary") != 0
