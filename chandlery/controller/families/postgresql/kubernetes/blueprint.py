"""PostgreSQL's blueprint on Kubernetes, where CloudNativePG runs it."""

from chandlery.contract.kinds.blueprint import (
    EndpointBlueprint,
    OperationBlueprint,
    UnloggedEffect,
)
from chandlery.contract.kinds.common import OperationType as Type
from chandlery.contract.kinds.data_plane import IPV4_CIDR_PATTERN
from chandlery.contract.meta import Json
from chandlery.controller.families.postgresql import blueprint as family
from chandlery.controller.families.postgresql.operations import (
    ROLLING_WITH_SWITCHOVER,
    with_unlogged_effect,
)
from chandlery.controller.families.shared.schemas import identifier_schema, object_schema
from chandlery.controller.planes.logins import ADMIN_LOGIN

GATEWAY, PUBLIC = "gateway", "public"
_RESERVED_LOGINS = [*family.BLUEPRINT.reserved_logins, ADMIN_LOGIN, "streaming_replica"]
_EXPOSE_SCHEMA = object_schema(
    type={
        "type": "string",
        "enum": ["internal", "gateway", "loadbalancer"],
        "title": "Reachable through",
        "description": "Any choice other than internal must be allowed by the plan.",
        "default": "internal",
    },
    allowedCIDRs={
        "type": "array",
        "title": "Allowed addresses",
        "description": "For a load balancer, such as 203.0.113.0/24. Empty allows everyone.",
        "maxItems": 32,
        "items": {
            "type": "string",
            "pattern": rf"^{IPV4_CIDR_PATTERN}$(?!\n)",
            "x-messages": {"pattern": "Write an IPv4 range such as 203.0.113.0/24."},
        },
    },
) | {"title": "Outside access"}
_OPERATION_DESCRIPTIONS = {
    Type.BACKUP: "Takes a full base backup with Barman.",
    Type.UPDATE_PARAMETERS: "Sets PostgreSQL's own settings, after checking their ranges.",
}


def _with_reserved_logins(schema: Json) -> Json:
    stricter = identifier_schema(
        "", "", _RESERVED_LOGINS, first_character="[a-z_]", reserved_prefix="(pg|cnpg)_"
    )
    return schema | {key: stricter[key] for key in ("not", "x-messages")}


def _adapt_operation(base: OperationBlueprint) -> OperationBlueprint:
    """Adapts an operation to the operator, which switches over to restart the primary."""
    operation = base.model_copy(
        update={"description": _OPERATION_DESCRIPTIONS.get(base.type, base.description)}
    )
    if operation.type is Type.RESIZE:
        return with_unlogged_effect(operation, UnloggedEffect.EMPTIED_IF_PRIMARY_MOVES)
    if operation.impact_of_restart:
        return operation.model_copy(update={"impact_of_restart": ROLLING_WITH_SWITCHOVER})
    return operation


_BASE = family.BLUEPRINT
_PROPERTIES = _BASE.parameters["properties"]

BLUEPRINT = _BASE.model_copy(
    update={
        "parameters": _BASE.parameters
        | {
            "properties": _PROPERTIES
            | {"owner": _with_reserved_logins(_PROPERTIES["owner"]), "expose": _EXPOSE_SCHEMA}
        },
        "usernames": _with_reserved_logins(_PROPERTIES["owner"])
        | {"title": "Username", "description": ""},
        "existing_users": False,
        "reserved_logins": _RESERVED_LOGINS,
        "endpoints": [
            *_BASE.endpoints,
            EndpointBlueprint(
                name=GATEWAY,
                description="The primary, through the provider's gateway.",
                needs=["expose.type=gateway"],
            ),
            EndpointBlueprint(
                name=PUBLIC,
                description="The primary, through a load balancer.",
                needs=["expose.type=loadbalancer"],
            ),
        ],
        # The operator fails over by itself, and has no way to be told to.
        "operations": [
            _adapt_operation(base) for base in _BASE.operations if base.type is not Type.FAILOVER
        ],
    }
)
