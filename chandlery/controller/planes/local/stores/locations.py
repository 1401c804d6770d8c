"""Remembers which bucket each engine's backups go to, with its keys.

It is a file in the home, because a bucket outlives its service and that service's Secret, and
because recovery needs it before there is a cluster.
"""

import json
import threading
from dataclasses import asdict

from chandlery.adapters.encrypted_store import EncryptedStore
from chandlery.adapters.files import write_private
from chandlery.adapters.home import Home
from chandlery.adapters.recovery_key import RecoveryKey
from chandlery.adapters.s3 import Bucket
from chandlery.controller.planes.interface import EngineId

_PLANE = "plane"


class StoreLocations:
    """Reads the file once. Only the controller writes it."""

    def __init__(self, home: Home) -> None:
        self._home, self._path = home, home.root / "state" / "backup-stores.json"
        self._lock = threading.Lock()
        saved = json.loads(self._path.read_bytes()) if self._path.exists() else {}
        self._buckets: dict[str, Bucket | None] = {
            key: Bucket(**fields) if fields else None for key, fields in saved.items()
        }

    @property
    def is_empty(self) -> bool:
        return not self._buckets

    @property
    def plane_bucket(self) -> Bucket | None:
        return self._buckets.get(_PLANE)

    def plane_store(self) -> EncryptedStore | None:
        return self.open_store(self.plane_bucket) if self.plane_bucket else None

    def has_own_store(self, engine: EngineId) -> bool:
        return engine.key in self._buckets

    def bucket_for(self, engine: EngineId) -> Bucket | None:
        """Returns None if the engine has no store, or its own has never been found."""
        return self._buckets.get(engine.key, self.plane_bucket)

    def open_store(self, bucket: Bucket, engine: EngineId | None = None) -> EncryptedStore:
        """Returns a bucket's store. An engine's project can read what is in the engine's own."""
        project = engine.namespace if engine and self.has_own_store(engine) else None
        return EncryptedStore(bucket, RecoveryKey.of_home(self._home), project)

    def set_plane_bucket(self, bucket: Bucket | None) -> None:
        self._save(_PLANE, bucket, keep=bucket is not None)

    def set_own_bucket(self, engine: EngineId, bucket: Bucket | None) -> None:
        """Records the engine's own bucket. With None, its files wait rather than go elsewhere."""
        self._save(engine.key, bucket, keep=True)

    def forget(self, engine: EngineId) -> None:
        self._save(engine.key, None, keep=False)

    def _save(self, key: str, bucket: Bucket | None, *, keep: bool) -> None:
        with self._lock:
            buckets = {name: each for name, each in self._buckets.items() if name != key}
            if keep:
                buckets[key] = bucket
            if buckets != self._buckets:
                saved = {name: each and asdict(each) for name, each in buckets.items()}
                self._home.private_folder("state")
                write_private(self._path, json.dumps(saved, indent=1, sort_keys=True))
                self._buckets = buckets
