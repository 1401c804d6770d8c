"""Code snippets that show how to connect to PostgreSQL, and how to import and export data."""

from chandlery.contract.kinds.blueprint import Client, Snippet
from chandlery.controller.families.shared.snippets import jdbc_snippet

_PSQL = """\
psql "host=$host port=$port dbname=$database user=$username \\
  sslmode=verify-full sslrootcert=$ca_file"
"""

_PYTHON = """\
import os

import psycopg

with psycopg.connect(
    host="$host",
    port=$port,
    dbname="$database",
    user="$username",
    password=os.environ["PGPASSWORD"],
    sslmode="verify-full",
    sslrootcert="$ca_file",
) as connection:
    print(connection.execute("SELECT version()").fetchone())
"""

_DJANGO = """\
import os

DATABASES = {
    "default": {
        "ENGINE": "django.db.backends.postgresql",
        "HOST": "$host",
        "PORT": $port,
        "NAME": "$database",
        "USER": "$username",
        "PASSWORD": os.environ["PGPASSWORD"],
        "OPTIONS": {"sslmode": "verify-full", "sslrootcert": "$ca_file"},
    }
}
"""

_SQLALCHEMY = """\
import os

from sqlalchemy import URL, create_engine, text

url = URL.create(
    "postgresql+psycopg",
    host="$host",
    port=$port,
    database="$database",
    username="$username",
    password=os.environ["PGPASSWORD"],
    query={"sslmode": "verify-full", "sslrootcert": "$ca_file"},
)
with create_engine(url).connect() as connection:
    print(connection.scalar(text("SELECT version()")))
"""

_NODE = """\
import { readFileSync } from "node:fs";
import pg from "pg";

const client = new pg.Client({
  host: "$host",
  port: $port,
  database: "$database",
  user: "$username",
  password: process.env.PGPASSWORD,
  ssl: { ca: readFileSync("$ca_file", "utf8") },
});
await client.connect();
console.log((await client.query("SELECT version()")).rows);
await client.end();
"""

_GO = """\
package main

import (
\t"context"
\t"fmt"
\t"log"

\t"github.com/jackc/pgx/v5"
)

func main() {
\tctx := context.Background()
\t// pgx reads the password from PGPASSWORD.
\tconn, err := pgx.Connect(ctx, `host=$host port=$port dbname=$database
\t\tuser=$username sslmode=verify-full sslrootcert=$ca_file`)
\tif err != nil {
\t\tlog.Fatal(err)
\t}
\tdefer conn.Close(ctx)
\tfmt.Println(conn.PgConn().ParameterStatus("server_version"))
}
"""

_TRANSFER = """\
export PGHOST=$host PGPORT=$port PGDATABASE=$database PGUSER=$username
export PGSSLMODE=verify-full PGSSLROOTCERT=$ca_file

# Bring in what pg_dump --format=custom wrote elsewhere
pg_restore --no-owner --no-privileges --single-transaction --dbname=$database old.dump

# Take a copy out
pg_dump --format=custom --file=copy.dump
"""

SNIPPETS = [
    Snippet(title="psql", template=_PSQL),
    Snippet(title="Python", template=_PYTHON),
    Snippet(title="Django", template=_DJANGO),
    Snippet(title="SQLAlchemy", template=_SQLALCHEMY),
    Snippet(title="Node", template=_NODE),
    jdbc_snippet(
        "org.postgresql:postgresql",
        "postgresql",
        "sslmode=verify-full&sslrootcert=$ca_file",
        "PGPASSWORD",
    ),
    Snippet(title="Go", template=_GO),
    Snippet(title="Import and export", template=_TRANSFER),
]
CLIENT = Client(
    programs=["psql"],
    uri_ca_parameter="sslrootcert",
    environment={
        "PGHOST": "$host",
        "PGPORT": "$port",
        "PGDATABASE": "$database",
        "PGUSER": "$username",
        "PGPASSWORD": "$password",
        "PGSSLMODE": "verify-full",
        "PGSSLROOTCERT": "$ca_file",
        # Left from other work, these would overrule the address, or TLS.
        "PGSERVICE": "",
        "PGHOSTADDR": "",
        "PGGSSENCMODE": "disable",
    },
)
