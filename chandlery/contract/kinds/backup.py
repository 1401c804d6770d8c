"""The ServiceBackup kind: the record of one backup."""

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
from chandlery.contract.names import Annotation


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
    """The service that was backed up. It may have been deleted since."""
    service_uid: str
    """The UID of the service that was backed up."""
    origin: BackupOrigin
    """What caused the backup."""
    backup_name: str
    """The backup's name on its data plane."""
    plan_name: str
    """The name of the service's plan."""
    data_plane: str
    """The ServiceDataPlane that holds the backup."""


class RecoveryWindowStatus(Model):
    earliest: datetime
    """The earliest time to which this backup and the log archive after it can recover."""
    latest: datetime
    """The latest time that the log archive covers."""
    open: bool = False
    """Whether the service is still archiving. If so, the window extends to the present."""


class BackupState(Model):
    phase: BackupPhase = BackupPhase.PENDING
    """The backup's phase. `Completed` means that it has been written and verified."""
    id: str | None = None
    """The ID of the completed backup, which `RestoreInPlace` takes as `backupID`."""
    engine_major: str | None = None
    """The major version of the engine that can read the backup."""
    started_at: datetime | None = None
    """When the backup started."""
    completed_at: datetime | None = None
    """When the backup completed or failed."""
    size_bytes: int | None = None
    """The backup's size, in bytes. For an incremental one, without the full backup that it uses."""
    incremental: bool | None = None
    """True if the backup stored only what had changed since a full one. It can still be restored
    once that one has expired or been deleted."""
    message: str = ""
    """Why the backup failed, if it did."""
    recovery_window: RecoveryWindowStatus | None = None
    """The period within which this backup allows point-in-time recovery."""


class BackupRecovery(Model):
    family: str
    """The engine family."""
    format: str
    """How the backup is stored."""
    retain_until: datetime
    """When the backup's files are removed, unless it is a live service's last good backup."""
    source: EffectiveConfiguration | None = None
    """The service's configuration at the time of the backup."""
    unlogged_tables: UnloggedTables | None = None
    """The unlogged tables, which the backup holds without their rows. Absent if not recorded."""
    storage_bytes: int | None = None
    """The storage that the fullest member used at backup time, in bytes, if it was measured."""
    memory_bytes: int | None = None
    """The memory that the fullest member used at backup time, in bytes, if it was measured. Only
    for an engine whose data must fit in memory."""
    removed_at: datetime | None = None
    """When the backup's files were removed. This record is not deleted with them."""


class StoreCopyPhase(StrEnum):
    PENDING = "Pending"
    STORED = "Stored"
    MISSING = "Missing"


class StoreCopy(Model):
    phase: StoreCopyPhase
    """`Stored` once the backup and the log archive up to it are both in the store. `Missing` if the
    backup's files are neither there nor on the server."""
    store_id: str = Field("", alias="storeID")
    """A digest of the bucket's address. It changes when backups move to another bucket."""


class BackupStatus(Model):
    backup: BackupState = Field(default_factory=BackupState)
    """The backup's progress and result."""
    recovery: BackupRecovery | None = None
    """What a restore needs to know about the backup, and how long the backup is retained."""
    store_copy: StoreCopy | None = None
    """The state of the backup's second copy, on a `local` data plane that has a backup store."""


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
    """The service that was backed up, and where the backup is stored."""
    status: BackupStatus = Field(default_factory=BackupStatus)
    """The backup's state, written by the controller."""

    @property
    def finished(self) -> bool:
        return self.status.backup.phase in (BackupPhase.COMPLETED, BackupPhase.FAILED)

    @property
    def temporary(self) -> bool:
        """Whether it was taken only for `chandlery backup`, and is deleted afterwards."""
        return Annotation.TEMPORARY in self.metadata.annotations

    @property
    def usable(self) -> bool:
        recovery = self.status.recovery
        return recovery is not None and recovery.removed_at is None
