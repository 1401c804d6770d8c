"""How to connect, and how to bring data in and out."""

from contract.kinds.blueprint import Client, Snippet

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
    Snippet(title="Import and export", template=_TRANSFER),
]
CLIENT = Client(
    programs=["psql"],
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
