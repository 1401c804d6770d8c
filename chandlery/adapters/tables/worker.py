"""The worker process that reads a table: a JSON query in, all rows or one error out."""

import json
import resource
import signal
import ssl
import sys
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from chandlery.adapters import addresses
from chandlery.adapters.tables.query import MAX_BYTES, MAX_ROWS, TableQuery
from chandlery.contract.errors import ChandleryError

Record = Sequence[bytes | None]
_MAX_MEMORY_BYTES, _CONNECT_TIMEOUT_SECONDS = 2**30, 10
_SSL_MODES = {
    "Preferred": "prefer",
    "Required": "require",
    "VerifyFull": "verify-full",
    "Disabled": "disable",
}


def _read_mysql(query: TableQuery) -> Iterator[Record]:
    import pymysql
    from pymysql.constants import FIELD_TYPE

    def quoted(name: str) -> str:
        return f"`{name.replace('`', '``')}`"

    trust = None
    if query.tls in ("Required", "VerifyFull"):
        trust = ssl.create_default_context(cadata=query.ca_certificate or None)
    if trust and query.tls == "Required":
        trust.check_hostname, trust.verify_mode = False, ssl.CERT_NONE
    connection = pymysql.Connection(
        host=query.host,
        user=query.username,
        password=query.password.encode(),
        database=query.database,
        ssl=trust,
        ssl_disabled=query.tls == "Disabled",
        # Values stay as the server wrote them, but for BIT, which it does not send as text.
        conv={
            bool: pymysql.converters.escape_bool,
            FIELD_TYPE.BIT: lambda bits: b"%d" % int.from_bytes(bits),
        },
        use_unicode=False,
        defer_connect=True,
    )
    allowed = addresses.parse_networks(query.allowed_networks)
    try:
        sock = addresses.connect(query.host, query.port, allowed, _CONNECT_TIMEOUT_SECONDS)
        sock.settimeout(None)
        connection.connect(sock)
        cursor = connection.cursor(pymysql.cursors.SSCursor)
        cursor.execute("START TRANSACTION READ ONLY")
        columns = ", ".join(map(quoted, query.columns))
        # A limit of our own overrides `sql_select_limit`, which would silently truncate the table.
        cursor.execute(f"SELECT {columns} FROM {quoted(query.table)} LIMIT {MAX_ROWS + 1}")  # noqa: S608
        yield from cursor
        connection.close()
    except pymysql.MySQLError as error:
        raise ChandleryError(str(error.args[-1])) from None


def _read_postgresql(query: TableQuery) -> Iterator[Record]:
    import psycopg
    from psycopg import sql

    allowed = addresses.parse_networks(query.allowed_networks)
    # libpq opens its own socket, so it is given an address that the guard has connected to.
    with addresses.connect(query.host, query.port, allowed, _CONNECT_TIMEOUT_SECONDS) as probe:
        address = probe.getpeername()[0]
    statement = sql.SQL("SELECT {} FROM {} LIMIT {}").format(
        sql.SQL(", ").join(
            sql.SQL("{}::text").format(sql.Identifier(name)) for name in query.columns
        ),
        sql.Identifier(*filter(None, (query.schema, query.table))),
        MAX_ROWS + 1,
    )
    with tempfile.TemporaryDirectory() as folder:
        # Explicit paths, so that libpq reads nothing from our user's home folder.
        ca_file, nothing = Path(folder, "authority"), str(Path(folder, "nothing"))
        ca_file.write_text(query.ca_certificate)
        roots = str(ca_file) if query.ca_certificate else ssl.get_default_verify_paths().cafile
        try:
            with psycopg.connect(
                host=query.host,
                hostaddr=address,
                port=query.port,
                user=query.username,
                password=query.password,
                dbname=query.database,
                sslmode=_SSL_MODES[query.tls],
                sslrootcert=roots if query.tls == "VerifyFull" else nothing,
                sslcertmode="disable",
                gssencmode="disable",
                require_auth="!gss,!sspi",
                passfile=nothing,
                client_encoding="utf8",
                connect_timeout=_CONNECT_TIMEOUT_SECONDS,
                application_name="chandlery-registry",
            ) as connection:
                connection.read_only = True
                for record in connection.cursor().stream(statement, size=1000):
                    yield [None if value is None else value.encode() for value in record]
        except psycopg.Error as error:
            raise ChandleryError(error.diag.message_primary or str(error)) from None


def _collect_rows(records: Iterable[Record]) -> list[list[str]]:
    rows, size = list[list[str]](), 0
    for record in records:
        values = [value or b"" for value in record]
        if len(rows) == MAX_ROWS or (size := size + sum(map(len, values))) > MAX_BYTES:
            raise ChandleryError(
                f"The table has more than {MAX_ROWS:,} rows, or 64 MiB. Name a view that has less."
            )
        rows.append([value.decode(errors="surrogateescape") for value in values])
    return rows


def main() -> None:
    resource.setrlimit(resource.RLIMIT_AS, (_MAX_MEMORY_BYTES, _MAX_MEMORY_BYTES))
    query = TableQuery(**json.load(sys.stdin))
    # In case the controller is no longer there to end it.
    signal.alarm(int(query.timeout_seconds) + 5)
    try:
        read = _read_postgresql if query.postgresql else _read_mysql
        result: object = {"rows": _collect_rows(read(query))}
    except ssl.SSLError:
        result = {"error": "caRef holds no certificate in PEM."}
    except ChandleryError as error:
        result = {"error": str(error)}
    print(json.dumps(result))


if __name__ == "__main__":
    main()
