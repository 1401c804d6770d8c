"""MySQL's blueprint, which MariaDB's follows."""

from collections.abc import Mapping

from chandlery.contract.kinds.blueprint import Blueprint, Client, EndpointBlueprint, MutationClass
from chandlery.controller.families.mysql import snippets
from chandlery.controller.families.shared import metrics, operations
from chandlery.controller.families.shared.schemas import (
    BACKUP_PATHS,
    BACKUP_POLICY,
    COUNT,
    group,
    identifier,
    one_of,
    settings_schema,
)
from chandlery.controller.planes.logins import ADMIN

OWNER, READONLY = "owner", "readonly"
OWNER_NAME = "app"
READ_WRITE, READ_ONLY = "read-write", "read-only"

_NAME = (r"[a-z][a-z0-9_]{1,63}", "Write its name in lowercase, such as utf8mb4.")
_ISOLATIONS = ("READ-UNCOMMITTED", "READ-COMMITTED", "REPEATABLE-READ", "SERIALIZABLE")
RANGES = {
    "max_connections": (10, 5000),
    "wait_timeout": (1, 31_536_000),
    "interactive_timeout": (1, 31_536_000),
    "innodb_lock_wait_timeout": (1, 100_000_000),
    "max_allowed_packet": (65_536, 2**30),
}
_DEFAULTS = {
    "max_connections": "Default 151.",
    "wait_timeout": "Seconds until an idle client is dropped. Default 28800.",
    "interactive_timeout": "The same for terminals.",
    "innodb_lock_wait_timeout": "Seconds. Default 50.",
    "max_allowed_packet": "Bytes. Default 67108864.",
}
SETTINGS = settings_schema(
    {
        **{key: (COUNT, words) for key, words in _DEFAULTS.items()},
        "character_set_server": (
            _NAME,
            "Default utf8mb4. The database keeps the one it was made with.",
        ),
        "collation_server": (_NAME, "One of that character set's."),
        "slow_query_log": (
            one_of("ON", "OFF", "1", "0"),
            "Adds slow queries to Logs. Default OFF.",
        ),
        "long_query_time": (
            (r"[0-9]{1,6}(\.[0-9]{1,6})?", "Write seconds, such as 0.5."),
            "Seconds from which a query is slow. Default 10.",
        ),
        "sql_mode": (
            (
                r"([A-Z0-9_]{1,40}(,[A-Z0-9_]{1,40}){0,30})?",
                "Write modes in capitals, with commas between.",
            ),
            "Default: the engine's own, which is strict.",
        ),
        "transaction_isolation": (one_of(*_ISOLATIONS), "Default REPEATABLE-READ."),
    }
)


def range_problem(values: Mapping[str, str]) -> str | None:
    for key, (least, most) in RANGES.items():
        if key in values and not least <= int(values[key]) <= most:
            return f"{key} must be between {least} and {most}."
    return None


def client(program: str, *verifying: str) -> Client:
    place = ["--protocol=TCP", "--host=$host", "--port=$port", "--database=$database"]
    # A password in ~/.my.cnf would overrule the variable. MariaDB's own character set has no emoji.
    options = ["--no-defaults", "--default-character-set=utf8mb4"]
    return Client(
        programs=[program],
        arguments=[*options, *place, "--user=$username", "--ssl-ca=$ca_file", *verifying],
        environment={"MYSQL_PWD": "$password"},
    )


CONNECTIONS = metrics.connections("Close idle ones, or raise max_connections.")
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
    parameters=group(
        database=identifier("Database", "Made for you when the service starts.", SYSTEM_DATABASES)
        | {"default": "app"},
        settings=SETTINGS,
        backup=group(**BACKUP_POLICY),
    ),
    mutation_classes=dict.fromkeys(("database", "settings"), MutationClass.CREATE_ONLY)
    | dict.fromkeys(BACKUP_PATHS, MutationClass.ONLINE_DESIRED),
    settings_path="settings",
    roles=[OWNER, READONLY],
    role_descriptions={OWNER: "Owns the database", READONLY: "Reads every table"},
    usernames=identifier("Username", "", (ADMIN, "root", "mysql", "public"), length=32),
    metrics=[
        CONNECTIONS,
        metrics.QUERIES,
        metrics.storage("Remove data, or restore a backup to a larger service."),
        *metrics.OF_THE_PROCESS,
    ],
    endpoints=[
        EndpointBlueprint(name=READ_WRITE, description="The primary."),
        EndpointBlueprint(name=READ_ONLY, description="A replica, or else the one server."),
    ],
    operations=[
        operations.backup("Copies the server's files as of one moment, while it goes on serving."),
        operations.update_parameters(
            SETTINGS,
            "Sets the engine's own settings, once it has accepted them in a trial.",
            "None. New connections get the new values.",
        ),
        operations.rotate_credentials(),
        operations.restore_to_new(),
    ],
    snippets=[snippets.CLI, *snippets.DRIVERS],
    client=client("mysql", *snippets.VERIFYING),
)
