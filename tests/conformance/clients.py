"""Wraps each engine's usual Python client, which is given only a delivered Secret."""

import ssl
import tempfile
from contextlib import closing, contextmanager
from typing import ClassVar
from urllib.parse import urlsplit

import clickhouse_driver
import psycopg
import pymysql
import redis

from tests.helpers.manifests import WELL_KNOWN_KEYS

COMMON_KEYS = {"username", "password", "uri", "ca.crt", "host", "port"} | WELL_KNOWN_KEYS


@contextmanager
def _ca_file(login):
    with tempfile.NamedTemporaryFile("w") as ca_file:
        ca_file.write(login["ca.crt"])
        ca_file.flush()
        yield ca_file.name


class EngineClient:
    roles = ("owner", "readonly")
    needs: ClassVar = ()
    restore_parameters: ClassVar = {"database": "other_name"}
    table = "CREATE TABLE IF NOT EXISTS words (word text)"

    def execute(self, login, *statements):
        with self.session(login) as run:
            return [run(statement) for statement in statements][-1]

    def prepare(self, login):
        self.execute(login, self.table)

    def write(self, login, word):
        self.execute(login, f"INSERT INTO words VALUES ('{word}')")

    def read(self, login):
        return sorted(word for (word,) in self.execute(login, "SELECT word FROM words"))

    def value(self, login, statement):
        return str(self.execute(login, statement)[0][-1])


class PostgreSql(EngineClient):
    keys = COMMON_KEYS | {"dbname", "sslmode"}
    errors = psycopg.Error
    read_arguments = ("-c", "SELECT word FROM words")
    version, ping = "SHOW server_version", "SELECT 1"
    setting = {"work_mem": "9MB"}, "SHOW work_mem", "9MB"
    refused_setting: ClassVar = {"timezone": "Mars/Olympus"}
    escapes = ("SELECT pg_read_file('{}')", "LOAD 'auto_explain'", "ALTER SYSTEM SET ssl = off")

    @contextmanager
    def session(self, login):
        with (
            _ca_file(login) as ca_file,
            closing(
                psycopg.connect(login["uri"], sslrootcert=ca_file, autocommit=True)
            ) as connection,
        ):
            yield (
                lambda text: (
                    cursor.fetchall() if (cursor := connection.execute(text)).description else None
                )
            )


class MySql(EngineClient):
    keys = COMMON_KEYS | {"database", "tls", "jdbcUrl"}
    errors = pymysql.Error
    read_arguments = ("-e", "SELECT word FROM words WHERE CHAR_LENGTH('🎉') = 1")
    version, ping = "SELECT version()", "SELECT 1"
    setting = (
        {
            "max_connections": "77",
            "transaction_isolation": "READ-COMMITTED",
            "sql_mode": "ANSI_QUOTES",
            "collation_server": "utf8mb4_bin",
            "long_query_time": "0.5",
        },
        "SELECT concat(@@max_connections, @@sql_mode, @@collation_server)",
        "77ANSI_QUOTESutf8mb4_bin",
    )
    refused_setting: ClassVar = {"collation_server": "latin1_bin"}
    escapes = (
        "LOAD DATA INFILE '{}' INTO TABLE words",
        "SELECT 1 INTO OUTFILE '{}.out'",
        "INSTALL PLUGIN mine SONAME 'mine.so'",
        "CREATE FUNCTION mine RETURNS STRING SONAME 'mine.so'",
        "SET GLOBAL require_secure_transport = OFF",
        "CREATE DATABASE another",
        "SELECT * FROM mysql.user",
        "CREATE USER friend",
    )

    @contextmanager
    def session(self, login):
        uri = urlsplit(login["uri"])
        with pymysql.connect(
            host=uri.hostname,
            port=uri.port,
            user=uri.username,
            password=uri.password,
            database=uri.path[1:],
            ssl=ssl.create_default_context(cadata=login["ca.crt"]),
            autocommit=True,
        ) as connection:
            cursor = connection.cursor()
            yield lambda text: (cursor.execute(text), cursor.fetchall())[1]


class MariaDb(MySql):
    needs = ("mariadbd",)


class ClickHouse(EngineClient):
    needs = ("clickhouse-server",)
    keys = COMMON_KEYS | {"database", "tls", "jdbcUrl", "httpsPort", "httpsUrl"}
    errors = (clickhouse_driver.errors.Error, EOFError, OSError)
    read_arguments = ("--query", "SELECT word FROM words")
    table = "CREATE TABLE IF NOT EXISTS words (word String) ENGINE = MergeTree ORDER BY word"
    version, ping = "SELECT version()", "SELECT 1"
    setting = (
        {"max_result_rows": "777"},
        "SELECT value FROM system.settings WHERE name = 'max_result_rows'",
        "777",
    )
    refused_setting: ClassVar = {"max_threads": "9999"}
    escapes = (
        "SELECT * FROM file('{}', 'CSV', 'line String')",
        "SELECT * FROM file('../../config/users.xml', 'CSV', 'line String')",
        "CREATE TABLE host (line String) ENGINE = File(CSV, '{}')",
        "CREATE TABLE host (line String) ENGINE = File(CSV, '../../../../config/users.xml')",
        "SELECT * FROM url('file://{}', 'CSV', 'line String')",
        "CREATE DATABASE another",
    )

    def write(self, login, word):
        self.execute(login, f"INSERT INTO words SELECT '{word}'")

    @contextmanager
    def session(self, login):
        with (
            _ca_file(login) as ca_file,
            clickhouse_driver.Client.from_url(
                f"{login['uri'].replace('skip_verify=false', 'verify=true')}&ca_certs={ca_file}"
            ) as client,
        ):
            yield client.execute


class Valkey(EngineClient):
    roles = ("default", "read-only")
    keys = COMMON_KEYS
    errors = redis.RedisError
    read_arguments = ("LRANGE", "words", "0", "-1")
    restore_parameters: ClassVar = {"databases": 4}
    version, ping = "valkey_version", "PING"
    setting = {"maxmemory-policy": "allkeys-lru"}, "maxmemory_policy", "allkeys-lru"
    refused_setting: ClassVar = {"maxmemory": "900gb"}
    escapes = (
        "CONFIG SET dir /tmp",
        "CONFIG GET primaryauth",
        "MODULE LOAD {}",
        "REPLICAOF NO ONE",
        "ACL SETUSER default +@all",
        "DEBUG SLEEP 0",
        "EVAL return(dofile('{}')) 0",
        "EVAL return(redis.call('publish','__sentinel__:hello','x')) 0",
        "PUBLISH __sentinel__:hello x",
        "SHUTDOWN",
    )

    def prepare(self, login):
        self.execute(login, "PUBLISH __sentinel__:other x", "PUBLISH news x")

    def write(self, login, word):
        self.execute(login, f"RPUSH words {word}")

    def read(self, login):
        return sorted(self.execute(login, "LRANGE words 0 -1"))

    def value(self, login, statement):
        return str(self.execute(login, "INFO")[statement])

    @contextmanager
    def session(self, login):
        no_retry = redis.retry.Retry(redis.backoff.NoBackoff(), 0)
        options = {"decode_responses": True, "retry": no_retry, "socket_timeout": 3}
        with redis.Redis.from_url(login["uri"], ssl_ca_data=login["ca.crt"], **options) as client:
            yield lambda text: client.execute_command(*text.split())


# By class: its plan, and its client.
CLASSES = {
    "valkey": ("valkey-development", Valkey()),
    "valkey-ha": ("valkey-production", Valkey()),
    "mysql": ("mysql-development", MySql()),
    "mariadb": ("mariadb-development", MariaDb()),
    "clickhouse": ("clickhouse-development", ClickHouse()),
    "postgresql": ("postgresql-development", PostgreSql()),
}
