"""Stores once the parts that several backups share, such as the full backup of incremental ones.

On the server, each backup's folder has hard links to its parts. In a store, each part is one
object, and an empty object beside it stands for each backup that uses it.
"""

import secrets
import shutil
import stat
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass, field

from chandlery.adapters.encrypted_store import EncryptedStore
from chandlery.adapters.untrusted_folder import UntrustedFolder
from chandlery.controller.planes.local.stores.names import BACKUP_SUFFIX, PARTS_FOLDER, CopyNames


@dataclass
class StoredParts:
    """What a store holds of one engine's parts."""

    parts: set[str] = field(default_factory=set)
    uses: set[tuple[str, str]] = field(default_factory=set)
    """Each is a part and a backup."""

    def add_listed(self, name: str) -> None:
        part, _, backup = name.partition("/")
        if backup:
            self.uses.add((part, backup))
        elif part.endswith(BACKUP_SUFFIX):
            self.parts.add(part.removesuffix(BACKUP_SUFFIX))

    @property
    def incomplete_backups(self) -> set[str]:
        return {backup for part, backup in self.uses if part not in self.parts}

    def list_missing(self, names: CopyNames, backup: str) -> list[str]:
        """Lists a backup's parts that the store lacks, or does not know that it uses."""
        local = _list_parts(names, backup)
        return [part for part in local if part not in self.parts or (part, backup) not in self.uses]

    def upload(self, store: EncryptedStore, names: CopyNames, backup: str, part: str) -> None:
        # First, so that a part is never in the store without a backup whose deletion removes it.
        store.put_bytes(names.stored_part_use(part, backup), b"")
        self.uses.add((part, backup))
        if part not in self.parts:
            folder, prefix = names.local_backups / backup, f"{PARTS_FOLDER}/{part}/"
            store.put_folder(names.stored_part(part), folder, lambda name: name.startswith(prefix))
            self.parts.add(part)

    def release(self, store: EncryptedStore, names: CopyNames, backups: Collection[str]) -> None:
        """Deletes the parts that only these backups use."""
        ended = {(part, backup) for part, backup in self.uses if backup in backups}
        unused = {part for part, _ in ended} - {part for part, _ in self.uses - ended}
        self.parts -= unused
        store.delete(map(names.stored_part, unused))
        store.delete(names.stored_part_use(*use) for use in ended)
        self.uses -= ended


def is_outside_parts(name: str) -> bool:
    """Selects what a backup's own object holds. Its parts are there as empty folders."""
    return not (name.startswith(f"{PARTS_FOLDER}/") and name.count("/") > 1)


def fetch_folder(store: EncryptedStore, names: CopyNames, backup: str) -> None:
    """Creates a backup's folder, and downloads only the parts that no other backup here has."""
    backups = UntrustedFolder(names.local_backups)
    unfinished, downloaded = (f".{secrets.token_hex(8)}.partial" for _ in range(2))
    try:
        store.get_folder(names.stored_backup(backup), backups.root / unfinished)
        for part in _list_parts(names, unfinished):
            if (source := next(_find_holders(names, part), None)) is None:
                store.get_folder(names.stored_part(part), backups.root / (source := downloaded))
            path = f"{PARTS_FOLDER}/{part}"
            backups.link_folder(f"{source}/{path}", f"{unfinished}/{path}")
            shutil.rmtree(backups.root / downloaded, ignore_errors=True)
        (backups.root / unfinished).rename(backups.root / backup)
    finally:
        for name in (unfinished, downloaded):
            shutil.rmtree(backups.root / name, ignore_errors=True)


def _find_holders(names: CopyNames, part: str) -> Iterator[str]:
    for backup in UntrustedFolder(names.local_backups).list_folder():
        if not backup.endswith(".partial") and part in _list_parts(names, backup):
            yield backup


def _list_parts(names: CopyNames, backup: str) -> list[str]:
    with suppress(FileNotFoundError, NotADirectoryError):
        entries = UntrustedFolder(names.local_backups).list_folder(f"{backup}/{PARTS_FOLDER}")
        return sorted(name for name, info in entries.items() if stat.S_ISDIR(info.st_mode))
    return []
