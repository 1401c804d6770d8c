"""Keeps one engine's copy in one bucket current.

Two tasks run side by side, so that WAL never waits for a large upload. The first copies the
archive's files as they appear. The second copies backups, and makes the deletions.
"""

import json
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import suppress

from chandlery.adapters.encrypted_store import EncryptedStore
from chandlery.adapters.s3 import BucketObject
from chandlery.adapters.untrusted_folder import UntrustedFolder
from chandlery.contract.kinds.backup import StoreCopyPhase
from chandlery.contract.meta import Json
from chandlery.controller.planes.local.stores import archive_files
from chandlery.controller.planes.local.stores.archive_files import ArchiveFiles, FileVersion
from chandlery.controller.planes.local.stores.deletions import PendingDeletions
from chandlery.controller.planes.local.stores.destination import Destination
from chandlery.controller.planes.local.stores.fetch import list_stored
from chandlery.controller.planes.local.stores.names import CopyNames
from chandlery.controller.planes.local.stores.parts import StoredParts, is_outside_parts
from chandlery.controller.planes.local.stores.task import RetriedTask

_RELIST_INTERVAL_SECONDS = 3600
_OWNERSHIP_INTERVAL_SECONDS = 5
ARCHIVE_LATE_SECONDS = 60
_BACKUP_LATE_SECONDS = 3600
# S3 refuses requests from a clock that is further off than this.
_MAX_CLOCK_SKEW_SECONDS = 900


class EngineCopier:
    def __init__(
        self,
        names: CopyNames,
        destination: Destination,
        store: EncryptedStore,
        records: Mapping[str, Json],
        deletions: PendingDeletions,
        on_change: Callable[[], None],
    ) -> None:
        """`records` has the backups to copy, by name. Its owner keeps it current."""
        self.names, self.destination, self.store = names, destination, store
        self._records, self._deletions, self._on_change = records, deletions, on_change
        self._archive_files = ArchiveFiles(names.local_archive)
        self._archive_lock, self._listing_lock = threading.Lock(), threading.Lock()
        self._ownership_due_at = 0.0
        self.is_listed = self.is_retired = False
        self.stored_backups: set[str] = set()
        self.stored_files: dict[str, FileVersion | BucketObject] = {}
        """The archive's files in the store: the version that we sent, or else what was listed."""
        self._stored_folders: set[str] = set()
        self._stored_parts = StoredParts()
        self._missing_backups: set[str] = set()
        self._waiting_files: dict[str, tuple[float, int]] = {}
        self._waiting_backups: dict[str, float] = {}
        subject = f"{names.engine.namespace}/{names.engine.name}"
        self.archive_task = RetriedTask(
            f"Copying the archive of {subject}", self._copy_archive, _RELIST_INTERVAL_SECONDS
        )
        self.backups_task = RetriedTask(
            f"Copying the backups of {subject}", self._copy_backups, _RELIST_INTERVAL_SECONDS
        )

    def poll(self) -> None:
        if not self.archive_task.is_running and self._archive_files.has_changed():
            self.archive_task.request()
        now = time.monotonic()
        self._waiting_backups = {
            name: self._waiting_backups.get(name, now) for name in self.pending_backups
        }
        self.archive_task.poll()
        self.backups_task.poll()

    @property
    def is_busy(self) -> bool:
        return self.archive_task.is_running or self.backups_task.is_running

    @property
    def is_caught_up(self) -> bool:
        works = self.archive_task.has_succeeded and self.backups_task.has_succeeded
        is_prompt = self.archive_lag_seconds < ARCHIVE_LATE_SECONDS / 4
        return works and is_prompt and not self.pending_backups

    @property
    def is_store_empty(self) -> bool:
        stored = self.stored_files or self._stored_folders or self._stored_parts.uses
        return self.is_listed and not stored

    @property
    def pending_backups(self) -> list[str]:
        settled = self.stored_backups | self._missing_backups
        return [name for name in list(self._records) if self.is_listed and name not in settled]

    @property
    def pending_archive_bytes(self) -> int:
        return sum(size for _, size in list(self._waiting_files.values()))

    @property
    def archive_lag_seconds(self) -> float:
        now = time.monotonic()
        return now - min((since for since, _ in list(self._waiting_files.values())), default=now)

    @property
    def problem(self) -> str | None:
        if error := self.archive_task.problem or self.backups_task.problem:
            return error
        if self.archive_lag_seconds > ARCHIVE_LATE_SECONDS:
            return "The backup store is slow: the log archive there is more than a minute behind."
        now = time.monotonic()
        if now - min(self._waiting_backups.values(), default=now) > _BACKUP_LATE_SECONDS:
            return "The backup store is slow: a backup has not reached it within an hour."
        return None

    def phase_of(self, backup: str) -> StoreCopyPhase:
        if backup in self.stored_backups:
            return StoreCopyPhase.STORED
        return StoreCopyPhase.MISSING if backup in self._missing_backups else StoreCopyPhase.PENDING

    def list_store(self, *, again: bool = False) -> None:
        """Learns what the store holds, so that whatever it has lost is copied again."""
        if self.is_listed and not again:
            return
        with self._listing_lock:
            if self.is_listed and not again:
                return
            known = set(self.stored_files)
            listing = list_stored(self.store, self.names)
            for name in known - listing.archive_files.keys():
                self.stored_files.pop(name, None)
            for name, item in listing.archive_files.items():
                self.stored_files.setdefault(name, item)
            has_news = not self.is_listed or self.stored_backups != listing.backups
            self.stored_backups, self._stored_folders = listing.backups, listing.backup_folders
            self._stored_parts, self.is_listed = listing.parts, True
        if has_news:
            self._on_change()

    def _copy_archive(self) -> None:
        with self._archive_lock:
            files = self._archive_files.scan()
            self.list_store()
            due, now = self._select_outdated(files), time.monotonic()
            self._waiting_files = {
                name: (self._waiting_files.get(name, (now, 0))[0], version.size)
                for name, version in due.items()
            }
            for name, version in due.items():
                self._copy_file(name, version)
                del self._waiting_files[name]

    def _copy_backups(self) -> None:
        self.list_store(again=True)
        wanted = dict(self._records).items()
        pending = {name: record for name, record in wanted if name not in self.stored_backups}
        self._note_missing(pending)
        self._delete()  # First, to make room in a full store.
        pending = {name: pending[name] for name in pending if name not in self._missing_backups}
        for name in reversed(pending):  # The newest is worth the most.
            self._copy_parts(name)
            if name not in self._stored_folders:
                with self.destination.bulk_slots:
                    self._check_may_write()
                    folder = self.names.local_backups / name
                    self.store.put_folder(self.names.stored_backup(name), folder, is_outside_parts)
                self._stored_folders.add(name)
            self._copy_archive()
            self._check_may_write()
            self.store.put_bytes(self.names.stored_record(name), json.dumps(pending[name]).encode())
            self.stored_backups.add(name)
            self._on_change()
        if not pending:
            self.archive_task.request()
        for name, _ in wanted:  # In case the store has lost the note that one uses a part.
            self._copy_parts(name)
        self._delete()

    def _copy_parts(self, backup: str) -> None:
        for part in self._stored_parts.list_missing(self.names, backup):
            with self.destination.bulk_slots:
                self._check_may_write()
                self._stored_parts.upload(self.store, self.names, backup, part)

    def _note_missing(self, pending: Mapping[str, Json]) -> None:
        missing = {name for name in pending if not (self.names.local_backups / name).is_dir()}
        if missing != self._missing_backups:
            self._missing_backups = missing
            self._on_change()

    def _select_outdated(self, files: Mapping[str, FileVersion]) -> dict[str, FileVersion]:
        """Returns the files that the store lacks or has an older version of, oldest first."""
        outdated = [
            (name, version)
            for name, version in files.items()
            if not _is_current(name, version, self.stored_files.get(name))
        ]
        return dict(sorted(outdated, key=lambda item: (item[1].modified_ns, item[0])))

    def _copy_file(self, name: str, version: FileVersion) -> None:
        self._check_may_write()
        stored = self.names.stored_archive_file(name)
        if name.endswith(f"/{archive_files.FOLDER_MARKER}"):
            self.store.put_bytes(stored, b"")
            self.stored_files[name] = version
            return
        # A file that has gone was pruned since the scan.
        with (
            suppress(FileNotFoundError),
            UntrustedFolder(self.names.local_archive).open(name) as file,
        ):
            self.store.put_file(stored, file)
            self.stored_files[name] = version

    def _awaits_only_backup(self) -> bool:
        """Returns whether the engine has backups to keep, and the store has none of them."""
        # The folders count too, because a controller that has just started has no records yet.
        folders = (path.name for path in self.names.local_backups.glob("*/"))
        kept = {*self._records, *(name for name in folders if not archive_files.is_ignored(name))}
        return bool(kept) and not kept & self.stored_backups

    def _delete(self) -> None:
        if not self._deletions or self._awaits_only_backup():
            return
        if backups := self._deletions.backups:
            self._check_may_write()
            gone = [name for name in backups if not (self.names.local_backups / name).exists()]
            self.stored_backups.difference_update(gone)
            self.store.delete(map(self.names.stored_record, gone))
            self.store.delete(map(self.names.stored_backup, gone))
            self._stored_folders.difference_update(gone)
            self._stored_parts.release(self.store, self.names, gone)
            self._deletions.remove(backups=backups)
        if files := self._deletions.archive_files:
            with self._archive_lock:  # Waits for an upload of a file that was pruned meanwhile.
                gone = sorted(files - ArchiveFiles(self.names.local_archive).scan().keys())
            self._check_may_write()
            try:
                self.store.delete(map(self.names.stored_archive_file, gone))
            finally:
                # If a file of the same name has appeared since, it is copied again.
                for name in gone:
                    self.stored_files.pop(name, None)
                self.archive_task.request()
            self._deletions.remove(archive_files=files)

    def _check_may_write(self) -> None:
        if self.is_retired:
            raise InterruptedError(0, "The backup store has changed")
        if time.monotonic() >= self._ownership_due_at:
            self.destination.check_ownership()
            self._ownership_due_at = time.monotonic() + _OWNERSHIP_INTERVAL_SECONDS


def _is_current(name: str, local: FileVersion, stored: FileVersion | BucketObject | None) -> bool:
    if not isinstance(stored, BucketObject):
        return stored == local
    # An earlier controller sent it. Encryption makes a file longer, and a doubt costs one upload.
    if stored.size <= local.size:
        return False
    if archive_files.is_write_once(name):
        # A later file of the same name is another's. Stores round their times down.
        return local.modified_ns / 1e9 < stored.written_at.timestamp() + 1
    return local.modified_ns / 1e9 + _MAX_CLOCK_SKEW_SECONDS < stored.written_at.timestamp()
