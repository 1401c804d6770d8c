from datetime import datetime
from enum import StrEnum
from typing import Annotated

from pydantic import Field

from chandlery.contract.kinds.service_status import EffectiveConfiguration, UnloggedTables
from chandlery.contract.meta import (
    IMMUTABLE,
    Model,
    NameRef,
    PrinterColumn,
    Resource,
    build_api_type,
)


class BackupOrigin(StrEnum):
    MANUAL = "Manual"
    SCHEDULED = "Scheduled"
    FINAL = "Final"
    OTHER = "Other"


class BackupPhase(StrEnum):
    PENDING = "Pending"
    RUNNING = "Running"
    COMPLETED = "Completed"
    FAILED = "Failed"


class BackupSpec(Model):
    service_ref: NameRef
    """The service that was backed up. It may be gone since."""
    service_uid: str
    """Its UID."""
    origin: BackupOrigin
    """What caused the backup."""
    backup_name: str
    """The backup's name on its data plane."""
    plan_name: str
    """The service's plan."""
    data_plane: str
    """The ServiceDataPlane that holds the backup."""


class RecoveryWindowStatus(Model):
    earliest: datetime
    """The first moment that this backup and the archive after it can recover."""
    latest: datetime
    """The last that has been archived."""
    open: bool = False
    """Whether the service is still adding to it. Then it reaches up to the present."""


class BackupState(Model):
    phase: BackupPhase = BackupPhase.PENDING
    """`Completed` means written and verified."""
    id: str | None = None
    """Identifies the completed backup."""
    engine_major: str | None = None
    """The engine line that can read it."""
    started_at: datetime | None = None
    """When it began."""
    completed_at: datetime | None = None
    """When it completed or failed."""
    size_bytes: int | None = None
    """Its size."""
    message: str = ""
    """Why it failed."""
    recovery_window: RecoveryWindowStatus | None = None
    """The moments that can be recovered from it."""


class BackupRecovery(Model):
    family: str
    """The engine family."""
    format: str
    """How the backup is stored."""
    retain_until: datetime
    """When its files are removed, unless it is a live service's last good backup."""
    source: EffectiveConfiguration | None = None
    """How the service was configured."""
    unlogged_tables: UnloggedTables | None = None
    """The tables that it holds without their rows. Absent if that was not recorded."""
    storage_bytes: int | None = None
    """How much storage its fullest member used then, if that could be measured."""
    memory_bytes: int | None = None
    """The same for memory, of an engine whose data must fit there."""
    removed_at: datetime | None = None
    """When its files were removed. The record stays."""


class BackupStatus(Model):
    backup: BackupState = Field(default_factory=BackupState)
    """How the backup went."""
    recovery: BackupRecovery | None = None
    """What is kept, and for how long."""


class ServiceBackup(Resource):
    """The controller's record of one backup. It outlives its service."""

    API = build_api_type("ServiceBackup", "servicebackups")
    COLUMNS = (
        PrinterColumn("Service", ".spec.serviceRef.name"),
        PrinterColumn("Origin", ".spec.origin"),
        PrinterColumn("Phase", ".status.backup.phase"),
        PrinterColumn("Retain until", ".status.recovery.retainUntil"),
    )

    spec: Annotated[BackupSpec, IMMUTABLE]
    """What was backed up."""
    status: BackupStatus = Field(default_factory=BackupStatus)
    """Written by the controller."""

    @property
    def finished(self) -> bool:
        return self.status.backup.phase in (BackupPhase.COMPLETED, BackupPhase.FAILED)

    @property
    def usable(self) -> bool:
        recovery = self.status.recovery
        return recovery is not None and recovery.removed_at is None
