"""The operations that mean the same in every family that has them."""

from chandlery.contract.kinds.blueprint import CheckKind, Impact, OperationBlueprint, OperationStep
from chandlery.contract.kinds.common import OperationType as Type
from chandlery.contract.kinds.common import Risk
from chandlery.contract.meta import Json
from chandlery.controller.families.shared.schemas import parameters_schema, text_schema

ENGINE_CHECKS = [
    CheckKind.HEALTH,
    CheckKind.REPLICATION_LAG,
    CheckKind.LAST_BACKUP,
    CheckKind.LAST_DRILL,
]
NO_IMPACT = Impact(risk=Risk.LOW, interruption="None.")


def _quantity_schema(title: str) -> Json:
    return {"type": ["string", "integer"], "title": title, "description": "For each member."}


def backup(description: str) -> OperationBlueprint:
    return OperationBlueprint(
        type=Type.BACKUP,
        title="Back up",
        description=description,
        impact=Impact(
            risk=Risk.LOW,
            interruption="None. The primary does extra reading while it runs.",
            usage="The backup takes up backup storage until it expires.",
        ),
        checks=[CheckKind.HEALTH, CheckKind.LAST_BACKUP],
        deadline_minutes=360,
    )


def resize(impact: Impact) -> OperationBlueprint:
    return OperationBlueprint(
        type=Type.RESIZE,
        title="Resize",
        description="Changes each member's CPU and memory, and the settings that follow from them.",
        impact=impact,
        parameters=parameters_schema(
            at_least_one=True, cpu=_quantity_schema("CPU"), memory=_quantity_schema("Memory")
        ),
        sets={"cpu": "cpu", "memory": "memory"},
        steps=[OperationStep.CHECK, OperationStep.APPLY],
        checks=ENGINE_CHECKS,
        deadline_minutes=30,
    )


def minor_upgrade(description: str, impact: Impact) -> OperationBlueprint:
    return OperationBlueprint(
        type=Type.MINOR_UPGRADE,
        title="Minor upgrade",
        description=description,
        impact=impact,
        parameters=parameters_schema("imageName", imageName=text_schema("Version")),
        sets={"imageName": "engineVersion"},
        steps=[OperationStep.APPLY],
        checks=ENGINE_CHECKS,
        deadline_minutes=60,
    )


def update_parameters(
    schema: Json, description: str, interruption: str, of_restart: Impact | None = None
) -> OperationBlueprint:
    reset = {"type": "array", "minItems": 1, "items": {"enum": list(schema["properties"])}}
    return OperationBlueprint(
        type=Type.UPDATE_PARAMETERS,
        title="Change engine settings",
        description=description,
        impact=Impact(risk=Risk.LOW, interruption=interruption),
        impact_of_restart=of_restart,
        parameters=parameters_schema(at_least_one=True, parameters=schema, resetParameters=reset),
        steps=[OperationStep.CHECK, OperationStep.APPLY],
        checks=ENGINE_CHECKS,
        deadline_minutes=30,
    )


def rotate_credentials(**more_parameters: Json) -> OperationBlueprint:
    return OperationBlueprint(
        type=Type.ROTATE_CREDENTIALS,
        title="Rotate credentials",
        description="Gives a login a new password, and rewrites every Secret that holds it.",
        impact=Impact(
            risk=Risk.LOW,
            interruption="Open sessions continue. New sessions need the new password at once.",
        ),
        parameters=parameters_schema(
            at_least_one=False, role=text_schema("Login"), **more_parameters
        ),
        steps=[OperationStep.SET_PASSWORD, OperationStep.DELIVER],
        deadline_minutes=10,
    )


def restore_to_new(origin: str = "a backup") -> OperationBlueprint:
    return OperationBlueprint(
        type=Type.RESTORE_TO_NEW,
        title="Restore to a new service",
        description=f"Makes a new service, on any plan, from {origin}.",
        impact=Impact(risk=Risk.LOW, interruption="None. The source is not touched."),
        steps=[OperationStep.RESTORE, OperationStep.START],
        checks=[],
        deadline_minutes=720,
    )


EXPAND_STORAGE = OperationBlueprint(
    type=Type.EXPAND_STORAGE,
    title="Expand storage",
    description="Gives each member more storage. Storage cannot shrink again.",
    impact=NO_IMPACT,
    parameters=parameters_schema("size", size=_quantity_schema("Storage")),
    sets={"size": "storage"},
    checks=[CheckKind.HEALTH, CheckKind.CAPACITY],
    deadline_minutes=30,
)
HIBERNATE = OperationBlueprint(
    type=Type.HIBERNATE,
    title="Hibernate",
    description="Stops every member and keeps its data. Only storage is metered meanwhile.",
    impact=Impact(
        risk=Risk.MEDIUM,
        interruption="Nobody can connect, and no backup is taken, until the service resumes.",
    ),
    checks=[CheckKind.HEALTH, CheckKind.LAST_BACKUP],
    deadline_minutes=15,
)
RESUME = OperationBlueprint(
    type=Type.RESUME,
    title="Resume",
    description="Starts a hibernated service, at the same host and port.",
    impact=NO_IMPACT,
    deadline_minutes=30,
)
