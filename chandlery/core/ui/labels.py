"""Display labels for the enum values of manifests."""

from chandlery.contract.kinds.common import DeletionPolicy, Meter
from chandlery.contract.kinds.user import UserAccess

DELETION_POLICY_LABELS = {
    DeletionPolicy.RETAIN: "Keep it running",
    DeletionPolicy.SNAPSHOT_AND_DELETE: "Back up, then delete",
    DeletionPolicy.DELETE: "Delete at once",
}
METER_LABELS = {
    Meter.INSTANCE_HOURS: "Members",
    Meter.CPU_HOURS: "CPU",
    Meter.MEMORY_GIB_HOURS: "Memory",
    Meter.STORAGE_GIB_HOURS: "Storage",
    Meter.BACKUP_BYTES: "Backups",
    Meter.BROKER_HOURS: "Brokers",
    Meter.CONTROLLER_HOURS: "Controllers",
}
ACCESS_LABELS = {
    UserAccess.READ_ONLY: ("Read-only", "Reads all of its data."),
    UserAccess.READ_WRITE: ("Read-write", "Reads and changes its data, but no schema."),
}
