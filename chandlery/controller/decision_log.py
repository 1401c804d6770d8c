"""Logs one structured line for each decision of the controller.

A decision is a change of status, a write to the cluster, an event, or a retry after an error.
They are noticed where they pass (the store, the cluster client, the worker), so reconcilers need
no log calls, and a reconcile that changes nothing logs nothing.

No line has an object's content or a status message, since either can quote a secret.
"""

import logging
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path

from cachetools import LRUCache

from chandlery.adapters.kube.builtin import EVENT
from chandlery.adapters.kube.cluster import Cluster
from chandlery.adapters.kube.errors import ConflictError, NotFoundError
from chandlery.contract.errors import ChandleryError
from chandlery.contract.meta import ApiType, Json, Resource, get_path
from chandlery.contract.redaction import redact

# Beside conditions and steps. The rest of a status is counts, times and observations.
_STATUS_PATHS = (
    "phase",
    "reason",
    "dataPlane",
    "acceptedRevision",
    "appliedRevision",
    "topology.primary",
    "lastDrill.startedAt",
    "backup.phase",
    "recovery.removedAt",
    "brokered.call.action",
    "engineRemoved",
)
_MAX_REMEMBERED_APPLIES = 20_000

log = logging.getLogger(__name__)
current_reconciler: ContextVar[str | None] = ContextVar("current_reconciler", default=None)


@dataclass(frozen=True)
class Decision:
    kind: str
    namespace: str
    name: str
    action: str
    reason: str | None = None
    detail: str = ""
    level: int = logging.INFO
    traceback: BaseException | None = None
    reconciler: str | None = field(default_factory=current_reconciler.get)

    def log(self, requeue_seconds: float | None = None) -> None:
        """Logs the decision. The message repeats the fields, for the local stack's plain log."""
        details = {
            "reconciler": self.reconciler,
            "reason": self.reason,
            "requeue_seconds": requeue_seconds and round(requeue_seconds, 1),
        }
        fields = {"kind": self.kind, "namespace": self.namespace, "name": self.name}
        log.log(
            self.level,
            "%s %s: %s [%s]",
            self.kind,
            f"{self.namespace}/{self.name}".strip("/"),
            f"{self.action}: {self.detail}" if self.detail else self.action,
            " ".join(f"{key}={value}" for key, value in details.items() if value is not None),
            exc_info=self.traceback,
            extra={"fields": fields | {"decision": self.action} | details},
        )


_collected: ContextVar[list[Decision] | None] = ContextVar("collected", default=None)


@contextmanager
def collect() -> Iterator[list[Decision]]:
    """Holds this thread's decisions, so that they can be logged once the requeue time is known."""
    decisions: list[Decision] = []
    token = _collected.set(decisions)
    try:
        yield decisions
    finally:
        _collected.reset(token)


def _record(decision: Decision) -> None:
    if (decisions := _collected.get()) is None:
        decision.log()
    else:
        decisions.append(decision)


def record_retry(api: ApiType, namespace: str, name: str, error: Exception) -> None:
    expected = isinstance(error, ChandleryError)
    cache_was_behind = isinstance(error, ConflictError | NotFoundError)
    _record(
        Decision(
            api.kind,
            namespace,
            name,
            "Retry",
            error.reason if isinstance(error, ChandleryError) else type(error).__name__,
            "" if cache_was_behind else redact(" ".join(str(error).split())),
            logging.INFO if cache_was_behind else logging.WARNING,
            None if expected else error,
        )
    )


def record_status(resource: Resource, before: Json, after: Json) -> None:
    old, new = _summarize_status(before), _summarize_status(after)
    changed = [key for key in new | old if old.get(key) != new.get(key)]
    if not changed:
        return
    reasons = {condition["type"]: condition["reason"] for condition in after.get("conditions", ())}
    conditions = [key for key in changed if key in reasons]
    cause = conditions[-1] if conditions and "Ready" not in conditions else "Ready"
    reason = after.get("reason") or reasons.get(cause)
    detail = ", ".join(f"{key}={new.get(key, 'none')}" for key in changed if key != "reason")
    kind = resource.API.kind
    _record(Decision(kind, resource.namespace, resource.name, "SetStatus", reason, detail))


def _summarize_status(status: Json) -> dict[str, str]:
    summary = {path: str(value) for path in _STATUS_PATHS if (value := get_path(status, path))}
    if steps := status.get("checkpoints"):
        summary["step"] = steps[-1]["name"]
    for condition in status.get("conditions", ()):
        summary[condition["type"]] = f"{condition['status']} ({condition['reason']})"
    return summary


class LoggingCluster(Cluster):
    """The controller's client, which records each write that the API server accepts."""

    def __init__(self, kubeconfig: Path | None) -> None:
        super().__init__(kubeconfig)
        self._applies: LRUCache[str, int] = LRUCache(_MAX_REMEMBERED_APPLIES)
        self._applies_lock = threading.Lock()

    def request(
        self,
        method: str,
        path: str,
        body: Json | list[Json] | bytes | None = None,
        query: Mapping[str, str] | None = None,
        content_type: str = "application/json",
    ) -> Json:
        response = super().request(method, path, body, query, content_type)
        # Only writes name a field manager. The store records what changes in a status.
        is_write = query and "fieldManager" in query and not query["dryRun"]
        if not is_write or (method == "PUT" and path.endswith("/status")):
            return response
        if response["kind"] == EVENT.kind:
            _record_write(response["involvedObject"], "EmitEvent", response["reason"])
        elif method != "PATCH":
            _record_write(response, "Create" if method == "POST" else "Replace")
        elif not isinstance(body, bytes):
            _record_write(response, "Patch", detail=", ".join(_list_patched_fields(body or {})))
        elif self._has_applied_changes(body, response):
            _record_write(response, "Apply")
        return response

    def delete(
        self,
        api: ApiType,
        name: str,
        namespace: str = "",
        uid: str = "",
        version: str = "",
        *,
        dry_run: bool = False,
    ) -> Json:
        response = super().delete(api, name, namespace, uid, version, dry_run=dry_run)
        if not dry_run:
            _record(Decision(api.kind, namespace, name, "Delete"))
        return response

    def _has_applied_changes(self, body: bytes, stored: Json) -> bool:
        """Returns whether an apply changed anything, which most do not.

        An object is applied again whenever its operator writes to it. The API server updates the
        time of our entry in `managedFields` only if the apply changes something. That time has
        whole seconds, so the generation tells two changes in one second apart.
        """
        metadata = stored["metadata"]
        times = [
            entry.get("time")
            for entry in metadata.get("managedFields", ())
            if (entry["manager"], entry["operation"]) == (self._field_manager, "Apply")
        ]
        uid, signature = metadata["uid"], hash((body, metadata.get("generation"), *times))
        with self._applies_lock:
            before, self._applies[uid] = self._applies.get(uid), signature
        return before != signature


def _record_write(target: Json, action: str, reason: str | None = None, detail: str = "") -> None:
    """Records a write to `target`, which is an object or a reference to one."""
    metadata = target.get("metadata", target)
    namespace = metadata.get("namespace", "")
    _record(Decision(target["kind"], namespace, metadata.get("name", ""), action, reason, detail))


def _list_patched_fields(patch: Json | list[Json]) -> list[str]:
    if isinstance(patch, list):
        return [step["path"] for step in patch if step["op"] != "test"]
    metadata = (f"metadata.{key}" for key in patch.get("metadata", ()) if key != "resourceVersion")
    return [*metadata, *(key for key in patch if key != "metadata")]
