"""Reading a table from each real server, on loopback."""

import socket
from dataclasses import replace

import psycopg
import pytest

from chandlery.adapters import pki
from chandlery.adapters.tables.query import TableQuery
from chandlery.adapters.tables.reader import read_table
from chandlery.contract.errors import RefusedError
from tests.helpers import mysql_server, postgresql_server
from tests.helpers.mysql_server import MysqlServer
from tests.helpers.postgresql_server import PostgresqlServer
from tests.helpers.stack import temporary_folder

TABLE, COLUMNS = 'cust`om"ers; --', ["id", "the %s url", "select", "blob"]
pytestmark = pytest.mark.slow


def query(host, port, username, password, database, *, postgresql=False):
    login = host, port, username, password, database
    return TableQuery(postgresql, *login, None, TABLE, COLUMNS, "Preferred", "", [host])


def read_error(request, **changes):
    with pytest.raises(RefusedError) as refused:
        read_table(replace(request, **changes))
    return str(refused.value)


@pytest.mark.long
@pytest.mark.parametrize("family", ["mysql", "mariadb"])
def test_mysql_and_mariadb(family):
    with temporary_folder() as folder, MysqlServer(folder, family) as server:
        table = '`cust``om"ers; --`'
        server.run(
            f"CREATE TABLE {table} (id INT, `the %s url` TEXT, `select` BOOL, `blob` BLOB)",
            f"INSERT INTO {table} VALUES (1, 'bücher.example', TRUE, x'ff'), (2, NULL, FALSE, '')",
            "CREATE TABLE flags (active BIT, mask BIT(10))",
            "INSERT INTO flags VALUES (1, 513), (0, NULL)",
            "SET GLOBAL sql_select_limit = 1",
            # Its first row is sent, and then it fails.
            f"CREATE VIEW partial AS SELECT (SELECT b.id FROM {table} b WHERE b.id <= a.id) AS id"
            f" FROM {table} a",
        )
        login = mysql_server.USERNAME, mysql_server.PASSWORD, mysql_server.DATABASE
        request = query(server.host, server.port, *login)
        rows = [["1", "bücher.example", "1", "\udcff"], ["2", "", "0", ""]]
        assert read_table(request) == rows
        flags = replace(request, table="flags", columns=["active", "mask"])
        assert read_table(flags) == [["1", "513"], ["0", ""]]
        assert "more than 1 row" in read_error(request, table="partial", columns=["id"])
        assert "Access denied" in read_error(request, password="wrong")
        assert "private address" in read_error(request, allowed_networks=[])
        verified = replace(request, tls="VerifyFull", ca_certificate=server.authority.certificate)
        assert read_table(verified) == rows
        assert "certificate" in read_error(
            verified, ca_certificate=pki.create_ca("other").certificate
        )


def test_postgresql():
    with temporary_folder() as folder, PostgresqlServer(folder) as server:
        with psycopg.connect(server.url) as connection:
            table = '"cust`om""ers; --"'
            connection.execute(
                f"CREATE SCHEMA sales; CREATE TABLE sales.{table}"
                ' (id int, "the %s url" char(9), "select" bool, blob jsonb);'
                f"INSERT INTO sales.{table} VALUES (1, 'bü.eu', true, '{{}}'),"
                " (2, NULL, false, NULL);"
                "CREATE VIEW partial AS SELECT 1 / (5000 - n) AS id"
                " FROM generate_series(1, 9000) n;"
                "CREATE VIEW endless AS SELECT generate_series(1, 10000000) AS id"
            )
        login = "chandlery", postgresql_server.PASSWORD, "chandlery"
        request = query("127.0.0.1", server.port, *login, postgresql=True)
        rows = [["1", "bü.eu", "true", "{}"], ["2", "", "false", ""]]
        assert read_table(replace(request, schema="sales")) == rows
        assert "does not exist" in read_error(request)
        assert "division by zero" in read_error(request, table="partial", columns=["id"])
        assert "more than 100,000 rows" in read_error(request, table="endless", columns=["id"])
        assert "does not support SSL" in read_error(request, tls="Required")
        assert "private address" in read_error(request, allowed_networks=[])


def test_a_silent_server_times_out():
    with socket.create_server(("127.0.0.1", 0)) as silent:
        request = query("127.0.0.1", silent.getsockname()[1], "a", "b", "c")
        assert "did not give the table within" in read_error(request, timeout_seconds=1)
