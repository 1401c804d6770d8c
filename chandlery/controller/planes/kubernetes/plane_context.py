"""What drivers share: the cluster, the plane's settings, and answers that keep for a while."""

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

    def cached(self, key: Hashable, ask: Callable[[], T]) -> T:
        return self._get_or_compute(self._short_cache, key, ask)

    def cached_hourly(self, key: Hashable, ask: Callable[[], T]) -> T:
        return self._get_or_compute(self._hourly_cache, key, ask)

    def clear_caches(self) -> None:
        with self._lock:
            self._short_cache.clear()
            self._hourly_cache.clear()

    def _get_or_compute(
        self, answers: MutableMapping[Hashable, Any], key: Hashable, ask: Callable[[], T]
    ) -> T:
        with self._lock:
            known = answers.get(key)
        if known is None:
            known = (ask(),)
            with self._lock:
                answers[key] = known
        return cast(T, known[0])

    @property
    def spec(self) -> DataPlaneSpec:
        def read() -> DataPlaneSpec:
            found = self.cluster.find(ServiceDataPlane.API, self.name)
            absent = DataPlaneSpec(driver="kubernetes", families=[])
            return ServiceDataPlane.parse(found).spec if found else absent

        return self.cached("spec", read)

    @property
    def settings(self) -> KubernetesSettings:
        return self.spec.kubernetes or KubernetesSettings()
