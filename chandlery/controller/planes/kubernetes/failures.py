"""Why a pod fails to run, and whether a new one would run with other values."""

from collections.abc import Callable
from datetime import datetime, timedelta

from chandlery.adapters.kube.builtin import STATEFUL_SET, labels_of
from chandlery.contract.meta import Json, utc_now, value_at
from chandlery.contract.reasons import Reason
from chandlery.controller.planes.failures import (
    MemberFailure,
    failure,
    killed_for_memory,
    recognise,
)
from chandlery.controller.planes.kubernetes.live import Live, condition, name_of

# Between two crashes a container runs, and only its last state tells of them.
_RECENT = timedelta(minutes=10)


def of_pod(pod: Json, log_of: Callable[[str], str]) -> MemberFailure | None:
    """For a pod that is not ready. `log_of` gives the end of one of its containers' logs."""
    member, scheduled = name_of(pod), condition(pod, "PodScheduled")
    if scheduled.get("status") == "False":
        return failure(Reason.UNSCHEDULABLE, member, scheduled.get("message", ""))
    crashes = {
        each["name"]: crash
        for key in ("initContainerStatuses", "containerStatuses")
        for each in value_at(pod, f"status.{key}") or []
        if (crash := _last_crash(each))
    }
    if any(each.get("reason") == "OOMKilled" for each in crashes.values()):
        return killed_for_memory(member, confirmed=True)
    for container, crash in crashes.items():
        # An operator's containers leave no termination message.
        words = (crash.get("message") or log_of(container)).strip()
        last = words.rpartition("\n")[2] or f"{container} exits with code {crash['exitCode']}"
        return recognise(member, words) or failure(Reason.START_FAILED, member, last)
    return None


def _last_crash(container: Json) -> Json:
    ended = value_at(container, "state.terminated") or value_at(container, "lastState.terminated")
    if not (ended and ended.get("exitCode")):
        return {}
    at = ended.get("finishedAt")
    over = value_at(container, "state.running") is not None and (
        at and utc_now() - datetime.fromisoformat(at) > _RECENT
    )
    return {} if over else dict(ended)


def is_behind_its_set(pod: Json, live: Live) -> bool | None:
    """Whether its StatefulSet now has another template. None if it belongs to none."""
    for owner in pod["metadata"].get("ownerReferences", []):
        if owner["kind"] == STATEFUL_SET.kind:
            wanted = value_at(live.get(STATEFUL_SET, owner["name"]), "status.updateRevision")
            return wanted not in (None, labels_of(pod).get("controller-revision-hash"))
    return None
