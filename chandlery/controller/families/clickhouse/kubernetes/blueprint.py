"""The family's blueprint, with what only a cluster can offer."""

from chandlery.contract.kinds.blueprint import CheckKind, EndpointBlueprint, MutationClass
from chandlery.contract.kinds.common import OperationType
from chandlery.contract.meta import Json
from chandlery.contract.rules.entitlements import QUERY_NODES
from chandlery.controller.families.clickhouse import blueprint as local
from chandlery.controller.families.shared import operations
from chandlery.controller.families.shared.schemas import group, identifier
from chandlery.controller.planes.logins import ADMIN

READ_ONLY = "read-only"
OBJECT_STORAGE = "objectStorage"
_RESERVED = (ADMIN, "default", "clickhouse_operator", local.OWNER_NAME, local.READONLY)

_OPERATIONS = [
    operations.backup("Copies the database with ClickHouse's own BACKUP, one shard after another.")
    if each.type is OperationType.BACKUP
    # Every replica takes writes, so none is measured against a primary.
    else each.model_copy(
        update={"checks": [one for one in each.checks if one is not CheckKind.REPLICATION_LAG]}
    )
    for each in local.BLUEPRINT.operations
]
_ADDED: dict[str, Json] = {
    QUERY_NODES: {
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

BLUEPRINT = local.BLUEPRINT.model_copy(
    update={
        "parameters": group(
            **local.BLUEPRINT.parameters["properties"],
            **_ADDED,
        ),
        "mutation_classes": local.BLUEPRINT.mutation_classes
        | {QUERY_NODES: MutationClass.ONLINE_DESIRED, OBJECT_STORAGE: MutationClass.CREATE_ONLY},
        "usernames": identifier("Username", "", _RESERVED),
        "endpoints": [
            *local.BLUEPRINT.endpoints,
            EndpointBlueprint(
                name=READ_ONLY,
                description="The query nodes, which refuse writes from every login.",
                needs=[QUERY_NODES],
            ),
        ],
        "operations": _OPERATIONS,
    }
)
