"""Reads one engine's objects from the cluster, fetching each list at most once."""

from collections.abc import Mapping
from contextlib import suppress

from chandlery.adapters.kube.builtin import POD
from chandlery.adapters.kube.cluster import Cluster
from chandlery.adapters.kube.errors import NotFoundError
from chandlery.contract.meta import ApiType, Json, get_path
from chandlery.contract.names import Label, engines_namespace
from chandlery.controller.planes.interface import EngineId


class LiveObjects:
    def __init__(self, cluster: Cluster, engine: EngineId) -> None:
        self._cluster, self._uid = cluster, engine.uid
        self.namespace = engines_namespace(engine.namespace)
        self._lists: dict[tuple[ApiType, str], dict[str, Json]] = {}

    def all(self, api: ApiType, labels: Mapping[str, str] | None = None) -> list[Json]:
        """Lists objects with these labels (by default the engine's), sorted by name."""
        return [item for _, item in sorted(self._list(api, labels).items())]

    def get(self, api: ApiType, name: str) -> Json:
        """Returns the named object, even without the engine's label, or {} if there is none."""
        cached = self._list(api, None).get(name)
        return cached or self._cluster.find(api, name, self.namespace) or {}

    def pods(self, labels: Mapping[str, str]) -> list[Json]:
        return [pod for pod in self.all(POD, labels) if not is_terminating(pod)]

    def remember(self, api: ApiType, manifest: Json) -> None:
        """Caches an object that was just written."""
        self._list(api, None)[manifest["metadata"]["name"]] = manifest

    def _list(self, api: ApiType, labels: Mapping[str, str] | None) -> dict[str, Json]:
        wanted = labels or {Label.SERVICE_UID: self._uid}
        key = api, ",".join(f"{key}={value}" for key, value in wanted.items())
        if key not in self._lists:
            items = []
            with suppress(NotFoundError):  # The kind is not installed.
                items = self._cluster.items(api, self.namespace, key[1])
            self._lists[key] = {item["metadata"]["name"]: item for item in items}
        return self._lists[key]


def name_of(manifest: Json) -> str:
    return str(manifest["metadata"]["name"])


def is_terminating(manifest: Json) -> bool:
    return "deletionTimestamp" in manifest["metadata"]


def get_condition(manifest: Json, type_: str) -> Json:
    """Returns the condition of that type, or {} if there is none."""
    conditions = get_path(manifest, "status.conditions") or []
    return next((condition for condition in conditions if condition.get("type") == type_), {})


def is_condition_true(manifest: Json, type_: str) -> bool:
    return get_condition(manifest, type_).get("status") == "True"


def get_container(pod: Json, name: str) -> Json:
    return next((item for item in pod["spec"]["containers"] if item["name"] == name), {})


def list_container_statuses(pod: Json) -> list[Json]:
    keys = ("initContainerStatuses", "containerStatuses")
    return [status for key in keys for status in get_path(pod, f"status.{key}") or []]


def describe_pod_problem(pod: Json) -> str:
    """Says why the pod cannot run, if Kubernetes knows."""
    scheduled = get_condition(pod, "PodScheduled")
    if scheduled.get("status") == "False":
        return f"{name_of(pod)} has no node: {scheduled.get('message', '')}"
    for status in list_container_statuses(pod):
        reason = get_path(status, "state.waiting.reason")
        if reason not in (None, "ContainerCreating", "PodInitializing"):
            return f"{name_of(pod)} cannot start: {reason}."
    return ""
