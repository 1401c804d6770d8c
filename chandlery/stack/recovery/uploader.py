"""Copies the installation's state to the provider's backup store, on a thread of `chandlery up`."""

import hashlib
import secrets
import sqlite3
import threading
import time
import traceback
from contextlib import closing, suppress
from dataclasses import replace

from chandlery.adapters.encrypted_store import EncryptedStore
from chandlery.adapters.etcd import Etcd
from chandlery.adapters.home import Home
from chandlery.adapters.state_copy_status import StateCopyStatus
from chandlery.adapters.store_ownership import check_ownership
from chandlery.contract.errors import ChandleryError
from chandlery.contract.meta import utc_now
from chandlery.controller.planes.local.stores.locations import StoreLocations
from chandlery.stack.backup import archive, state
from chandlery.stack.backup.contents import list_entries
from chandlery.stack.recovery import state_copies
from chandlery.stack.recovery.state_copies import StateCopy

_CHECK_SECONDS, _SCHEDULE_SECONDS = 10, 3600
# A large state that changes all the time takes at most a fifth of the time.
_PAUSE_FACTOR, _MAX_PAUSE_SECONDS = 4, 300
# Heartbeats rewrite these rows all the time, so only what matters is read from them.
_CHANGE_QUERIES = (
    "SELECT max(id) FROM audit_event",
    "SELECT id, password FROM accounts_user ORDER BY id",
    "SELECT uid, generation, phase, json_extract(manifest, '$.status.appliedRevision')"
    " FROM mirror_service ORDER BY uid",
    "SELECT uid, json_extract(manifest, '$.status.backup.phase') FROM mirror_backup ORDER BY uid",
    "SELECT uid, resource_version FROM mirror_deleted ORDER BY uid",
    *(
        f"SELECT uid, json_extract(manifest, '$.metadata.generation')"  # noqa: S608
        f" FROM mirror_{table} ORDER BY uid"
        for table in ("serviceclass", "plan", "dataplane", "binding", "login", "policy", "registry")
    ),
)
_WATCHED_FILES = ("state/*.json", "chandlery.env", "*/*.crt")


class StateUploader:
    def __init__(self, home: Home) -> None:
        self._home = home
        self._status = StateCopyStatus.load(home)
        self._uploaded = ""
        self._due_at = 0.0

    def start(self) -> None:
        threading.Thread(target=self._run, name="state-uploader", daemon=True).start()

    def _run(self) -> None:
        while True:
            began = time.monotonic()
            self.check()
            pause = min(_PAUSE_FACTOR * (time.monotonic() - began), _MAX_PAUSE_SECONDS)
            time.sleep(_CHECK_SECONDS if self._status.problem else max(_CHECK_SECONDS, pause))

    def check(self) -> None:
        """Uploads a copy if the state has changed or one is due, and records how that went."""
        status = self._status
        try:
            if (store := StoreLocations(self._home).plane_store()) is None:
                self._uploaded, status = "", StateCopyStatus()
            elif (fingerprint := self._compute_fingerprint()) != self._uploaded or (
                time.monotonic() > self._due_at
            ):
                self._save(replace(status, waiting_since=status.waiting_since or utc_now()))
                copy = upload(self._home, store)
                self._uploaded, self._due_at = fingerprint, time.monotonic() + _SCHEDULE_SECONDS
                self._save(status := StateCopyStatus(copy.time))
                _prune(self._home, store)
            else:
                status = replace(status, problem="", waiting_since=None)
        except (ChandleryError, OSError, sqlite3.Error) as error:
            status = replace(self._status, problem=str(error))
        except Exception:  # The thread must go on.
            traceback.print_exc()
            status = replace(self._status, problem="See the output of `chandlery up`.")
        self._save(status)

    def _save(self, status: StateCopyStatus) -> None:
        self._status = status
        with suppress(OSError):  # The copy then shows as old.
            status.save(self._home)

    def _compute_fingerprint(self) -> str:
        digest = hashlib.sha256()
        with closing(state.open_database(self._home)) as database:
            for query in _CHANGE_QUERIES:
                digest.update(repr(database.execute(query).fetchall()).encode())
        for pattern in _WATCHED_FILES:
            for file in sorted(self._home.root.glob(pattern)):
                digest.update(file.read_bytes())
        if state.is_embedded(self._home):
            digest.update(repr(Etcd(self._home, "etcd").summarise("/registry/secrets")).encode())
        return digest.hexdigest()


def upload(home: Home, store: EncryptedStore) -> StateCopy:
    check_ownership(store, home)
    newest = max((copy.number for copy in state_copies.list_copies(store)), default=0)
    copy = StateCopy(newest + 1, utc_now().replace(microsecond=0), _get_writer(home))
    with state.capture(home) as captured:
        entries = list_entries(captured.root)
        size = sum(entry.stat.st_size for entry in entries)
        header = archive.HomeArchiveHeader(captured.read_state()["format"], str(home.root), size)
        store.put_output(copy.object_name, lambda file: archive.write(file, header, entries), size)
    return copy


def check_not_outdated(home: Home, store: EncryptedStore) -> None:
    """Refuses a home that was restored from a file after which its original went on running.

    Its engines would write other WAL under the names that the store already has.
    """
    copied_at, writer = StateCopyStatus.load(home).copied_at, _get_writer(home)
    own = (copy for copy in state_copies.list_copies(store) if copy.writer == writer)
    if (newest := next(own, None)) and (copied_at is None or newest.time > copied_at):
        raise ChandleryError(
            f"This installation went on until {newest.time:%Y-%m-%d %H:%M} UTC, after the file that"
            " this home was restored from was written. To have that, run `chandlery recover` in a"
            " new home. To keep this home, give it a new bucket with `chandlery backup-store set`."
        )


def _prune(home: Home, store: EncryptedStore) -> None:
    copies = state_copies.list_copies(store)
    if expired := state_copies.list_expired(copies, _get_writer(home), utc_now()):
        store.delete(copy.object_name for copy in expired)


def _get_writer(home: Home) -> str:
    return str(home.get_or_create(state.WRITER_KEY, lambda: secrets.token_hex(4)))
