"""Describes Valkey to the catalog: its parameters, metrics and operations."""

from chandlery.contract.kinds.blueprint import (
    Blueprint,
    Client,
    EndpointBlueprint,
    Impact,
    InMemorySizing,
    MetricBlueprint,
    MutationClass,
)
from chandlery.contract.kinds.common import Risk
from chandlery.contract.rules.address_ranges import ALLOWED_CIDRS_PATH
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
from chandlery.controller.families.valkey.snippets import SNIPPETS
from chandlery.controller.planes.logins import ADMIN_LOGIN

DEFAULT, READ_ONLY = "default", "read-only"
CACHE, REPLICAS = "cache", "replicas"

_EVICTION_POLICIES = (
    *("noeviction", "allkeys-lru", "allkeys-lfu", "allkeys-random"),
    *("volatile-lru", "volatile-lfu", "volatile-random", "volatile-ttl"),
)
MEMORY_UNITS = {"k": 10**3, "kb": 2**10, "m": 10**6, "mb": 2**20, "g": 10**9, "gb": 2**30}
_SETTINGS_SCHEMA = settings_schema(
    {
        "maxmemory": (
            (r"[0-9]{1,14}([kKmMgG][bB]?)?", "Write an amount such as 256mb."),
            "Default: three quarters of memory.",
        ),
        "maxmemory-policy": (
            choice_format(*_EVICTION_POLICIES),
            "Default noeviction: writes fail when memory is full.",
        ),
        "appendfsync": (
            choice_format("always", "everysec", "no"),
            "Default always: a crash loses no write. With everysec writes are faster,"
            " and a crash can lose the last two seconds.",
        ),
        "maxclients": (COUNT_FORMAT, "50 to 10000. Default 2000."),
        "timeout": (COUNT_FORMAT, "Seconds until an idle client is dropped. Default 0: never."),
        "notify-keyspace-events": (
            (r"[KEAg$lshzxetdmn]{0,15}", "Write letters such as Ex."),
            "Which events are published. Default: none.",
        ),
    },
    memory_limits={"maxmemory": {"percent": 100, "units": MEMORY_UNITS}},
)
CACHE_ENDPOINT = EndpointBlueprint(name=CACHE, description="The primary, also after a failover.")

BLUEPRINT = Blueprint(
    family="valkey",
    title="Valkey",
    summary="Caches, queues and sessions, for any Redis client.",
    category="Key-value",
    maturity="Beta",
    position=2,
    adapter_version="1",
    meters=metrics.METERS,
    icon="zap",
    name_prefix="cache",
    binding_type="redis",
    parameters=object_schema(
        appendonly={
            "type": "string",
            "enum": ["yes", "no"],
            "default": "yes",
            "title": "Log every write",
            "description": "If set to no, a crash loses the writes since the last snapshot.",
        },
        databases={
            "type": "integer",
            "minimum": 1,
            "maximum": 256,
            "default": 16,
            "title": "Databases",
            "description": "1 to 256.",
        },
        # For a plane that keeps backups on a volume. The local plane does not.
        backupStorageSize={"type": "string", "pattern": r"^[0-9]{1,6}[MGT]i?$", "x-hidden": True},
        settings=_SETTINGS_SCHEMA,
        backup=object_schema(**BACKUP_POLICY_PROPERTIES),
        expose=expose_schema(),
    ),
    mutation_classes=dict.fromkeys(
        ("appendonly", "databases", "backupStorageSize"), MutationClass.CREATE_ONLY
    )
    | dict.fromkeys(("settings", *BACKUP_PATHS, ALLOWED_CIDRS_PATH), MutationClass.ONLINE_DESIRED),
    settings_path="settings",
    roles=[DEFAULT, READ_ONLY],
    role_descriptions={DEFAULT: "Runs all but admin commands", READ_ONLY: "Reads every key"},
    usernames=identifier_schema("Username", "", (DEFAULT, ADMIN_LOGIN)),
    metrics=[
        metrics.connections("Close idle connections, or raise maxclients."),
        MetricBlueprint(key="commands", title="Commands", unit="per-second"),
        MetricBlueprint(key="dataset", title="Data in memory", unit="bytes"),
        metrics.storage("Expand storage, or remove keys."),
        metrics.REPLICATION_LAG,
        *metrics.PROCESS_METRICS,
    ],
    in_memory=InMemorySizing(
        metric="dataset",
        percent=75,
        setting="maxmemory",
        units=MEMORY_UNITS,
    ),
    endpoints=[
        CACHE_ENDPOINT,
        EndpointBlueprint(
            name=REPLICAS,
            description="The replicas (round robin), or the primary if there is none.",
        ),
    ],
    operations=[
        operations.backup("Takes an RDB snapshot and checks it."),
        operations.resize(Impact(risk=Risk.LOW, interruption="None.")).model_copy(
            update={
                "impact_of_less": Impact(
                    risk=Risk.HIGH,
                    interruption="Writes fail while the data exceeds the new maxmemory.",
                    data_loss="With an eviction policy, keys that no longer fit are evicted.",
                )
            }
        ),
        operations.EXPAND_STORAGE,
        operations.update_parameters(_SETTINGS_SCHEMA, "Sets Valkey's own settings.", "None."),
        operations.rotate_credentials(),
        operations.restore_to_new(),
        operations.HIBERNATE,
        operations.RESUME,
    ],
    client=Client(
        programs=["valkey-cli", "redis-cli"],
        arguments=[
            "-h",
            "$host",
            "-p",
            "$port",
            "--tls",
            "--cacert",
            "$ca_file",
            "--user",
            "$username",
        ],
        environment={"VALKEYCLI_AUTH": "$password", "REDISCLI_AUTH": "$password"},
    ),
    snippets=SNIPPETS,
)
