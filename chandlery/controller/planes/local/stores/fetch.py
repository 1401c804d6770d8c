"""Fetches what the home lacks of an engine's backups and archive from its store."""

import json
from collections.abc import Collection
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial

from chandlery.adapters.encrypted_store import EncryptedStore
from chandlery.adapters.files import make_folder
from chandlery.adapters.home import Home
from chandlery.adapters.recovery_key import DecryptionError
from chandlery.adapters.s3 import BucketObject, MissingObjectError, ObjectStoreError
from chandlery.adapters.untrusted_folder import UntrustedFolder, is_relative_path
from chandlery.contract.meta import Json
from chandlery.controller.planes.interface import EngineId
from chandlery.controller.planes.local.stores.archive_files import FOLDER_MARKER, ArchiveFiles
from chandlery.controller.planes.local.stores.deletions import PendingDeletions
from chandlery.controller.planes.local.stores.locations import StoreLocations
from chandlery.controller.planes.local.stores.names import (
    BACKUP_SUFFIX,
    PARTS_FOLDER,
    RECORD_SUFFIX,
    SERVICES_FOLDER,
    CopyNames,
    parse_engine_key,
)
from chandlery.controller.planes.local.stores.parts import StoredParts, fetch_folder

_PARALLEL_DOWNLOADS = 4


@dataclass(frozen=True)
class StoreListing:
    """What a store says that it holds of an engine."""

    backups: set[str]
    """Those that are whole."""
    backup_folders: set[str]
    """Those whose own folder is there, though their archive may not be yet."""
    archive_files: dict[str, BucketObject]
    parts: StoredParts


@dataclass
class FetchResult:
    backups: list[str] = field(default_factory=list)
    """The store's whole backups that are now in the home."""
    records: dict[str, Json] = field(default_factory=dict)
    """The ServiceBackup of each, as it was when the backup was stored."""
    archive_files: int = 0
    """How many files of the archive were fetched."""
    problems: list[str] = field(default_factory=list)
    """A sentence for each object that was damaged, and was left out."""


def list_stored_engines(store: EncryptedStore) -> list[EngineId]:
    keys = {item.key.split("/")[1] for item in store.list_objects(SERVICES_FOLDER)}
    return [engine for engine in map(parse_engine_key, sorted(keys)) if engine]


def list_stored(store: EncryptedStore, names: CopyNames) -> StoreListing:
    folders, records, archive_files = set(), set(), {}
    parts = StoredParts()
    for item in store.list_objects(names.stored_folder):
        kind, _, name = item.key.removeprefix(f"{names.stored_folder}/").partition("/")
        if not is_relative_path(name):
            continue
        if kind == "archive":
            archive_files[name] = item
        elif kind == PARTS_FOLDER:
            parts.add_listed(name)
        elif kind == "backups" and "/" not in name and not name.startswith("."):
            if name.endswith(BACKUP_SUFFIX):
                folders.add(name.removesuffix(BACKUP_SUFFIX))
            elif name.endswith(RECORD_SUFFIX):
                records.add(name.removesuffix(RECORD_SUFFIX))
    whole = (folders & records) - parts.incomplete_backups
    return StoreListing(whole, folders, archive_files, parts)


def fetch_engine(home: Home, engine: EngineId, store: EncryptedStore | None = None) -> FetchResult:
    """Fetches from the engine's own store if it has one, else from `store` or the plane's.

    What it creates belongs to this process's user. It replaces no file, and can be repeated.
    """
    locations = StoreLocations(home)
    if store is None or locations.has_own_store(engine):
        if (bucket := locations.bucket_for(engine)) is None:
            raise ObjectStoreError(f"{engine.namespace}/{engine.name} has no backup store.")
        store = locations.open_store(bucket, engine)
    names, result = CopyNames(home, engine), FetchResult()
    listing, deleted = list_stored(store, names), PendingDeletions(home, engine)
    if listing.backups and listing.backups <= deleted.backups:
        # They waited for a successor that never arrived, so they are all that there is.
        deleted.remove(deleted.backups, deleted.archive_files)
    missing = list_missing(names, listing.archive_files.keys() - deleted.archive_files)
    damaged = fetch_archive_files(store, names, missing)
    result.archive_files, result.problems = len(missing) - len(damaged), list(damaged.values())
    for name in sorted(listing.backups - deleted.backups):
        try:
            result.records[name] = fetch_backup(store, names, name)
            result.backups.append(name)
        except (DecryptionError, MissingObjectError) as error:
            result.problems.append(str(error))
    return result


def list_missing(names: CopyNames, stored: Collection[str]) -> set[str]:
    return set(stored) - ArchiveFiles(names.local_archive).scan().keys() if stored else set()


def fetch_backup(store: EncryptedStore, names: CopyNames, name: str) -> Json:
    """Fetches a backup's folder unless the home has it. Returns the backup's record."""
    if (record := store.get_bytes(names.stored_record(name))) is None:
        raise MissingObjectError(f"The backup store has no whole copy of {name}.")
    if not (folder := names.local_backups / name).exists():
        make_folder(folder.parent)
        fetch_folder(store, names, name)
    return dict(json.loads(record))


def fetch_archive_files(
    store: EncryptedStore, names: CopyNames, files: Collection[str]
) -> dict[str, str]:
    """Returns why each file that was left out is unusable."""
    folder, damaged = UntrustedFolder(names.local_archive), {}

    def fetch(name: str) -> None:
        stored, (parent, _, leaf) = names.stored_archive_file(name), name.rpartition("/")
        try:
            if leaf == FOLDER_MARKER or not (folder.root / parent).is_dir():
                # A listing is unverified, so no folder is made until the object proves to be ours.
                store.verify(stored)
                make_folder(folder.root, 0o711)
                folder.make_folder(parent)
            if leaf != FOLDER_MARKER:
                folder.write(name, partial(store.get, stored))
        except (DecryptionError, MissingObjectError) as error:
            damaged[name] = str(error)

    pool = ThreadPoolExecutor(_PARALLEL_DOWNLOADS)
    try:
        # Folders first, so that no file is downloaded twice.
        markers = {name for name in files if name.endswith(f"/{FOLDER_MARKER}")}
        for name in sorted(markers):
            fetch(name)
        list(pool.map(fetch, sorted(set(files) - markers)))
    finally:
        pool.shutdown(cancel_futures=True)
    return damaged
