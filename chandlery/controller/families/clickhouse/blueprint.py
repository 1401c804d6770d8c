"""Describes ClickHouse to the catalog: its parameters, operations and client snippets."""

from chandlery.contract.kinds.blueprint import (
    Blueprint,
    Client,
    EndpointBlueprint,
    MutationClass,
    Snippet,
)
from chandlery.contract.rules.address_ranges import ALLOWED_CIDRS_PATH
from chandlery.controller.families.shared import metrics, operations
from chandlery.controller.families.shared.schemas import (
    BACKUP_PATHS,
    BACKUP_POLICY_PROPERTIES,
    COUNT_FORMAT,
    expose_schema,
    identifier_schema,
    object_schema,
    settings_schema,
)

OWNER, READONLY = "owner", "readonly"
OWNER_USERNAME = "app"
READ_WRITE = "read-write"

_LIMITS_SCHEMA = settings_schema(
    {
        "max_execution_time": (COUNT_FORMAT, "Seconds until a query is stopped. Default 0: never."),
        "max_result_rows": (COUNT_FORMAT, "Default 0: no limit."),
        "max_concurrent_queries_for_user": (COUNT_FORMAT, "Default 0: no limit."),
        "max_threads": (COUNT_FORMAT, "For each query, at most 256. Default: one for each vCPU."),
    }
)

_CLI_SNIPPET = """\
echo '<config><openSSL><client>
  <caConfig>$ca_file</caConfig>
</client></openSSL></config>' >tls.xml
clickhouse-client --config-file tls.xml --secure --ask-password \\
  --host $host --port $port --database $database --user $username
"""
_PYTHON_SNIPPET = """\
import os

from clickhouse_driver import Client

client = Client(
    host="$host",
    port=$port,
    database="$database",
    user="$username",
    password=os.environ["CLICKHOUSE_PASSWORD"],
    secure=True,
    ca_certs="$ca_file",
)
print(client.execute("SELECT version()"))
"""

BLUEPRINT = Blueprint(
    family="clickhouse",
    title="ClickHouse",
    summary="Fast aggregates over events, logs and other large tables.",
    category="Analytics",
    maturity="Beta",
    position=5,
    adapter_version="1",
    sharded=True,
    meters=metrics.METERS,
    icon="chart-column",
    name_prefix="clickhouse",
    parameters=object_schema(
        database=identifier_schema(
            "Database",
            "Created when the service starts.",
            ("system", "default", "information_schema"),
        )
        | {"default": "app"},
        limits=_LIMITS_SCHEMA,
        backup=object_schema(**BACKUP_POLICY_PROPERTIES),
        expose=expose_schema(),
    ),
    mutation_classes={"database": MutationClass.CREATE_ONLY}
    | dict.fromkeys(("limits", *BACKUP_PATHS, ALLOWED_CIDRS_PATH), MutationClass.ONLINE_DESIRED),
    settings_path="limits",
    roles=[OWNER, READONLY],
    role_descriptions={OWNER: "Owns the database", READONLY: "Reads every table"},
    metrics=[
        metrics.connections("Close idle connections."),
        metrics.QUERIES,
        metrics.storage("Expand storage, or remove data."),
        *metrics.PROCESS_METRICS,
    ],
    endpoints=[
        EndpointBlueprint(
            name=READ_WRITE,
            description="The native protocol. Its Secret has the HTTPS address too.",
        )
    ],
    operations=[
        operations.backup("Freezes each table's parts, and copies the database's files."),
        operations.EXPAND_STORAGE,
        operations.update_parameters(
            _LIMITS_SCHEMA,
            "Sets the limits that your logins start with.",
            "None. New connections get the new limits.",
        ),
        operations.rotate_credentials(),
        operations.restore_to_new(),
    ],
    client=Client(
        programs=["clickhouse-client"],
        arguments=[
            *("--config-file=$config_file", "--secure", "--host=$host", "--port=$port"),
            *("--database=$database", "--user=$username"),
        ],
        config="<config><password><![CDATA[$password]]></password>"
        "<openSSL><client><caConfig>$ca_file</caConfig></client></openSSL></config>",
    ),
    snippets=[
        Snippet(title="clickhouse-client", template=_CLI_SNIPPET),
        Snippet(title="Python", template=_PYTHON_SNIPPET),
    ],
)
