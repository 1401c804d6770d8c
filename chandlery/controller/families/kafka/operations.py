"""The operations that Kafka carries out, and what to expect of each."""

from enum import StrEnum

from chandlery.contract.kinds.blueprint import CheckKind, Impact, OperationBlueprint
from chandlery.contract.kinds.common import KIND_PARAMETER, Risk
from chandlery.contract.kinds.common import OperationType as Type
from chandlery.contract.meta import Json
from chandlery.contract.rules.preconditions import (
    MEMBER_PARAMETER,
    RELEASE_PARAMETER,
    ROLE_PARAMETER,
)
from chandlery.controller.families.kafka import settings
from chandlery.controller.families.shared import operations
from chandlery.controller.families.shared.schemas import parameters_schema, text_schema

RELEASES = ("4.2.0", "4.2.1", "4.3.0", "4.3.1")
REBALANCE_ENABLED_PATH, REBALANCE_ON_SCALE_PATH = "rebalance.enabled", "rebalance.autoOnScale"
RESERVED_TOPIC_PREFIXES = ("__", "strimzi.cruisecontrol.")
"""How the names of Kafka's own topics begin, and Cruise Control's."""


class KafkaOperationKind(StrEnum):
    CREATE_TOPIC = "CreateTopic"
    UPDATE_TOPIC = "UpdateTopic"
    DELETE_TOPIC = "DeleteTopic"
    SET_QUOTAS = "SetQuotas"
    REBALANCE = "Rebalance"
    REBOOT_NODE = "RebootNode"


_RESTART_INTERRUPTION = (
    "Clients reconnect. A partition with one replica is offline while its broker restarts."
)
_ROLLING_RESTART_IMPACT = Impact(
    risk=Risk.MEDIUM, interruption=f"Members restart one at a time. {_RESTART_INTERRUPTION}"
)
_RETENTION_DATA_LOSS = "A lower retention removes the records beyond it."
_HEALTH_CHECK_ONLY: Json = {"checks": [CheckKind.HEALTH]}


def _integer_schema(title: str, description: str, minimum: int, maximum: int) -> Json:
    message = f"Choose between {minimum} and {maximum}."
    return {
        "type": "integer",
        "title": title,
        "description": description,
        "minimum": minimum,
        "maximum": maximum,
        "x-messages": {"minimum": message, "maximum": message},
    }


def _limit_schema(title: str, description: str, maximum: int) -> Json:
    """Builds a retention limit. Zero is refused: it looks like no limit, but keeps nothing."""
    number = _integer_schema(title, f"{description} -1: no limit.", -1, maximum)
    messages = number["x-messages"] | {"not": "Choose 1 or more, or -1 for no limit."}
    return number | {"not": {"const": 0}, "x-messages": messages}


_TOPIC_NAME_SCHEMA = {
    "type": "string",
    "title": "Topic",
    "pattern": r"^[A-Za-z0-9][A-Za-z0-9._-]{0,248}$(?!\n)",
    "not": {"type": "string", "pattern": r"^strimzi[._]cruisecontrol[._]"},
    "x-messages": {
        "pattern": "Use up to 249 letters, digits, dots, hyphens and underscores,"
        " with a letter or a digit first.",
        "not": "That name is reserved for Cruise Control.",
    },
}
_TOPIC_PARAMETERS = {
    "partitions": _integer_schema(
        "Partitions", "Partitions can be added later, but never removed.", 1, 1000
    ),
    "retentionHours": _limit_schema("Retention in hours", "For each record.", 999_999),
    "retentionMiB": _limit_schema("Retention in MiB", "In each partition.", 999_999_999),
    "cleanupPolicy": text_schema("Cleanup", "compact keeps only each key's latest record.")
    | {"enum": ["delete", "compact", "compact,delete"]},
}
_RATE_DESCRIPTION = "Bytes a second, on each broker. Empty: no limit."


def _custom_operation(
    kind: KafkaOperationKind,
    title: str,
    description: str,
    impact: Impact,
    *required: str,
    minutes: int = 10,
    **parameters: Json,
) -> OperationBlueprint:
    named = {
        KIND_PARAMETER: {"type": "string", "const": kind.value, "x-hidden": True, "x-guard": True}
    }
    return OperationBlueprint(
        type=Type.CUSTOM,
        kind=kind.value,
        title=title,
        description=description,
        impact=impact,
        parameters=parameters_schema(*required, at_least_one=False, **named, **parameters),
        deadline_minutes=minutes,
    )


def _upgrade_operation(type_: Type, title: str, description: str) -> OperationBlueprint:
    messages = {"enum": f"Choose one of {', '.join(RELEASES)}."}
    release = text_schema("Version") | {"enum": list(RELEASES), "x-messages": messages}
    return OperationBlueprint(
        type=type_,
        title=title,
        description=description,
        impact=_ROLLING_RESTART_IMPACT,
        parameters=parameters_schema(
            RELEASE_PARAMETER, at_least_one=False, **{RELEASE_PARAMETER: release}
        ),
        sets={RELEASE_PARAMETER: "engineVersion"},
        deadline_minutes=180,
    )


_UPDATE_TOPIC = _custom_operation(
    KafkaOperationKind.UPDATE_TOPIC,
    "Update topic",
    "Changes a topic that Create topic made. Empty fields keep their values.",
    Impact(
        risk=Risk.HIGH,
        interruption="None. With more partitions, a key may map to a different partition.",
        data_loss=f"{_RETENTION_DATA_LOSS} Compaction removes all but each key's latest.",
    ),
    "topic",
    topic=_TOPIC_NAME_SCHEMA,
    minutes=10,
    **_TOPIC_PARAMETERS,
)
_UPDATE_TOPIC.parameters |= {
    "minProperties": 3,
    "x-messages": {"minProperties": "Give the topic, and something to change."},
}

OPERATIONS = [
    _custom_operation(
        KafkaOperationKind.CREATE_TOPIC,
        "Create topic",
        "Creates a topic and maintains its settings. Empty fields use the brokers' defaults.",
        Impact(
            risk=Risk.MEDIUM,
            interruption="None.",
            data_loss="None for a new name. If a client has made this topic, it is taken over"
            " with only these settings, which may lower its retention."
            " The settings apply even if the operation fails.",
        ),
        "topic",
        topic=_TOPIC_NAME_SCHEMA,
        replicas=_integer_schema("Replicas", "Per partition, on different brokers.", 1, 9),
        minutes=10,
        **_TOPIC_PARAMETERS,
    ),
    OperationBlueprint(
        type=Type.SCALE,
        title="Scale",
        description="Adds brokers, or removes the newest once their partitions have moved.",
        impact=Impact(
            risk=Risk.MEDIUM,
            interruption=(
                "Unless it is set, num.partitions follows the broker count."
                f" {_ROLLING_RESTART_IMPACT.interruption}"
            ),
        ),
        parameters=parameters_schema(
            "instances",
            instances={
                "type": "integer",
                "title": "Brokers",
                "minimum": 2,
                "x-messages": {"minimum": "Partitions cannot be moved onto one broker alone."},
            },
        ),
        sets={"instances": "instances"},
        needs_for_fewer=[REBALANCE_ENABLED_PATH, REBALANCE_ON_SCALE_PATH],
        checks=[CheckKind.HEALTH, CheckKind.CAPACITY],
        deadline_minutes=360,
    ),
    _UPDATE_TOPIC,
    _custom_operation(
        KafkaOperationKind.DELETE_TOPIC,
        "Delete topic",
        "Deletes a topic that Create topic made.",
        Impact(
            risk=Risk.HIGH,
            interruption="The topic's producers and consumers fail.",
            data_loss="Every record of the topic. There is no backup.",
        ),
        "topic",
        topic=_TOPIC_NAME_SCHEMA,
    ),
    _custom_operation(
        KafkaOperationKind.SET_QUOTAS,
        "Set quotas",
        "Replaces the limits on one login.",
        Impact(risk=Risk.LOW, interruption="None. A client beyond a limit is slowed down."),
        ROLE_PARAMETER,
        role=text_schema("Login"),
        producerByteRate=_integer_schema("Produce rate", _RATE_DESCRIPTION, 1024, 2**31 - 1),
        consumerByteRate=_integer_schema("Consume rate", _RATE_DESCRIPTION, 1024, 2**31 - 1),
        requestPercentage=_integer_schema(
            "Broker time", "Percent of one thread. Empty: no limit.", 1, 1000
        ),
    ),
    _custom_operation(
        KafkaOperationKind.REBALANCE,
        "Rebalance",
        "Has Cruise Control move partitions until the brokers' load is even.",
        Impact(risk=Risk.LOW, interruption="None. Brokers do extra copying while it runs."),
        minutes=360,
    ).model_copy(update={"needs": [REBALANCE_ENABLED_PATH]}),
    _custom_operation(
        KafkaOperationKind.REBOOT_NODE,
        "Reboot node",
        "Restarts one broker or controller, as soon as the others can do without it.",
        Impact(risk=Risk.MEDIUM, interruption=_RESTART_INTERRUPTION),
        MEMBER_PARAMETER,
        minutes=30,
        member=text_schema("Node"),
    ),
    operations.resize(_ROLLING_RESTART_IMPACT).model_copy(
        update=_HEALTH_CHECK_ONLY
        | {"description": "Changes each broker's CPU and memory.", "deadline_minutes": 180}
    ),
    operations.EXPAND_STORAGE,
    operations.update_parameters(settings.SCHEMA, "Sets the brokers' own settings.", "").model_copy(
        update=_HEALTH_CHECK_ONLY
        | {
            "impact": Impact(risk=Risk.HIGH, interruption="None.", data_loss=_RETENTION_DATA_LOSS),
            "impact_of_restart": _ROLLING_RESTART_IMPACT.model_copy(
                update={"risk": Risk.HIGH, "data_loss": _RETENTION_DATA_LOSS}
            ),
            "deadline_minutes": 180,
        }
    ),
    operations.rotate_credentials(),
    _upgrade_operation(
        Type.MINOR_UPGRADE, "Minor upgrade", "Moves to a newer release of the same series."
    ),
    _upgrade_operation(
        Type.MAJOR_UPGRADE, "Major upgrade", "Moves to the next series. This cannot be undone."
    ),
]
