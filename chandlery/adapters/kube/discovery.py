"""API discovery, for objects whose kind is not known in advance."""

import threading
from contextlib import suppress

from cachetools import TTLCache, cached

from chandlery.adapters.kube.cluster import Cluster
from chandlery.adapters.kube.errors import NotFoundError
from chandlery.contract.meta import ApiType


@cached(TTLCache(512, 60), key=lambda _, *named: named, lock=threading.Lock())
def discover_api_type(cluster: Cluster, api_version: str, kind: str) -> ApiType:
    """Looks a kind up, and caches it for a minute. A `NotFoundError` is not cached."""
    root = "apis" if "/" in api_version else "api"
    with suppress(NotFoundError):
        for resource in cluster.request("GET", f"/{root}/{api_version}")["resources"]:
            if resource["kind"] == kind and "/" not in resource["name"]:
                return ApiType(api_version, kind, resource["name"], resource["namespaced"])
    raise NotFoundError(f"The cluster has no kind {kind} in {api_version}.")


def discover_in_any_version(cluster: Cluster, api_version: str, kind: str) -> ApiType:
    """Looks a kind up in any version of its group, since the given one may no longer be served."""
    group = api_version.rpartition("/")[0]
    with suppress(NotFoundError):
        return discover_api_type(cluster, api_version, kind)
    for version in cluster.request("GET", f"/apis/{group}")["versions"] if group else ():
        with suppress(NotFoundError):
            return discover_api_type(cluster, version["groupVersion"], kind)
    raise NotFoundError(f"The cluster has no kind {kind}.")
