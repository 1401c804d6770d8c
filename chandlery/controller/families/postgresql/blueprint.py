"""PostgreSQL's blueprint on the local data plane. The Kubernetes one is derived from it."""

from chandlery.contract.kinds.blueprint import (
    Blueprint,
    EndpointBlueprint,
    MetricBlueprint,
    MutationClass,
)
from chandlery.contract.meta import Json
from chandlery.contract.rules.address_ranges import ALLOWED_CIDRS_PATH
from chandlery.controller.families.postgresql.operations import OPERATIONS
from chandlery.controller.families.postgresql.settings import SETTINGS_SCHEMA
from chandlery.controller.families.postgresql.snippets import CLIENT, SNIPPETS
from chandlery.controller.families.shared import metrics
from chandlery.controller.families.shared.schemas import (
    BACKUP_PATHS,
    BACKUP_POLICY_PROPERTIES,
    expose_schema,
    identifier_schema,
    object_schema,
)

SUPERUSER = "postgres"
REPLICATOR = "replicator"
OWNER = "owner"
READONLY = "readonly"
BREAK_GLASS = "breakglass"
# The comment on the roles that we add. It travels in backups, so a restore can tell them apart.
MANAGED_ROLE_COMMENT = "Managed by Chandlery"
READ_WRITE, READ_ONLY = "read-write", "read-only"
POOLED, POOLED_READ_ONLY = "pooled", "pooled-read-only"
# PgBouncer reserves its own name, as a login and as a database.
_RESERVED_LOGINS = (SUPERUSER, REPLICATOR, READONLY, BREAK_GLASS, "pgbouncer", "public", "none")


def _name_schema(title: str, description: str, *reserved: str) -> Json:
    schema = identifier_schema(
        title, description, reserved, first_character="[a-z_]", reserved_prefix="pg_"
    )
    return schema | {"default": "app"}


_CREATE_ONLY_PATHS = ("database", "owner", "readonlyRole", "backup.store")
_EDITABLE_PATHS = (
    *BACKUP_PATHS,
    "postgresql.parameters",
    "pooler.enabled",
    "pooler.instances",
    "pooler.mode",
    "pooler.readOnly",
    "expose.type",
    ALLOWED_CIDRS_PATH,
    "breakGlass.enableSuperuserAccess",
)

_METRICS = [
    metrics.connections(
        "Close idle connections, use the pooled endpoint, or raise max_connections."
    ),
    MetricBlueprint(key="transactions", title="Transactions", unit="per-second"),
    metrics.storage("Expand storage, or remove data."),
    metrics.REPLICATION_LAG,
    *metrics.PROCESS_METRICS,
]
_ENDPOINTS = [
    EndpointBlueprint(name=READ_WRITE, description="The primary, also after a failover."),
    EndpointBlueprint(
        name=READ_ONLY, description="The replicas (round robin), or the primary if there is none."
    ),
    EndpointBlueprint(
        name=POOLED, description="The primary, through PgBouncer.", needs=["pooler.enabled"]
    ),
    EndpointBlueprint(
        name=POOLED_READ_ONLY,
        description="The replicas, through PgBouncer.",
        needs=["pooler.enabled", "pooler.readOnly"],
    ),
]
_EXTENSIONS = """btree_gin btree_gist citext cube dict_int fuzzystrmatch hstore intarray isn lo
    ltree pg_trgm pgcrypto seg tablefunc tcn tsm_system_rows tsm_system_time unaccent uuid-ossp
    vector"""

BLUEPRINT = Blueprint(
    family="postgresql",
    title="PostgreSQL",
    summary="For almost everything, with TLS and verified backups.",
    category="Relational",
    maturity="Beta",
    adapter_version="1",
    meters=metrics.METERS,
    position=1,
    icon="database",
    name_prefix="pg",
    parameters={
        "type": "object",
        "additionalProperties": False,
        "properties": {
            "database": _name_schema(
                "Database",
                "Created when the service starts.",
                SUPERUSER,
                "template0",
                "template1",
                "pgbouncer",
            ),
            "owner": _name_schema("Owner", "The login that owns the database.", *_RESERVED_LOGINS),
            "readonlyRole": {
                "type": "boolean",
                "title": "Add a read-only login",
                "description": "The login is named readonly, and can read every table.",
                "default": True,
            },
            "backup": object_schema(
                **BACKUP_POLICY_PROPERTIES,
                store=object_schema(
                    **{
                        key: {"type": "string"}
                        for key in ("endpoint", "bucket", "secretName", "secretUID")
                    }
                )
                | {"required": ["endpoint", "bucket", "secretName"]},
            ),
            "postgresql": object_schema(parameters=SETTINGS_SCHEMA),
            "expose": expose_schema(type={"enum": ["internal", "loadbalancer", "gateway"]}),
            "pooler": object_schema(
                enabled={
                    "type": "boolean",
                    "title": "Add a pooled endpoint",
                    "description": "PgBouncer lets many clients share a few connections.",
                    "default": False,
                },
                readOnly={
                    "type": "boolean",
                    "title": "Pool the read-only endpoint too",
                    "default": False,
                },
                mode={
                    "type": "string",
                    "enum": ["transaction", "session"],
                    "title": "Pool mode",
                    "description": "SET and LISTEN need session mode.",
                    "default": "transaction",
                },
                instances={
                    "type": "integer",
                    "minimum": 1,
                    "maximum": 3,
                    "title": "Processes",
                    "description": "1 to 3. Each process serves up to 900 clients.",
                    "default": 1,
                },
            )
            | {"title": "Connection pooling"},
            "breakGlass": object_schema(
                enableSuperuserAccess={
                    "type": "boolean",
                    "title": "Turn on superuser access",
                    "description": "For emergencies. The superuser gets a new password each time.",
                    "default": False,
                }
            )
            | {"title": "Break-glass", "x-order": 1},
        },
    },
    mutation_classes=dict.fromkeys(_CREATE_ONLY_PATHS, MutationClass.CREATE_ONLY)
    | dict.fromkeys(_EDITABLE_PATHS, MutationClass.ONLINE_DESIRED),
    settings_path="postgresql.parameters",
    roles=[OWNER, READONLY],
    role_descriptions={OWNER: "Owns the database", READONLY: "Reads every table"},
    usernames=_name_schema("Username", "", *_RESERVED_LOGINS),
    existing_users=True,
    reserved_logins=list(_RESERVED_LOGINS),
    metrics=_METRICS,
    extensions=_EXTENSIONS.split(),
    endpoints=_ENDPOINTS,
    operations=OPERATIONS,
    snippets=SNIPPETS,
    client=CLIENT,
)
