from contract.kinds.blueprint import (
    Blueprint,
    MutationClass,
    Snippet,
)
from contract.kinds.common import Meter
from contract.meta import Json
from runtime.families.postgresql.operations import OPERATIONS
from runtime.families.postgresql.settings import SCHEMA

SUPERUSER = "postgres"
REPLICATOR = "replicator"
OWNER = "owner"
READONLY = "readonly"
READ_WRITE = "read-write"


def _sql_name(title: str, description: str, *reserved: str) -> Json:
    return {
        "type": "string",
        "title": title,
        "description": description,
        "default": "app",
        "maxLength": 63,
        # Python's `$` would let a final line break through.
        "pattern": r"^[a-z_][a-z0-9_]*$(?!\n)",
        "not": {"anyOf": [{"enum": list(reserved)}, {"type": "string", "pattern": "^pg_"}]},
        "x-messages": {
            "maxLength": "Use at most 63 characters.",
            "pattern": "Use lowercase letters, digits and underscores, and no digit first.",
            "not": f"Choose another name: {', '.join(reserved)} and pg_… are reserved.",
        },
    }


def _group(**properties: Json) -> Json:
    return {"type": "object", "additionalProperties": False, "properties": properties}


_FIXED = ("database", "owner", "readonlyRole", "backup.store")
_EDITABLE = (
    "backup.enabled",
    "backup.schedule",
    "backup.retentionDays",
    "postgresql.parameters",
    "expose.type",
    "breakGlass.enableSuperuserAccess",
)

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

BLUEPRINT = Blueprint(
    family="postgresql",
    title="PostgreSQL",
    summary="For almost everything, with TLS and verified backups.",
    category="Relational",
    maturity="Beta",
    adapter_version="1",
    meters=[
        Meter.INSTANCE_HOURS,
        Meter.CPU_HOURS,
        Meter.MEMORY_GIB_HOURS,
        Meter.STORAGE_GIB_HOURS,
        Meter.BACKUP_BYTES,
    ],
    icon="database",
    name_prefix="pg",
    parameters={
        "type": "object",
        "additionalProperties": False,
        "properties": {
            "database": _sql_name(
                "Database",
                "Made for you when the service starts.",
                SUPERUSER,
                "template0",
                "template1",
            ),
            "owner": _sql_name(
                "Owner",
                "The login that owns it.",
                SUPERUSER,
                REPLICATOR,
                READONLY,
                "public",
                "none",
            ),
            "readonlyRole": {
                "type": "boolean",
                "title": "Add a read-only login",
                "description": "Named readonly; it can read every table.",
                "default": True,
            },
            "backup": _group(
                enabled={"type": "boolean"},
                schedule={"type": "string", "maxLength": 120},
                retentionDays={"type": "integer"},
                store=_group(
                    **{
                        key: {"type": "string"}
                        for key in ("endpoint", "bucket", "secretName", "secretUID")
                    }
                )
                | {"required": ["endpoint", "bucket", "secretName"]},
            ),
            "postgresql": _group(parameters=SCHEMA),
            "expose": _group(type={"enum": ["internal", "loadbalancer", "gateway"]}),
            "breakGlass": _group(enableSuperuserAccess={"type": "boolean"}),
        },
    },
    mutation_classes=dict.fromkeys(_FIXED, MutationClass.CREATE_ONLY)
    | dict.fromkeys(_EDITABLE, MutationClass.ONLINE_DESIRED),
    settings_path="postgresql.parameters",
    roles=[OWNER, READONLY],
    endpoints=[READ_WRITE],
    operations=OPERATIONS,
    snippets=[Snippet(title="psql", template=_PSQL), Snippet(title="Python", template=_PYTHON)],
)
