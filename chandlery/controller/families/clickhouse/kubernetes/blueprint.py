"""The family's blueprint, with what only a cluster can offer."""

from chandlery.contract.kinds.blueprint import CheckKind, EndpointBlueprint, MutationClass
from chandlery.contract.kinds.common import OperationType
from chandlery.contract.meta import Json
from chandlery.contract.rules.entitlements import QUERY_NODES_PATH
from chandlery.controller.families.clickhouse import blueprint as local
from chandlery.controller.families.shared import metrics, operations
from chandlery.controller.families.shared.schemas import (
    identifier_schema,
    object_schema,
    without_expose,
)
from chandlery.controller.planes.logins import ADMIN_LOGIN

READ_ONLY = "read-only"
OBJECT_STORAGE = "objectStorage"
_RESERVED_USERNAMES = (
    ADMIN_LOGIN,
    "default",
    "clickhouse_operator",
    local.OWNER_USERNAME,
    local.READONLY,
)

_OPERATIONS = [
    operations.backup("Copies the database with ClickHouse's own BACKUP, one shard after another.")
    if operation.type is OperationType.BACKUP
    # Every replica takes writes, so none is measured against a primary.
    else operation.model_copy(
        update={
            "checks": [
                check for check in operation.checks if check is not CheckKind.REPLICATION_LAG
            ]
        }
    )
    for operation in local.BLUEPRINT.operations
    if operation.type is not OperationType.EXPAND_STORAGE
]
_EXTRA_PARAMETERS: dict[str, Json] = {
    QUERY_NODES_PATH: {
        "type": "integer",
        "minimum": 0,
        "title": "Query nodes",
        "description": "Read-only copies of each shard, with their own endpoint.",
    },
    OBJECT_STORAGE: {
        "type": "boolean",
        "title": "Object storage",
        "description": "Lets tables move old data to the bucket that has the backups.",
    },
}

_BASE = without_expose(local.BLUEPRINT)

BLUEPRINT = _BASE.model_copy(
    update={
        "parameters": object_schema(
            **_BASE.parameters["properties"],
            **_EXTRA_PARAMETERS,
        ),
        "mutation_classes": _BASE.mutation_classes
        | {
            QUERY_NODES_PATH: MutationClass.ONLINE_DESIRED,
            OBJECT_STORAGE: MutationClass.CREATE_ONLY,
        },
        "usernames": identifier_schema("Username", "", _RESERVED_USERNAMES),
        "endpoints": [
            *local.BLUEPRINT.endpoints,
            EndpointBlueprint(
                name=READ_ONLY,
                description="The query nodes, which refuse writes from every login.",
                needs=[QUERY_NODES_PATH],
            ),
        ],
        "operations": _OPERATIONS,
        "metrics": metrics.without_expansion(local.BLUEPRINT.metrics),
    }
)
