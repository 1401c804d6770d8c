"""A bucket that copies go to, with its health."""

import threading

from chandlery.adapters.encrypted_store import EncryptedStore
from chandlery.adapters.home import Home
from chandlery.adapters.store_ownership import check_ownership
from chandlery.contract.names import digest
from chandlery.controller.planes.local.stores.task import RetriedTask

_PROBE_INTERVAL_SECONDS = 30
_PARALLEL_BULK_UPLOADS = 2


class Destination:
    def __init__(self, home: Home, store: EncryptedStore) -> None:
        self._home, self.store = home, store
        self.id = digest(store.bucket.address)
        self.bulk_slots = threading.Semaphore(_PARALLEL_BULK_UPLOADS)
        self.probe = RetriedTask(
            f"Checking {store.bucket.address}", self.check_ownership, _PROBE_INTERVAL_SECONDS
        )

    def check_ownership(self) -> None:
        check_ownership(self.store, self._home)
