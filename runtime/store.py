"""Typed reads from the caches, and writes that go through to them."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TypeVar

from adapters.kube.cluster import Cluster
from adapters.kube.watch import version_of
from contract.meta import ApiType, Json, Model, Resource
from contract.names import FINALIZER
from runtime.cache import Cache, Key, key_of

R = TypeVar("R", bound=Resource)


@dataclass(frozen=True)
class Store:
    cluster: Cluster
    caches: Mapping[ApiType, Cache]

    def get(self, kind: type[R], name: str, namespace: str = "") -> R | None:
        # During a relist, a deleted object and its namesake can both be there for a moment.
        found = max(self.caches[kind.API].group(Key(namespace, name)), key=version_of, default=None)
        return kind.parse(found) if found else None

    def get_live(self, kind: type[R], name: str, namespace: str = "") -> R | None:
        found = self.cluster.find(kind.API, name, namespace)
        return kind.parse(found) if found else None

    def of_service(self, kind: type[R], service: Key) -> list[R]:
        """Oldest first."""
        found = map(kind.parse, self.caches[kind.API].group(service))
        return sorted(
            found, key=lambda each: (each.created_at, int(each.metadata.resource_version))
        )

    def raw(self, api: ApiType) -> list[Json]:
        return self.caches[api].everything()

    def create(self, resource: R) -> R:
        stored = self.cluster.create(resource.manifest())
        self.caches[resource.API].written(stored, created=True)
        return type(resource).parse(stored)

    def save_status(self, resource: Resource, status: Model) -> None:
        """Writes only what differs, and only over the version that was read."""
        manifest = resource.manifest()
        for cached in self.caches[resource.API].group(key_of(manifest)):
            if (
                cached["metadata"]["uid"] == resource.uid
                and cached.get("status") == status.to_json()
            ):
                return
        self._keep(resource, self.cluster.replace_status(manifest | {"status": status.to_json()}))

    def hold(self, resource: Resource) -> None:
        if FINALIZER not in resource.metadata.finalizers:
            self._set_finalizers(resource, [*resource.metadata.finalizers, FINALIZER])

    def release(self, resource: Resource) -> None:
        if FINALIZER in resource.metadata.finalizers:
            others = [each for each in resource.metadata.finalizers if each != FINALIZER]
            self._set_finalizers(resource, others)

    def _set_finalizers(self, resource: Resource, finalizers: list[str]) -> None:
        metadata = {"finalizers": finalizers, "resourceVersion": resource.metadata.resource_version}
        changes = {"metadata": metadata}
        self._keep(
            resource, self.cluster.patch(resource.API, resource.name, resource.namespace, changes)
        )
        resource.metadata.finalizers = finalizers

    def _keep(self, resource: Resource, stored: Json) -> None:
        resource.metadata.resource_version = stored["metadata"]["resourceVersion"]
        self.caches[resource.API].written(stored)
