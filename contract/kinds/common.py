"""Values that plans, services and operations have in common."""

from enum import StrEnum
from typing import Literal

from pydantic import Field

from contract.meta import Model


class PlacementMode(StrEnum):
    TENANT_CLUSTER = "TenantCluster"
    PROVIDER_SHARED = "ProviderShared"


class DeletionPolicy(StrEnum):
    # From least destructive to most.
    RETAIN = "Retain"
    SNAPSHOT_AND_DELETE = "SnapshotAndDelete"
    DELETE = "Delete"


class OperationType(StrEnum):
    BACKUP = "Backup"
    RESTORE_TO_NEW = "RestoreToNew"
    RESTORE_IN_PLACE = "RestoreInPlace"
    SCALE = "Scale"
    RESIZE = "Resize"
    EXPAND_STORAGE = "ExpandStorage"
    SWITCHOVER = "Switchover"
    FAILOVER = "Failover"
    ROTATE_CREDENTIALS = "RotateCredentials"
    MINOR_UPGRADE = "MinorUpgrade"
    MAJOR_UPGRADE = "MajorUpgrade"
    UPDATE_PARAMETERS = "UpdateParameters"
    HIBERNATE = "Hibernate"
    RESUME = "Resume"
    CUSTOM = "Custom"


class Window(Model):
    day: Literal["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun", "Any"]
    """The day on which the window opens, in UTC."""
    start_hour: int = Field(ge=0, le=23)
    """The hour at which it opens, in UTC."""
    duration_minutes: int = Field(ge=1, le=1440)
    """How long it stays open."""
