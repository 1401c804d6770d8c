"""Reads typed objects from the caches, and writes to the cluster and the caches together."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import TypeVar

from chandlery.adapters.kube.cluster import Cluster
from chandlery.adapters.kube.errors import AlreadyExistsError, NotFoundError
from chandlery.adapters.kube.watch import get_resource_version
from chandlery.contract.kinds import ManagedService, ServiceBackup
from chandlery.contract.meta import ApiType, Json, Model, Resource
from chandlery.contract.names import FINALIZER
from chandlery.controller import decision_log
from chandlery.controller.cache import ObjectCache, ObjectKey, reconcile_key
from chandlery.controller.placement_state import PlacementState, get_placement_state

R = TypeVar("R", bound=Resource)


@dataclass(frozen=True)
class ResourceStore:
    cluster: Cluster
    caches: Mapping[ApiType, ObjectCache]
    _parsed: dict[tuple[ApiType, str], Mapping[str, Resource]] = field(default_factory=dict)

    def get(self, kind: type[R], name: str, namespace: str = "") -> R | None:
        # During a relist, a deleted object and its namesake can both be there for a moment.
        group = self.caches[kind.API].get_group(ObjectKey(namespace, name))
        manifest = max(group, key=get_resource_version, default=None)
        return kind.parse(manifest) if manifest else None

    def get_service(self, key: ObjectKey) -> ManagedService | None:
        return self.get(ManagedService, key.name, key.namespace)

    def get_backup(self, service: ObjectKey, name: str) -> ServiceBackup | None:
        backups = self.list_by_key(ServiceBackup, service)
        return next((backup for backup in backups if backup.name == name), None)

    def get_live(self, kind: type[R], name: str, namespace: str = "") -> R | None:
        manifest = self.cluster.find(kind.API, name, namespace)
        return kind.parse(manifest) if manifest else None

    def list_by_key(self, kind: type[R], key: ObjectKey) -> list[R]:
        """Lists the objects that belong to one service or project, oldest first."""
        resources = map(kind.parse, self.caches[kind.API].get_group(key))
        return sorted(resources, key=lambda r: (r.created_at, int(r.metadata.resource_version)))

    def get_all(self, kind: type[R]) -> dict[str, R]:
        """Returns all objects of a cluster-scoped kind, by name."""
        manifests = sorted(self.list_raw(kind.API), key=get_resource_version)
        return {resource.name: resource for resource in map(kind.parse, manifests)}

    def get_all_readonly(self, kind: type[R], namespace: str = "") -> dict[str, R]:
        """Like `get_all`, but each version is parsed once, so nobody may change what it returns."""
        resources, previous = {}, self._parsed.get((kind.API, namespace), {})
        manifests = (
            manifest
            for manifest in self.list_raw(kind.API)
            if manifest["metadata"].get("namespace", "") == namespace
        )
        for manifest in sorted(manifests, key=get_resource_version):
            parsed = previous.get(manifest["metadata"]["name"])
            version = get_resource_version(manifest)
            if not isinstance(parsed, kind) or int(parsed.metadata.resource_version) != version:
                parsed = kind.parse(manifest)
            resources[parsed.name] = parsed
        # Only what is still there: a broker may give its plans new IDs at every listing.
        self._parsed[kind.API, namespace] = dict(resources)
        return resources

    def list_raw(self, api: ApiType) -> list[Json]:
        return self.caches[api].list_all()

    def service_keys_in_states(self, *states: PlacementState) -> list[ObjectKey]:
        return self.caches[ManagedService.API].keys_in_states(states)

    def list_raw_services(self, state: PlacementState) -> list[Json]:
        cache = self.caches[ManagedService.API]
        keys = dict.fromkeys(cache.keys_in_states([state]))
        return [
            service
            for key in keys
            for service in cache.get_group(key)
            if get_placement_state(service) is state
        ]

    def create(self, resource: R) -> R:
        stored = self.cluster.create(resource.manifest())
        self.caches[resource.API].record_write(stored, created=True)
        return type(resource).parse(stored)

    def create_if_missing(self, resource: Resource) -> None:
        with suppress(AlreadyExistsError):
            self.create(resource)

    def delete_if_exists(self, api: ApiType, name: str, namespace: str, uid: str = "") -> None:
        with suppress(NotFoundError):
            self.cluster.delete(api, name, namespace, uid)

    def replace_spec(self, resource: Resource, spec: Model) -> None:
        stored = self.cluster.replace(resource.manifest() | {"spec": spec.to_json()})
        self._record_write(resource, stored)

    def save_status(self, resource: Resource, status: Model) -> bool:
        """Writes the status if it changed, with optimistic locking. Returns whether it wrote."""
        manifest, wanted = resource.manifest(), status.to_json()
        group = self.caches[resource.API].get_group(reconcile_key(manifest))
        cached = next((item for item in group if item["metadata"]["uid"] == resource.uid), {})
        if cached.get("status") == wanted:
            return False
        self._record_write(resource, self.cluster.replace_status(manifest | {"status": wanted}))
        decision_log.record_status(resource, cached.get("status", {}), wanted)
        return True

    def remove_annotation(self, resource: Resource, key: str) -> None:
        self._patch_metadata(resource, {"annotations": {key: None}})
        del resource.metadata.annotations[key]

    def add_finalizer(self, resource: Resource, finalizer: str = FINALIZER) -> None:
        if finalizer not in resource.metadata.finalizers:
            self._set_finalizers(resource, [*resource.metadata.finalizers, finalizer])

    def remove_finalizer(self, resource: Resource, finalizer: str = FINALIZER) -> None:
        if finalizer in resource.metadata.finalizers:
            others = [name for name in resource.metadata.finalizers if name != finalizer]
            self._set_finalizers(resource, others)

    def _set_finalizers(self, resource: Resource, finalizers: list[str]) -> None:
        self._patch_metadata(resource, {"finalizers": finalizers})
        resource.metadata.finalizers = finalizers

    def _patch_metadata(self, resource: Resource, metadata: Json) -> None:
        changes = {"metadata": metadata | {"resourceVersion": resource.metadata.resource_version}}
        stored = self.cluster.patch(resource.API, resource.name, resource.namespace, changes)
        self._record_write(resource, stored)

    def _record_write(self, resource: Resource, stored: Json) -> None:
        resource.metadata.resource_version = stored["metadata"]["resourceVersion"]
        self.caches[resource.API].record_write(stored)
