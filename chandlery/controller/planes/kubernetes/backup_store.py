"""Reads, verifies and deletes one engine's backups in its object store."""

from collections.abc import Sequence

from chandlery.contract.meta import Json
from chandlery.controller.planes.interface import DriverError
from chandlery.controller.planes.kubernetes.backup_locations import BackupLocation
from chandlery.controller.planes.kubernetes.instance_spec import BackupManifest
from chandlery.controller.planes.kubernetes.workload import CompletedBackup


def _manifest_key(location: BackupLocation, name: str) -> str:
    return f"{location.store.backup_folder(name)}.json"


def read_manifest(location: BackupLocation, name: str) -> BackupManifest | None:
    text = location.bucket.read(_manifest_key(location, name))
    try:
        return BackupManifest.model_validate_json(text) if text else None
    except ValueError as error:
        raise DriverError(f"The record of {name} in the backup store is damaged.") from error


def total_size(location: BackupLocation, folders: Sequence[str]) -> int:
    return sum(item.size for folder in folders for item in location.bucket.list_objects(folder))


def write_manifest(
    location: BackupLocation, name: str, completed: CompletedBackup, parameters: Json
) -> BackupManifest:
    folders = list(completed.folders or [location.store.backup_folder(name)])
    if not (size := total_size(location, folders)):
        raise DriverError("The backup finished, but left nothing in the backup store.")
    written = BackupManifest(
        name=name,
        id=completed.id or name,
        folders=folders,
        facts=dict(completed.facts),
        size_bytes=size,
        parameters=parameters,
    )
    location.bucket.write(_manifest_key(location, name), written.model_dump_json().encode())
    return written


def verify_backup(location: BackupLocation | None, name: str) -> BackupManifest:
    manifest = read_manifest(location, name) if location else None
    if location is None or manifest is None:
        raise DriverError(f"{name} is missing from the backup store.")
    if total_size(location, manifest.folders) != manifest.size_bytes:
        raise DriverError(f"{name} is damaged: its files are not the size that they were.")
    return manifest


def delete_backup(location: BackupLocation, name: str) -> None:
    """Deletes a backup. Its manifest goes last, since it says where the rest is."""
    manifest = read_manifest(location, name)
    for folder in manifest.folders if manifest else [location.store.backup_folder(name)]:
        # A tenant may be able to write manifests.
        if folder.startswith(f"{location.store.root}/"):
            location.bucket.remove(item.key for item in location.bucket.list_objects(folder))
    location.bucket.remove([_manifest_key(location, name)])
