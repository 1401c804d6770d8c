"""What drivers share: the cluster, the plane's settings, and short-lived caches."""

import threading
from collections.abc import Callable, Hashable, MutableMapping
from typing import Any, TypeVar, cast

from cachetools import TTLCache

from chandlery.adapters.kube.cluster import Cluster
from chandlery.contract.kinds import ServiceDataPlane
from chandlery.contract.kinds.data_plane import DataPlaneSpec, KubernetesSettings

T = TypeVar("T")
_MAX_CACHE_ENTRIES = 100_000


class PlaneContext:
    def __init__(self, name: str, cluster: Cluster) -> None:
        self.name, self.cluster, self._lock = name, cluster, threading.Lock()
        self._short_cache: TTLCache[Hashable, Any] = TTLCache(_MAX_CACHE_ENTRIES, ttl=30)
        self._hourly_cache: TTLCache[Hashable, Any] = TTLCache(_MAX_CACHE_ENTRIES, ttl=3600)

    def cached(self, key: Hashable, compute: Callable[[], T]) -> T:
        return self._get_or_compute(self._short_cache, key, compute)

    def cached_hourly(self, key: Hashable, compute: Callable[[], T]) -> T:
        return self._get_or_compute(self._hourly_cache, key, compute)

    def clear_caches(self) -> None:
        with self._lock:
            self._short_cache.clear()
            self._hourly_cache.clear()

    def _get_or_compute(
        self, cache: MutableMapping[Hashable, Any], key: Hashable, compute: Callable[[], T]
    ) -> T:
        with self._lock:
            entry = cache.get(key)
        if entry is None:
            entry = (compute(),)
            with self._lock:
                cache[key] = entry
        return cast(T, entry[0])

    @property
    def spec(self) -> DataPlaneSpec:
        def read() -> DataPlaneSpec:
            manifest = self.cluster.find(ServiceDataPlane.API, self.name)
            absent = DataPlaneSpec(driver="kubernetes", families=[])
            return ServiceDataPlane.parse(manifest).spec if manifest else absent

        return self.cached("spec", read)

    @property
    def settings(self) -> KubernetesSettings:
        return self.spec.kubernetes or KubernetesSettings()
