"""The list-and-watch loop that feeds both the mirror and the controller's cache."""

import logging
import threading
from collections.abc import Iterable
from typing import Protocol

from chandlery.adapters.kube.cluster import Cluster
from chandlery.adapters.kube.errors import KubeError, ResourceVersionExpiredError
from chandlery.contract.meta import ApiType, Json

# A watch that ends on time proves that the connection was alive, even if nothing changed.
WATCH_TIMEOUT_SECONDS = 20
_RETRY_SECONDS = 1

log = logging.getLogger(__name__)


class WatchSink(Protocol):
    def put(self, manifests: list[Json]) -> None:
        """Records that these objects exist, in these versions or newer ones."""

    def remove(self, manifest: Json) -> None: ...

    def prune(self, uids: set[str], listed_at: int) -> None:
        """Drops the objects that a full list lacked, unless they are newer than `listed_at`."""

    def mark_synced(self) -> None:
        """Records that every event up to now has been delivered."""

    def mark_interrupted(self, cause: str) -> None: ...


def get_resource_version(manifest: Json) -> int:
    return int(manifest["metadata"]["resourceVersion"])


def relist(
    cluster: Cluster, api: ApiType, sink: WatchSink, selector: str = "", namespace: str = ""
) -> int:
    uids: set[str] = set()
    listed_at = 0
    for page in cluster.list_pages(api, namespace, selector):
        sink.put(page["items"])
        uids.update(item["metadata"]["uid"] for item in page["items"])
        listed_at = get_resource_version(page)
    sink.prune(uids, listed_at)
    sink.mark_synced()
    return listed_at


def list_and_watch(
    cluster: Cluster,
    api: ApiType,
    sink: WatchSink,
    stop: threading.Event,
    selector: str = "",
    namespace: str = "",
) -> None:
    version: int | None = None
    while not stop.is_set():
        try:
            if version is None:
                version = relist(cluster, api, sink, selector, namespace)
            events = cluster.watch(api, str(version), WATCH_TIMEOUT_SECONDS, selector, namespace)
            version = _deliver_events(events, sink, stop) or version
        except ResourceVersionExpiredError:
            version = None
        except Exception as error:
            # The next list recovers whatever was missed or half delivered.
            log.warning(
                "Watch of %s: %s", api.plural, error, exc_info=not isinstance(error, KubeError)
            )
            version = None
            sink.mark_interrupted(str(error))
            stop.wait(_RETRY_SECONDS)


def _deliver_events(events: Iterable[Json], sink: WatchSink, stop: threading.Event) -> int | None:
    version = None
    for event in events:
        if stop.is_set():
            return version
        if event["type"] == "DELETED":
            sink.remove(event["object"])
        elif event["type"] != "BOOKMARK":
            sink.put([event["object"]])
        version = get_resource_version(event["object"])
    sink.mark_synced()
    return version
