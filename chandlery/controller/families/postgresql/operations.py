"""Describes PostgreSQL's operations, with their parameters, steps and impact."""

from chandlery.contract.kinds.blueprint import (
    CheckKind,
    Impact,
    OperationBlueprint,
    OperationStep,
    UnloggedEffect,
)
from chandlery.contract.kinds.common import OperationType as Type
from chandlery.contract.kinds.common import Risk
from chandlery.controller.families.postgresql.settings import SETTINGS_SCHEMA
from chandlery.controller.families.shared import operations
from chandlery.controller.families.shared.operations import ENGINE_CHECKS, minor_upgrade
from chandlery.controller.families.shared.schemas import parameters_schema, text_schema

# Marks a parameter that only confirms the request, and changes nothing.
_CONFIRMATION_ONLY = {"x-guard": True}
_ROLLING_RESTART = Impact(
    risk=Risk.MEDIUM,
    interruption="Members restart one at a time. Connections drop once, for some seconds.",
)

ROLLING_WITH_SWITCHOVER = _ROLLING_RESTART.model_copy(
    update={"unlogged_tables": UnloggedEffect.EMPTIED_IF_PRIMARY_MOVES}
)

_TARGET_PARAMETERS = parameters_schema(targetInstance=text_schema("New primary"))
_IMAGE_PARAMETERS = parameters_schema("imageName", imageName=text_schema("Version"))


def with_unlogged_effect(
    operation: OperationBlueprint, effect: UnloggedEffect
) -> OperationBlueprint:
    """Returns the operation with what it does to unlogged tables."""
    impact = operation.impact.model_copy(update={"unlogged_tables": effect})
    return operation.model_copy(update={"impact": impact})


OPERATIONS = [
    with_unlogged_effect(
        operations.backup("Takes a full base backup and verifies it against its manifest."),
        UnloggedEffect.NOT_BACKED_UP,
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
            unlogged_tables=UnloggedEffect.EMPTIED_IF_PRIMARY_MOVES,
        ),
        parameters=parameters_schema(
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
    operations.resize(
        Impact(
            risk=Risk.MEDIUM, interruption=f"{_ROLLING_RESTART.interruption} None for CPU alone."
        )
    ),
    operations.EXPAND_STORAGE,
    operations.update_parameters(
        SETTINGS_SCHEMA,
        "Sets PostgreSQL's own settings, once it has accepted them in a dry run.",
        "None. Sessions take the new values as they run.",
        _ROLLING_RESTART,
    ),
    operations.rotate_credentials(
        resyncRootUID=text_schema("Engine") | _CONFIRMATION_ONLY | {"x-hidden": True}
    ),
    OperationBlueprint(
        type=Type.SWITCHOVER,
        title="Switch over",
        description="Makes a replica the primary, once it has every commit.",
        impact=Impact(
            risk=Risk.MEDIUM,
            interruption="Connections drop once, for some seconds.",
            unlogged_tables=UnloggedEffect.EMPTIED,
        ),
        parameters=_TARGET_PARAMETERS,
        steps=[OperationStep.PROMOTE, OperationStep.REJOIN],
        checks=ENGINE_CHECKS,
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
            unlogged_tables=UnloggedEffect.EMPTIED,
        ),
        parameters=_TARGET_PARAMETERS,
        checks=ENGINE_CHECKS,
        deadline_minutes=15,
    ),
    minor_upgrade(
        "Moves to a newer release of the same major version, replicas first.",
        ROLLING_WITH_SWITCHOVER,
    ).model_copy(update={"steps": [OperationStep.DOWNLOAD, OperationStep.APPLY]}),
    OperationBlueprint(
        type=Type.MAJOR_UPGRADE,
        title="Major upgrade",
        description="Moves to a newer major version with pg_upgrade. This cannot be undone.",
        impact=Impact(
            risk=Risk.MEDIUM,
            interruption="The service is down while its data is copied. If that fails, it starts"
            " again as it was.",
            usage="A new backup is taken afterwards.",
        ),
        parameters=_IMAGE_PARAMETERS,
        sets={"imageName": "engineVersion"},
        steps=[
            OperationStep.DOWNLOAD,
            OperationStep.STOP,
            OperationStep.UPGRADE,
            OperationStep.START,
            OperationStep.BACK_UP,
        ],
        checks=ENGINE_CHECKS,
        deadline_minutes=720,
    ),
    with_unlogged_effect(
        operations.restore_to_new("a backup or a point in time"), UnloggedEffect.RESTORED_EMPTY
    ),
    OperationBlueprint(
        type=Type.RESTORE_IN_PLACE,
        title="Restore in place",
        description="Restores the service to a backup or a point in time. Host and logins stay.",
        impact=Impact(
            risk=Risk.HIGH,
            interruption="The service is down while the restored copy replaces its data.",
            data_loss="Everything written after the chosen point is removed from the service.",
            unlogged_tables=UnloggedEffect.RESTORED_EMPTY,
            usage="A new backup is taken afterwards.",
        ),
        parameters=parameters_schema(
            backupID=text_schema("Backup"),
            targetTime=text_schema("Target time", "In UTC, unless you add a zone such as +09:00.")
            | {"format": "date-time"},
            engineUID=text_schema("Engine") | _CONFIRMATION_ONLY,
            acknowledgeDataLoss={"type": "boolean", "title": "I accept that later writes are lost"}
            | _CONFIRMATION_ONLY,
        ),
        steps=[OperationStep.RESTORE, OperationStep.START, OperationStep.BACK_UP],
        checks=[CheckKind.HEALTH, CheckKind.LAST_BACKUP, CheckKind.LAST_DRILL],
        deadline_minutes=720,
    ),
    operations.HIBERNATE,
    operations.RESUME,
]
