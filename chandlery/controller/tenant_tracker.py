"""Holds Tenants' watches and fingerprints between reconciles. Losing them only repeats work."""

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
    """Enqueues a Tenant when one of its objects changes. Stores only each object's owner."""

    def __init__(self, project: str, enqueue: Callable[[ObjectKey], None]) -> None:
        self.stop = threading.Event()
        self._project, self._enqueue = project, enqueue
        self._tenant_by_uid: dict[str, str] = {}

    def put(self, manifests: list[Json]) -> None:
        for manifest in manifests:
            self._untrack(manifest["metadata"]["uid"])
            if tenant := manifest["metadata"]["labels"].get(TenantKey.TENANT):
                self._tenant_by_uid[manifest["metadata"]["uid"]] = tenant
                self._enqueue(ObjectKey(self._project, tenant))

    def remove(self, manifest: Json) -> None:
        self._untrack(manifest["metadata"]["uid"])

    def prune(self, uids: set[str], listed_at: int) -> None:
        for uid in self._tenant_by_uid.keys() - uids:
            self._untrack(uid)

    def mark_synced(self) -> None:
        pass

    def mark_interrupted(self, cause: str) -> None:
        """Backs off: often the kind was granted without `watch`, which no quick retry fixes."""
        self.stop.wait(_WATCH_RETRY_SECONDS)

    def _untrack(self, uid: str) -> None:
        if tenant := self._tenant_by_uid.pop(uid, None):
            self._enqueue(ObjectKey(self._project, tenant))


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
        """Returns an object's lock, so that two Tenants that name it do not both create it."""
        return self._object_locks[hash(identity) % len(self._object_locks)]

    def ensure_watch(
        self,
        cluster: Cluster,
        project: str,
        api: ApiType,
        namespace: str,
        enqueue: Callable[[ObjectKey], None],
    ) -> None:
        """Starts a watch as the project's account, since the controller may not read every kind."""
        with self._lock:
            if (api, namespace) in self._watches[project]:
                return
            sink = self._watches[project][api, namespace] = _TenantObjectSink(project, enqueue)
        selector = f"{TenantKey.TENANT_NAMESPACE}={project}"
        watch = partial(list_and_watch, cluster, api, sink, sink.stop, selector, namespace)
        threading.Thread(target=watch, daemon=True).start()

    def stop_unused_watches(
        self, project: str, needed: Callable[[], Collection[tuple[str, str]]]
    ) -> None:
        """Stops the project's watches whose kind and namespace `needed` does not return."""
        with self._lock:
            watches, in_use = self._watches[project], needed()
            for api, namespace in list(watches):
                if (api.kind, namespace) not in in_use:
                    watches.pop((api, namespace)).stop.set()
