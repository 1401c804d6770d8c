from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from importlib.resources import files
from zoneinfo import ZoneInfo

import pymysql
import pytest

from chandlery.controller.planes.interface import ServerUnreachableError
from chandlery.controller.planes.local.logins import list_logins
from tests.helpers.waiting import eventually

pytestmark = pytest.mark.slow


@contextmanager
def every_connection_of(service):
    with ExitStack() as stack:
        with pytest.raises(pymysql.OperationalError, match="Too many connections"):  # noqa: PT012
            for _ in range(50):
                stack.enter_context(service.connect())
        yield


def test_named_time_zones_agree_with_the_tz_database(source):
    berlin = "SELECT CONVERT_TZ('2026-07-01 12:00:00', 'UTC', 'Europe/Berlin')"
    assert str(source.query("SET time_zone = 'UTC'", berlin)[0][0]) == "2026-07-01 14:00:00"
    times = [
        datetime(year, month, 15, tzinfo=UTC)
        for year in (1970, 1985, 2011, 2026, 2037)
        for month in (1, 4, 7, 11)
    ]
    changes = (datetime(2026, 3, 29, 1, tzinfo=UTC), datetime(2026, 10, 3, 15, 30, tzinfo=UTC))
    times += [change - timedelta(seconds=early) for change in changes for early in (0, 1)]
    with source.connect() as connection, connection.cursor() as cursor:
        for name in files("tzdata").joinpath("zones").read_text().split():
            with files("tzdata.zoneinfo").joinpath(name).open("rb") as file:
                zone = ZoneInfo.from_file(file)
            columns = (f"CONVERT_TZ('{at:%F %T}', 'UTC', '{name}')" for at in times)
            cursor.execute(f"SELECT {', '.join(columns)}")
            expected = tuple(at.astimezone(zone).replace(tzinfo=None) for at in times)
            assert cursor.fetchone() == expected, name


def test_management_works_while_tenants_hold_every_connection(source):
    server, layout = source.server, source.layout
    logins = list_logins(layout, server.roles)
    assert not server.reconcile(layout).at_connection_limit
    with every_connection_of(source):
        eventually(lambda: server.reconcile(layout).at_connection_limit)
        with server._connect(layout), server._connect(layout):
            assert server.read_metrics(layout, 1)["connections"][1] == 10
            assert source.back_up().is_dir()
            try:
                server.apply_logins(layout, [replace(login, password="next") for login in logins])
                server.log_in(layout, "app", "next")
                with pytest.raises(ServerUnreachableError, match="Access denied"):
                    server.log_in(layout, "app", source.password("owner"))
            finally:
                server.apply_logins(layout, logins)
    eventually(lambda: not server.reconcile(layout).at_connection_limit)


@pytest.mark.long
def test_a_server_that_began_without_the_reserved_port_is_reached_and_restarted(
    machine, monkeypatch
):
    command = machine.server.prepare_command

    def as_before(layout, *rest):
        result, lines = (
            command(layout, *rest),
            layout.read_config("server.cnf").splitlines(keepends=True),
        )
        older = (line for line in lines if not line.startswith(("admin_", "extra_", "plugin-")))
        layout.write_config("server.cnf", "".join(older))
        return result

    monkeypatch.setattr(machine.server, "prepare_command", as_before)
    with machine.service() as service:
        assert machine.server.reconcile(service.layout).needs_restart
        machine.server.log_in(service.layout, "app", service.password("owner"))


@pytest.mark.long
def test_the_tightest_settings_hinder_neither_time_zones_nor_a_backup(machine):
    mode = "ORACLE" if machine.family == "mariadb" else "ANSI,NO_BACKSLASH_ESCAPES"
    settings = {"max_allowed_packet": "65536", "wait_timeout": "1", "sql_mode": mode}
    with machine.service(**settings) as source:
        source.query("SET time_zone = 'Asia/Tokyo'", "CREATE TABLE t AS SELECT 7 AS n")
        with machine.service("other", source.back_up(), **settings) as copy:
            assert copy.query("SELECT n FROM t") == ((7,),)


def test_a_lost_connection_is_reported_as_an_unreachable_server(source):
    with (  # noqa: PT012
        pytest.raises(ServerUnreachableError, match="connection to the server was lost"),
        source.server._connect(source.layout) as cursor,
    ):
        for statement in ("KILL CONNECTION_ID()", "SELECT 1", "SELECT 2"):
            with suppress(pymysql.OperationalError):
                cursor.execute(statement)
