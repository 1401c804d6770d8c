"""The operations that PostgreSQL carries out, and what to expect of each."""

from contract.kinds.blueprint import CheckKind, Impact, OperationBlueprint
from contract.kinds.common import OperationType as Type
from contract.kinds.common import Risk
from contract.meta import Json
from runtime.families.postgresql.settings import SCHEMA
from runtime.operations.steps import Step

_OF_THE_ENGINE = [
    CheckKind.HEALTH,
    CheckKind.REPLICATION_LAG,
    CheckKind.LAST_BACKUP,
    CheckKind.LAST_DRILL,
]
# It confirms the request, and is no part of what would change.
_GUARD = {"x-guard": True}
_NONE = Impact(risk=Risk.LOW, interruption="None.")
_ROLLING = Impact(
    risk=Risk.MEDIUM,
    interruption="Members restart one at a time. Connections drop once, for some seconds.",
)


def _takes(*required: str, any_one: bool = False, **properties: Json) -> Json:
    return {
        "type": "object",
        "additionalProperties": False,
        "required": list(required),
        "minProperties": int(any_one),
        "properties": properties,
        "x-messages": {"minProperties": f"Give {' or '.join(properties)}."},
    }


def _text(title: str, description: str = "") -> Json:
    return {"type": "string", "maxLength": 300, "title": title, "description": description}


def _quantity(title: str) -> Json:
    return {"type": ["string", "integer"], "title": title, "description": "For each member."}


_TARGET = _takes(targetInstance=_text("New primary"))
_IMAGE = _takes("imageName", imageName=_text("Version"))

OPERATIONS = [
    OperationBlueprint(
        type=Type.BACKUP,
        title="Back up",
        description="Takes a full base backup and verifies it against its manifest.",
        impact=Impact(
            risk=Risk.LOW,
            interruption="None. The primary does extra reading while it runs.",
            usage="The backup takes up backup storage until it expires.",
        ),
        checks=[CheckKind.HEALTH, CheckKind.LAST_BACKUP],
        deadline_minutes=360,
    ),
    OperationBlueprint(
        type=Type.SCALE,
        title="Scale",
        description="Adds streaming replicas one by one, or removes the newest ones.",
        impact=Impact(
            risk=Risk.LOW,
            interruption="None. The primary does extra reading while a replica is copied.",
        ),
        impact_of_less=Impact(
            risk=Risk.MEDIUM,
            interruption="Connections drop once if the primary has to move. Otherwise none.",
        ),
        parameters=_takes(
            "instances",
            instances={
                "type": "integer",
                "title": "Members",
                "description": "The primary and its replicas.",
            },
        ),
        sets={"instances": "instances"},
        checks=list(CheckKind),
        deadline_minutes=360,
    ),
    OperationBlueprint(
        type=Type.RESIZE,
        title="Resize",
        description="Changes each member's CPU and memory, and the settings that follow from them.",
        impact=Impact(
            risk=Risk.MEDIUM, interruption=f"{_ROLLING.interruption} None for CPU alone."
        ),
        parameters=_takes(any_one=True, cpu=_quantity("CPU"), memory=_quantity("Memory")),
        sets={"cpu": "cpu", "memory": "memory"},
        steps=[Step.CHECK, Step.APPLY],
        checks=_OF_THE_ENGINE,
        deadline_minutes=30,
    ),
    OperationBlueprint(
        type=Type.EXPAND_STORAGE,
        title="Expand storage",
        description="Gives each member more storage. It cannot shrink again.",
        impact=_NONE,
        parameters=_takes("size", size=_quantity("Storage")),
        sets={"size": "storage"},
        checks=[CheckKind.HEALTH, CheckKind.CAPACITY],
        deadline_minutes=30,
    ),
    OperationBlueprint(
        type=Type.UPDATE_PARAMETERS,
        title="Change engine settings",
        description="Sets PostgreSQL's own settings, once it has accepted them in a trial.",
        impact=Impact(
            risk=Risk.LOW, interruption="None. Sessions take the new values as they run."
        ),
        impact_of_restart=_ROLLING,
        parameters=_takes(
            any_one=True,
            parameters=SCHEMA,
            resetParameters={
                "type": "array",
                "minItems": 1,
                "items": {"enum": list(SCHEMA["properties"])},
            },
        ),
        steps=[Step.CHECK, Step.APPLY],
        checks=_OF_THE_ENGINE,
        deadline_minutes=30,
    ),
    OperationBlueprint(
        type=Type.ROTATE_CREDENTIALS,
        title="Rotate credentials",
        description="Gives a login a new password, and rewrites every Secret that holds it.",
        impact=Impact(
            risk=Risk.LOW,
            interruption="Open sessions go on. New ones need the new password at once.",
        ),
        parameters=_takes(
            role=_text("Login"), resyncRootUID=_text("Engine") | _GUARD | {"x-hidden": True}
        ),
        steps=[Step.SET_PASSWORD, Step.DELIVER],
        deadline_minutes=10,
    ),
    OperationBlueprint(
        type=Type.SWITCHOVER,
        title="Switch over",
        description="Makes a replica the primary, once it has every commit.",
        impact=Impact(risk=Risk.MEDIUM, interruption="Connections drop once, for some seconds."),
        parameters=_TARGET,
        steps=[Step.PROMOTE, Step.REJOIN],
        checks=_OF_THE_ENGINE,
        deadline_minutes=15,
    ),
    OperationBlueprint(
        type=Type.FAILOVER,
        title="Fail over",
        description="Makes a replica the primary, even if the primary does not answer.",
        impact=Impact(
            risk=Risk.HIGH,
            interruption="Connections drop. Writes resume when the replica has taken over.",
            data_loss="Commits that have not reached the new primary are lost.",
        ),
        parameters=_TARGET,
        checks=_OF_THE_ENGINE,
        deadline_minutes=15,
    ),
    OperationBlueprint(
        type=Type.MINOR_UPGRADE,
        title="Minor upgrade",
        description="Moves to a newer release of its major version, replicas first.",
        impact=_ROLLING,
        parameters=_IMAGE,
        sets={"imageName": "engineVersion"},
        steps=[Step.DOWNLOAD, Step.APPLY],
        checks=_OF_THE_ENGINE,
        deadline_minutes=60,
    ),
    OperationBlueprint(
        type=Type.MAJOR_UPGRADE,
        title="Major upgrade",
        description="Moves to a newer major version with pg_upgrade. There is no way back.",
        impact=Impact(
            risk=Risk.MEDIUM,
            interruption="The service is down while its data is copied. If that fails, it starts"
            " again as it was.",
            usage="A new backup is taken afterwards.",
        ),
        parameters=_IMAGE,
        sets={"imageName": "engineVersion"},
        steps=[Step.DOWNLOAD, Step.STOP, Step.UPGRADE, Step.START, Step.BACK_UP],
        checks=_OF_THE_ENGINE,
        deadline_minutes=720,
    ),
    OperationBlueprint(
        type=Type.RESTORE_TO_NEW,
        title="Restore to a new service",
        description="Makes a new service, on any plan, from a backup or a moment in time.",
        impact=Impact(risk=Risk.LOW, interruption="None. The source is not touched."),
        steps=[Step.RESTORE, Step.START],
        checks=[],
        deadline_minutes=720,
    ),
    OperationBlueprint(
        type=Type.RESTORE_IN_PLACE,
        title="Restore in place",
        description="Replaces its data with a backup, or a moment in time. Host and logins stay.",
        impact=Impact(
            risk=Risk.HIGH,
            interruption="The service is down while the restored copy takes its data's place.",
            data_loss="Everything written after the chosen point is removed from the service.",
            usage="A new backup is taken afterwards.",
        ),
        parameters=_takes(
            backupID=_text("Backup"),
            targetTime=_text("Moment", "In UTC, unless you add a zone such as +09:00.")
            | {"format": "date-time"},
            engineUID=_text("Engine") | _GUARD,
            acknowledgeDataLoss={"type": "boolean", "title": "I accept that later writes are lost"}
            | _GUARD,
        ),
        steps=[Step.RESTORE, Step.START, Step.BACK_UP],
        checks=[CheckKind.HEALTH, CheckKind.LAST_BACKUP, CheckKind.LAST_DRILL],
        deadline_minutes=720,
    ),
    OperationBlueprint(
        type=Type.HIBERNATE,
        title="Hibernate",
        description="Stops every member and keeps its data. Only storage is metered meanwhile.",
        impact=Impact(
            risk=Risk.MEDIUM,
            interruption="Nobody can connect, and no backup is taken, until it is resumed.",
        ),
        checks=[CheckKind.HEALTH, CheckKind.LAST_BACKUP],
        deadline_minutes=15,
    ),
    OperationBlueprint(
        type=Type.RESUME,
        title="Resume",
        description="Starts a hibernated service, at the same host and port.",
        impact=_NONE,
        deadline_minutes=30,
    ),
]
