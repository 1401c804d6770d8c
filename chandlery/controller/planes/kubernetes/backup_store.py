"""One engine's backups, as they lie in its store."""

from collections.abc import Sequence

from chandlery.contract.meta import Json
from chandlery.controller.planes.interface import DriverError
from chandlery.controller.planes.kubernetes.backup_locations import BackupLocation
from chandlery.controller.planes.kubernetes.instance_spec import BackupManifest
from chandlery.controller.planes.kubernetes.workload import CompletedBackup


def _manifest_key(kept: BackupLocation, name: str) -> str:
    return f"{kept.store.backup_folder(name)}.json"


def read_manifest(kept: BackupLocation, name: str) -> BackupManifest | None:
    text = kept.bucket.read(_manifest_key(kept, name))
    try:
        return BackupManifest.model_validate_json(text) if text else None
    except ValueError as error:
        raise DriverError(f"The record of {name} in the backup store is damaged.") from error


def total_size(kept: BackupLocation, folders: Sequence[str]) -> int:
    return sum(each.size for folder in folders for each in kept.bucket.list_objects(folder))


def write_manifest(
    kept: BackupLocation, name: str, taken: CompletedBackup, parameters: Json
) -> BackupManifest:
    folders = list(taken.folders or [kept.store.backup_folder(name)])
    if not (size := total_size(kept, folders)):
        raise DriverError("It ended well, but left nothing in the backup store.")
    written = BackupManifest(
        name=name,
        id=taken.id or name,
        folders=folders,
        facts=dict(taken.facts),
        size_bytes=size,
        parameters=parameters,
    )
    kept.bucket.write(_manifest_key(kept, name), written.model_dump_json().encode())
    return written


def verify_backup(kept: BackupLocation | None, name: str) -> BackupManifest:
    found = read_manifest(kept, name) if kept else None
    if kept is None or found is None:
        raise DriverError(f"{name} is missing from the backup store.")
    if total_size(kept, found.folders) != found.size_bytes:
        raise DriverError(f"{name} is damaged: its files are not the size that they were.")
    return found


def delete_backup(kept: BackupLocation, name: str) -> None:
    """The receipt goes last, since it says where the rest is."""
    found = read_manifest(kept, name)
    for folder in found.folders if found else [kept.store.backup_folder(name)]:
        # A tenant may be able to write receipts.
        if folder.startswith(f"{kept.store.root}/"):
            kept.bucket.remove(each.key for each in kept.bucket.list_objects(folder))
    kept.bucket.remove([_manifest_key(kept, name)])
