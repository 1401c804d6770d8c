"""What the controller remembers of Tenants between turns. Losing it only repeats some work."""

import threading
from collections import defaultdict
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from functools import partial

from chandlery.adapters.kube.cluster import Cluster
from chandlery.adapters.kube.watch import list_and_watch
from chandlery.contract.meta import ApiType, Json
from chandlery.contract.names import TenantKey
from chandlery.controller.cache import ObjectKey

_WATCH_RETRY_SECONDS = 10


class _TenantObjectSink:
    """Keeps no object, only whose it is: a change gives that Tenant a turn."""

    def __init__(self, project: str, wake: Callable[[ObjectKey], None]) -> None:
        self.stop = threading.Event()
        self._project, self._enqueue = project, wake
        self._tenant_by_uid: dict[str, str] = {}

    def put(self, manifests: list[Json]) -> None:
        for each in manifests:
            self._untrack(each["metadata"]["uid"])
            if holder := each["metadata"]["labels"].get(TenantKey.TENANT):
                self._tenant_by_uid[each["metadata"]["uid"]] = holder
                self._enqueue(ObjectKey(self._project, holder))

    def remove(self, manifest: Json) -> None:
        self._untrack(manifest["metadata"]["uid"])

    def prune(self, uids: set[str], listed_at: int) -> None:
        for uid in self._tenant_by_uid.keys() - uids:
            self._untrack(uid)

    def mark_synced(self) -> None:
        pass

    def mark_interrupted(self, cause: str) -> None:
        """Often the kind was granted without `watch`, which asking every second will not mend."""
        self.stop.wait(_WATCH_RETRY_SECONDS)

    def _untrack(self, uid: str) -> None:
        if holder := self._tenant_by_uid.pop(uid, None):
            self._enqueue(ObjectKey(self._project, holder))


@dataclass
class TenantTracker:
    applied_fingerprints: dict[ObjectKey, dict[str, str]] = field(default_factory=dict)
    """For each Tenant's entries, a digest of the object as it was wanted and then came back."""
    _watches: dict[str, dict[tuple[ApiType, str], _TenantObjectSink]] = field(
        default_factory=lambda: defaultdict(dict)
    )
    _lock: threading.Lock = field(default_factory=threading.Lock)
    _object_locks: list[threading.Lock] = field(
        default_factory=lambda: [threading.Lock() for _ in range(64)]
    )

    def lock_for(self, identity: object) -> threading.Lock:
        """Two Tenants that name one object must not both find it missing, and make it."""
        return self._object_locks[hash(identity) % len(self._object_locks)]

    def ensure_watch(
        self,
        cluster: Cluster,
        project: str,
        api: ApiType,
        namespace: str,
        wake: Callable[[ObjectKey], None],
    ) -> None:
        """As the project's account: the controller itself may not read every kind."""
        with self._lock:
            if (api, namespace) in self._watches[project]:
                return
            sink = self._watches[project][api, namespace] = _TenantObjectSink(project, wake)
        selector = f"{TenantKey.TENANT_NAMESPACE}={project}"
        work = partial(list_and_watch, cluster, api, sink, sink.stop, selector, namespace)
        threading.Thread(target=work, daemon=True).start()

    def stop_unused_watches(
        self, project: str, needed: Callable[[], Collection[tuple[str, str]]]
    ) -> None:
        """`needed` gives kinds with their namespaces."""
        with self._lock:
            watches, kept = self._watches[project], needed()
            for api, namespace in list(watches):
                if (api.kind, namespace) not in kept:
                    watches.pop((api, namespace)).stop.set()
