"""Values that plans, services and operations have in common."""

from enum import StrEnum
from typing import Literal

from pydantic import Field

from chandlery.contract.meta import ConditionedStatus, Model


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


KIND_PARAMETER = "kind"
"""The parameter that says which of a family's `Custom` operations is meant."""


def operation_key(type_: OperationType, kind: object) -> str:
    """Returns the key that identifies an operation within a blueprint."""
    return f"{type_}-{kind}" if type_ is OperationType.CUSTOM else type_.value


class Risk(StrEnum):
    LOW = "Low"
    MEDIUM = "Medium"
    HIGH = "High"


class Window(Model):
    day: Literal["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun", "Any"]
    """The day on which the window opens, in UTC."""
    start_hour: int = Field(ge=0, le=23)
    """The hour at which the window opens, in UTC."""
    duration_minutes: int = Field(ge=1, le=1440)
    """How many minutes the window stays open."""


class Isolation(StrEnum):
    # From weakest to strongest.
    NAMESPACE_SHARED_NODES = "NamespaceSharedNodes"
    TENANT_CLUSTER = "TenantCluster"


class Capability(StrEnum):
    """The data plane capabilities that the rules check. A plan may require others by name."""

    PROJECT_OBJECT_STORE = "projectObjectStore"
    CUSTOM_OBJECT_STORE = "customObjectStore"
    POINT_IN_TIME_RECOVERY = "pointInTimeRecovery"
    PUBLIC_LOAD_BALANCER = "publicLoadBalancer"
    GATEWAY = "gateway"
    BREAK_GLASS = "breakGlass"
    CONNECTION_POOLER = "connectionPooler"
    VOLUME_EXPANSION = "volumeExpansion"


class Meter(StrEnum):
    INSTANCE_HOURS = "instance-hours"
    CPU_HOURS = "cpu-hours"
    MEMORY_GIB_HOURS = "memory-gib-hours"
    STORAGE_GIB_HOURS = "storage-gib-hours"
    BACKUP_BYTES = "backup-bytes"
    BROKER_HOURS = "broker-hours"
    CONTROLLER_HOURS = "controller-hours"


class InUseStatus(ConditionedStatus):
    services: int = 0
    """The number of placed services that use this object. While there are any, it cannot be
    deleted."""
