"""Diagnoses why a pod fails to run, and whether its template has changed since."""

from collections.abc import Callable
from datetime import datetime, timedelta

from chandlery.adapters.kube.builtin import STATEFUL_SET, get_labels
from chandlery.contract.meta import Json, get_path, utc_now
from chandlery.contract.reasons import Reason
from chandlery.controller.planes.failures import (
    MemberFailure,
    build_failure,
    diagnose_log,
    oom_kill_failure,
)
from chandlery.controller.planes.kubernetes.live_objects import (
    LiveObjects,
    get_condition,
    list_container_statuses,
    name_of,
)

# Between two crashes a container runs, and only its last state tells of them.
_RECENT_CRASH_WINDOW = timedelta(minutes=10)


def diagnose_pod(pod: Json, read_log: Callable[[str], str]) -> MemberFailure | None:
    """Diagnoses a pod that is not ready. `read_log` returns the end of a container's log."""
    member, scheduled = name_of(pod), get_condition(pod, "PodScheduled")
    if scheduled.get("status") == "False":
        return build_failure(Reason.UNSCHEDULABLE, member, scheduled.get("message", ""))
    crashes = {
        status["name"]: crash
        for status in list_container_statuses(pod)
        if (crash := _last_crash(status))
    }
    if any(crash.get("reason") == "OOMKilled" for crash in crashes.values()):
        return oom_kill_failure(member, confirmed=True)
    for container, crash in crashes.items():
        # An operator's containers leave no termination message.
        log = (crash.get("message") or read_log(container)).strip()
        last = log.rpartition("\n")[2] or f"{container} exits with code {crash['exitCode']}"
        return diagnose_log(member, log) or build_failure(Reason.START_FAILED, member, last)
    return None


def _last_crash(container: Json) -> Json:
    ended = get_path(container, "state.terminated") or get_path(container, "lastState.terminated")
    if not (ended and ended.get("exitCode")):
        return {}
    at = ended.get("finishedAt")
    over = get_path(container, "state.running") is not None and (
        at and utc_now() - datetime.fromisoformat(at) > _RECENT_CRASH_WINDOW
    )
    return {} if over else dict(ended)


def has_outdated_revision(pod: Json, live: LiveObjects) -> bool | None:
    """Returns whether the pod's StatefulSet has a newer template, or None if it has none."""
    for owner in pod["metadata"].get("ownerReferences", []):
        if owner["kind"] == STATEFUL_SET.kind:
            wanted = get_path(live.get(STATEFUL_SET, owner["name"]), "status.updateRevision")
            return wanted not in (None, get_labels(pod).get("controller-revision-hash"))
    return None
