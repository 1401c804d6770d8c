"""The names of operations' steps, which blueprints list and runners report."""

from enum import StrEnum


class OperationStep(StrEnum):
    DOWNLOAD = "Download"
    CHECK = "Check"
    APPLY = "Apply"
    STOP = "Stop"
    START = "Start"
    UPGRADE = "Upgrade"
    RESTORE = "Restore"
    BACK_UP = "Back up"
    PROMOTE = "Promote"
    REJOIN = "Rejoin"
    SET_PASSWORD = "Set password"  # noqa: S105
    DELIVER = "Deliver"
