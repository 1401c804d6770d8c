"""MySQL's blueprint on the local data plane. MariaDB's is derived from it."""

from chandlery.contract.kinds.blueprint import Blueprint, Client, EndpointBlueprint, MutationClass
from chandlery.contract.rules.address_ranges import ALLOWED_CIDRS_PATH
from chandlery.controller.families.mysql import snippets
from chandlery.controller.families.shared import metrics, operations
from chandlery.controller.families.shared.schemas import (
    BACKUP_PATHS,
    BACKUP_POLICY_PROPERTIES,
    COUNT_FORMAT,
    choice_format,
    expose_schema,
    identifier_schema,
    object_schema,
    settings_schema,
)
from chandlery.controller.planes.logins import ADMIN_LOGIN

OWNER, READONLY = "owner", "readonly"
OWNER_USERNAME = "app"
READ_WRITE, READ_ONLY = "read-write", "read-only"
BACKUP_FORMAT = "mysql-clone-v1"
JDBC_URL_TEMPLATE = "jdbc:mysql://{}?sslMode=VERIFY_IDENTITY"

_NAME_FORMAT = (r"[a-z][a-z0-9_]{1,63}", "Write the name in lowercase, such as utf8mb4.")
_ISOLATION_LEVELS = ("READ-UNCOMMITTED", "READ-COMMITTED", "REPEATABLE-READ", "SERIALIZABLE")
SETTING_RANGES = {
    "max_connections": (10, 5000),
    "wait_timeout": (1, 31_536_000),
    "interactive_timeout": (1, 31_536_000),
    "innodb_lock_wait_timeout": (1, 100_000_000),
    "max_allowed_packet": (65_536, 2**30),
}
_SETTING_DESCRIPTIONS = {
    "max_connections": "Default 151.",
    "wait_timeout": "Seconds until an idle client is dropped. Default 28800.",
    "interactive_timeout": "Like wait_timeout, for interactive clients.",
    "innodb_lock_wait_timeout": "Seconds. Default 50.",
    "max_allowed_packet": "Bytes. Default 67108864.",
}
SETTINGS_SCHEMA = settings_schema(
    {
        **{key: (COUNT_FORMAT, text) for key, text in _SETTING_DESCRIPTIONS.items()},
        "character_set_server": (
            _NAME_FORMAT,
            "Default utf8mb4. The database keeps the one it was made with.",
        ),
        "collation_server": (_NAME_FORMAT, "A collation of that character set."),
        "slow_query_log": (
            choice_format("ON", "OFF", "1", "0"),
            "Adds slow queries to Logs. Default OFF.",
        ),
        "long_query_time": (
            (r"[0-9]{1,6}(\.[0-9]{1,6})?", "Write seconds, such as 0.5."),
            "Seconds after which a query counts as slow. Default 10.",
        ),
        "sql_mode": (
            (
                r"([A-Z0-9_]{1,40}(,[A-Z0-9_]{1,40}){0,30})?",
                "Write modes in capitals, with commas between.",
            ),
            "Default: the engine's own, which is strict.",
        ),
        "transaction_isolation": (choice_format(*_ISOLATION_LEVELS), "Default REPEATABLE-READ."),
    }
)


def build_client(program: str, *tls_flags: str) -> Client:
    target = ["--protocol=TCP", "--host=$host", "--port=$port", "--database=$database"]
    # A password in ~/.my.cnf would overrule the variable. MariaDB's own character set has no emoji.
    options = ["--no-defaults", "--default-character-set=utf8mb4"]
    return Client(
        programs=[program],
        arguments=[*options, *target, "--user=$username", "--ssl-ca=$ca_file", *tls_flags],
        environment={"MYSQL_PWD": "$password"},
    )


CONNECTIONS_METRIC = metrics.connections("Close idle connections, or raise max_connections.")
BACKUP_OPERATION = operations.backup(
    "Copies the server's files at one point in time, while it keeps serving."
)
UPDATE_PARAMETERS_OPERATION = operations.update_parameters(
    SETTINGS_SCHEMA,
    "Sets the engine's own settings, once it has accepted them in a dry run.",
    "None. New connections get the new values.",
)
SYSTEM_DATABASES = ("mysql", "sys", "information_schema", "performance_schema")

BLUEPRINT = Blueprint(
    family="mysql",
    title="MySQL",
    summary="The long-term release, with TLS and physical backups.",
    category="Relational",
    maturity="Beta",
    position=3,
    adapter_version="1",
    meters=metrics.METERS,
    icon="table-2",
    name_prefix="mysql",
    binding_type="mysql",
    parameters=object_schema(
        database=identifier_schema("Database", "Created when the service starts.", SYSTEM_DATABASES)
        | {"default": "app"},
        settings=SETTINGS_SCHEMA,
        backup=object_schema(**BACKUP_POLICY_PROPERTIES),
        expose=expose_schema(),
    ),
    mutation_classes=dict.fromkeys(("database", "settings"), MutationClass.CREATE_ONLY)
    | dict.fromkeys((*BACKUP_PATHS, ALLOWED_CIDRS_PATH), MutationClass.ONLINE_DESIRED),
    settings_path="settings",
    roles=[OWNER, READONLY],
    role_descriptions={OWNER: "Owns the database", READONLY: "Reads every table"},
    usernames=identifier_schema(
        "Username", "", (ADMIN_LOGIN, "root", "mysql", "public"), length=32
    ),
    metrics=[
        CONNECTIONS_METRIC,
        metrics.QUERIES,
        metrics.storage("Expand storage, or remove data."),
        *metrics.PROCESS_METRICS,
    ],
    endpoints=[
        EndpointBlueprint(name=READ_WRITE, description="The primary."),
        EndpointBlueprint(name=READ_ONLY, description="A replica, or else the only server."),
    ],
    operations=[
        BACKUP_OPERATION,
        operations.EXPAND_STORAGE,
        UPDATE_PARAMETERS_OPERATION,
        operations.rotate_credentials(),
        operations.restore_to_new(),
    ],
    snippets=[snippets.CLI_SNIPPET, *snippets.DRIVER_SNIPPETS],
    client=build_client("mysql", *snippets.TLS_VERIFY_FLAGS),
)
