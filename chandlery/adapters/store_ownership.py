"""Decides which one of an installation's homes may write to its backup stores.

A marker in each store names a home and its generation. Taking over raises the generation, so a
replaced server that comes back finds a newer marker, and changes nothing.
"""

import hashlib
import json
import secrets
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from chandlery.adapters.encrypted_store import EncryptedStore
from chandlery.adapters.home import Home
from chandlery.adapters.recovery_key import DecryptionError
from chandlery.adapters.s3 import ObjectStoreError

_MARKER = "owner.json"
_STATE_KEY = "store-owner"
_MACHINE_ID_FILE = Path("/etc/machine-id")


class NotOwnerError(ObjectStoreError):
    reason = "BackupStoreTakenOver"


class _Owner(NamedTuple):
    generation: int
    home: str


def check_ownership(store: EncryptedStore, home: Home) -> None:
    """Claims a store that is new or an earlier generation's. Otherwise it must be this home's."""
    ours, found = _describe(home), _read_marker(store)
    if found is None or found.generation < ours.generation:
        _write_marker(store, ours)
    elif found != ours:
        raise NotOwnerError(
            "Another copy of this installation owns the backup store, so this one writes nothing"
            " to it. If this is the server in use, stop the other and run"
            " `chandlery backup-store take-over` here."
        )


def take_over(store: EncryptedStore | None, home: Home) -> None:
    """Makes this home the owner of the store, and of every other store when it next uses it."""
    generation = _describe(home).generation
    with suppress(DecryptionError):
        if store and (found := _read_marker(store)):
            generation = max(generation, found.generation)
    with home.locked_state() as state:
        state[_STATE_KEY] = _new_state(generation + 1)
    if store:
        _write_marker(store, _describe(home))


def give_up_ownership(home: Home) -> None:
    """Tells a copy of a home from its original, even under the same path on a cloned machine."""
    with home.locked_state() as state:
        if _STATE_KEY in state:
            state[_STATE_KEY] = _new_state(state[_STATE_KEY]["generation"])


def is_claimed(store: EncryptedStore) -> bool:
    """Returns whether the installation with this recovery key has ever used the bucket."""
    return _read_marker(store) is not None


def _new_state(generation: int) -> dict[str, int | str]:
    return {"generation": generation, "token": secrets.token_hex(16)}


def _describe(home: Home) -> _Owner:
    state = home.read_state().get(_STATE_KEY) or home.get_or_create(
        _STATE_KEY, lambda: _new_state(1)
    )
    # A copy of the home has the same token, but is on another machine or in another folder.
    machine = _MACHINE_ID_FILE.read_text().strip() if _MACHINE_ID_FILE.is_file() else ""
    identity = json.dumps([state["token"], machine, str(home.root)])
    return _Owner(state["generation"], hashlib.sha256(identity.encode()).hexdigest())


def _read_marker(store: EncryptedStore) -> _Owner | None:
    content = store.get_bytes(_MARKER)
    return _Owner(**json.loads(content)) if content else None


def _write_marker(store: EncryptedStore, owner: _Owner) -> None:
    store.put_bytes(_MARKER, json.dumps(owner._asdict()).encode())
