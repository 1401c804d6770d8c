"""What the cluster holds of one engine. Each list is read at most once."""

from collections.abc import Mapping
from contextlib import suppress

from chandlery.adapters.kube.builtin import POD
from chandlery.adapters.kube.cluster import Cluster
from chandlery.adapters.kube.errors import NotFound
from chandlery.contract.meta import ApiType, Json, value_at
from chandlery.contract.names import Label, companion_namespace
from chandlery.controller.planes.interface import EngineId


class Live:
    def __init__(self, cluster: Cluster, engine: EngineId) -> None:
        self._cluster, self._uid = cluster, engine.uid
        self.namespace = companion_namespace(engine.namespace)
        self._lists: dict[tuple[ApiType, str], dict[str, Json]] = {}

    def all(self, api: ApiType, labels: Mapping[str, str] | None = None) -> list[Json]:
        """Those with these labels, by name. With none given, those labelled as the engine's."""
        return [each for _, each in sorted(self._list(api, labels).items())]

    def get(self, api: ApiType, name: str) -> Json:
        """Empty if there is none. It need not carry the engine's label."""
        found = self._list(api, None).get(name)
        return found or self._cluster.find(api, name, self.namespace) or {}

    def pods(self, labels: Mapping[str, str]) -> list[Json]:
        return [each for each in self.all(POD, labels) if not leaving(each)]

    def remember(self, api: ApiType, manifest: Json) -> None:
        """Takes in what was just written."""
        self._list(api, None)[manifest["metadata"]["name"]] = manifest

    def _list(self, api: ApiType, labels: Mapping[str, str] | None) -> dict[str, Json]:
        wanted = labels or {Label.SERVICE_UID: self._uid}
        key = api, ",".join(f"{key}={value}" for key, value in wanted.items())
        if key not in self._lists:
            items = []
            with suppress(NotFound):  # The kind is not installed.
                items = self._cluster.items(api, self.namespace, key[1])
            self._lists[key] = {each["metadata"]["name"]: each for each in items}
        return self._lists[key]


def name_of(manifest: Json) -> str:
    return str(manifest["metadata"]["name"])


def leaving(manifest: Json) -> bool:
    return "deletionTimestamp" in manifest["metadata"]


def condition(manifest: Json, type_: str) -> Json:
    """Empty if there is none."""
    conditions = value_at(manifest, "status.conditions") or []
    return next((each for each in conditions if each.get("type") == type_), {})


def holds(manifest: Json, type_: str) -> bool:
    return condition(manifest, type_).get("status") == "True"


def container_of(pod: Json, name: str) -> Json:
    return next((each for each in pod["spec"]["containers"] if each["name"] == name), {})


def trouble_of(pod: Json) -> str:
    """Why it cannot run, if Kubernetes knows."""
    scheduled = condition(pod, "PodScheduled")
    if scheduled.get("status") == "False":
        return f"{name_of(pod)} has no node: {scheduled.get('message', '')}"
    for key in ("initContainerStatuses", "containerStatuses"):
        for each in value_at(pod, f"status.{key}") or []:
            reason = value_at(each, "state.waiting.reason")
            if reason not in (None, "ContainerCreating", "PodInitializing"):
                return f"{name_of(pod)} cannot start: {reason}."
    return ""
