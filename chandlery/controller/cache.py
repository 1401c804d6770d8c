"""Caches watched objects, grouped by the key under which they are reconciled."""

import threading
from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import NamedTuple, Self

from chandlery.adapters.kube.watch import get_resource_version
from chandlery.contract.kinds import ManagedService, ServiceOffering, TenantTemplate
from chandlery.contract.meta import Json, Resource
from chandlery.controller.placement_state import PlacementState, get_placement_state


class ObjectKey(NamedTuple):
    namespace: str
    name: str

    @classmethod
    def for_object(cls, resource: Resource) -> Self:
        return cls(resource.namespace, resource.name)


def reconcile_key(manifest: Json) -> ObjectKey:
    """Returns the key under which an object is cached and reconciled.

    Operations, bindings and backups use their service's key, offerings their project's, a broker's
    classes and plans that broker's, and templates their registry's.
    """
    metadata = manifest["metadata"]
    if manifest.get("kind") == ServiceOffering.API.kind:
        return ObjectKey("", metadata["namespace"])
    spec = manifest.get("spec", {})
    if manifest.get("kind") == TenantTemplate.API.kind:
        return ObjectKey(metadata["namespace"], spec["registryId"])
    owner = spec.get("serviceRef") or spec.get("brokerRef") or metadata
    return ObjectKey(metadata.get("namespace", ""), owner["name"])


def _without_status(manifest: Json) -> Json:
    return manifest | {"status": None, "metadata": manifest["metadata"] | {"resourceVersion": None}}


class ObjectCache:
    """Caches one kind. Calls `on_change` for changes that the controller did not make itself."""

    def __init__(
        self, on_change: Callable[[ObjectKey], None], *, notify_on_status: bool = True
    ) -> None:
        self._notify_on_status = notify_on_status
        self.synced = threading.Event()
        self._on_change = on_change
        self._lock = threading.Lock()
        self._groups: dict[ObjectKey, dict[str, Json]] = {}
        self._keys_by_state: dict[PlacementState, dict[str, ObjectKey]] = defaultdict(dict)

    def get_group(self, key: ObjectKey) -> list[Json]:
        with self._lock:
            return list(self._groups.get(key, {}).values())

    def list_all(self) -> list[Json]:
        with self._lock:
            return [manifest for group in self._groups.values() for manifest in group.values()]

    def keys_in_states(self, states: Iterable[PlacementState]) -> list[ObjectKey]:
        """Returns the keys of the services in these states, from an index."""
        with self._lock:
            return [key for state in states for key in self._keys_by_state[state].values()]

    def record_write(self, manifest: Json, *, created: bool = False) -> None:
        """Caches the controller's own write, unless the object was deleted since."""
        self._upsert(manifest, may_add=created)

    def put(self, manifests: list[Json]) -> None:
        for manifest in manifests:
            key = reconcile_key(manifest)
            with self._lock:
                before = self._groups.get(key, {}).get(manifest["metadata"]["uid"])
            if self._upsert(manifest, may_add=True) and (
                self._notify_on_status
                or before is None
                or _without_status(manifest) != _without_status(before)
            ):
                self._on_change(key)

    def remove(self, manifest: Json) -> None:
        key = reconcile_key(manifest)
        with self._lock:
            group = self._groups.get(key, {})
            group.pop(manifest["metadata"]["uid"], None)
            self._remove_from_state_index(manifest["metadata"]["uid"])
            if not group:
                self._groups.pop(key, None)
        self._on_change(key)

    def prune(self, uids: set[str], listed_at: int) -> None:
        for manifest in self.list_all():
            unlisted = manifest["metadata"]["uid"] not in uids
            if unlisted and get_resource_version(manifest) <= listed_at:
                self.remove(manifest)

    def mark_synced(self) -> None:
        self.synced.set()

    def mark_interrupted(self, cause: str) -> None:
        """Does nothing: optimistic locking keeps writes safe while the cache is stale."""

    def _upsert(self, manifest: Json, *, may_add: bool) -> bool:
        manifest["metadata"].pop("managedFields", None)
        key, uid = reconcile_key(manifest), manifest["metadata"]["uid"]
        with self._lock:
            cached = self._groups.get(key, {}).get(uid)
            newer = (
                get_resource_version(cached) < get_resource_version(manifest) if cached else may_add
            )
            if newer:
                self._groups.setdefault(key, {})[uid] = manifest
            if newer and manifest.get("kind") == ManagedService.API.kind:
                self._remove_from_state_index(uid)
                self._keys_by_state[get_placement_state(manifest)][uid] = key
            return newer

    def _remove_from_state_index(self, uid: str) -> None:
        for keys in self._keys_by_state.values():
            keys.pop(uid, None)
