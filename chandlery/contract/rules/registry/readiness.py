"""When an object is ready, kind by kind."""

from collections.abc import Callable

from chandlery.contract.kinds.tenant import State
from chandlery.contract.meta import Json, value_at
from chandlery.contract.names import GROUP, OWN_GROUP

Standing = tuple[State, str]
_READY: Standing = (State.READY, "")


def standing_of(live: Json) -> Standing:
    group = live["apiVersion"].rpartition("/")[0]
    if check := _CHECKS.get((group, live["kind"])):
        return check(live)
    return _by_condition(live, ours=group in (GROUP, OWN_GROUP))


def _ready_if(holds: object, otherwise: str) -> Standing:
    return _READY if holds else (State.PROGRESSING, otherwise)


def _condition(live: Json, type_: str) -> Json:
    conditions = value_at(live, "status.conditions")
    known = conditions if isinstance(conditions, list) else ()
    return next(
        (each for each in known if isinstance(each, dict) and each.get("type") == type_), {}
    )


def _holds(live: Json, type_: str) -> bool:
    return _condition(live, type_).get("status") == "True"


def _count(live: Json, field: str) -> int:
    return int(value_at(live, f"status.{field}") or 0)


def _replicated(live: Json, serving: str) -> Standing:
    if _count(live, "observedGeneration") < live["metadata"]["generation"]:
        return State.PROGRESSING, "Its controller has not seen this version yet."
    wanted = live["spec"].get("replicas", 1)
    done = min(_count(live, "updatedReplicas"), _count(live, serving))
    return _ready_if(done >= wanted, f"{done} of {wanted} replicas are ready.")


def _deployment(live: Json) -> Standing:
    """The replicas that are available may be the old ones."""
    standing = _replicated(live, "availableReplicas")
    replaced = _count(live, "replicas") <= _count(live, "updatedReplicas")
    return (
        _ready_if(replaced, "Old replicas are still running.") if standing == _READY else standing
    )


def _daemon_set(live: Json) -> Standing:
    ready, wanted = _count(live, "numberReady"), _count(live, "desiredNumberScheduled")
    return _ready_if(ready >= wanted > 0, f"{ready} of {wanted} pods are ready.")


def _job(live: Json) -> Standing:
    if _holds(live, "Failed"):
        return State.FAILED, _condition(live, "Failed").get("message") or "The Job has failed."
    enough = _count(live, "succeeded") >= (value_at(live, "spec.completions") or 1)
    return _ready_if(_holds(live, "Complete") or enough, "It has not finished.")


def _has_address(live: Json) -> bool:
    return bool(value_at(live, "status.loadBalancer.ingress"))


def _in_phase(phase: str) -> Callable[[Json], Standing]:
    return lambda live: _ready_if(
        value_at(live, "status.phase") == phase, f"It is not {phase} yet."
    )


def _operation(live: Json) -> Standing:
    phase, message = value_at(live, "status.phase"), value_at(live, "status.message") or ""
    if phase in ("Failed", "Rejected", "Cancelled"):
        return State.FAILED, message
    return _ready_if(phase == "Succeeded", message or "It has not been picked up yet.")


def _by_condition(live: Json, *, ours: bool) -> Standing:
    """One of ours that has no conditions has only not been looked at yet."""
    if not ours and value_at(live, "status.conditions") is None:
        return _READY
    ready, generation = _condition(live, "Ready"), live["metadata"].get("generation")
    if not ready or ready.get("observedGeneration", generation) != generation:
        return State.PROGRESSING, "Its controller has not reported on this version yet."
    message = str(ready.get("message") or "It is not ready yet.")
    if ours and value_at(live, "status.phase") in ("Rejected", "Failed"):
        return State.FAILED, message
    return _ready_if(ready.get("status") == "True", message)


_CHECKS: dict[tuple[str, str], Callable[[Json], Standing]] = {
    ("", "Namespace"): _in_phase("Active"),
    ("", "PersistentVolumeClaim"): _in_phase("Bound"),
    ("", "Service"): lambda live: _ready_if(
        live["spec"].get("type") != "LoadBalancer" or _has_address(live), "It has no address yet."
    ),
    ("apps", "DaemonSet"): _daemon_set,
    ("apps", "Deployment"): _deployment,
    ("apps", "StatefulSet"): lambda live: _replicated(live, "readyReplicas"),
    ("autoscaling", "HorizontalPodAutoscaler"): lambda live: _ready_if(
        _holds(live, "AbleToScale"), "It cannot scale yet."
    ),
    ("batch", "Job"): _job,
    ("networking.k8s.io", "Ingress"): lambda live: _ready_if(
        _has_address(live) or live["spec"].get("rules"), "It has no address yet."
    ),
    ("networking.k8s.io", "NetworkPolicy"): lambda _: _READY,
    ("policy", "PodDisruptionBudget"): lambda _: _READY,
    (GROUP, "ServiceOperation"): _operation,
}
