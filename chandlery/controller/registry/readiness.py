"""Decides whether a Tenant's object is ready, with one check for each kind."""

from collections.abc import Callable

from chandlery.contract.kinds.tenant import TenantResourceState
from chandlery.contract.meta import Json, get_path
from chandlery.contract.names import GROUP, INTERNAL_GROUP

ResourceReadiness = tuple[TenantResourceState, str]
_READY: ResourceReadiness = (TenantResourceState.READY, "")
_NOT_OBSERVED = (TenantResourceState.PROGRESSING, "No controller has seen this version yet.")


def evaluate_readiness(live: Json) -> ResourceReadiness:
    group = live["apiVersion"].rpartition("/")[0]
    if check := _CHECKS.get((group, live["kind"])):
        return check(live)
    return _check_ready_condition(live, ours=group in (GROUP, INTERNAL_GROUP))


def _ready_if(ready: object, message: str) -> ResourceReadiness:
    return _READY if ready else (TenantResourceState.PROGRESSING, message)


def _condition(live: Json, type_: str) -> Json:
    conditions = get_path(live, "status.conditions")
    items = conditions if isinstance(conditions, list) else ()
    return next(
        (item for item in items if isinstance(item, dict) and item.get("type") == type_), {}
    )


def _is_true(live: Json, type_: str) -> bool:
    return _condition(live, type_).get("status") == "True"


def _status_count(live: Json, field: str) -> int:
    return int(get_path(live, f"status.{field}") or 0)


def _is_observed(live: Json) -> bool:
    return _status_count(live, "observedGeneration") >= int(live["metadata"]["generation"])


def _check_replicas(live: Json, field: str) -> ResourceReadiness:
    if not _is_observed(live):
        return _NOT_OBSERVED
    wanted = live["spec"].get("replicas", 1)
    done = min(_status_count(live, "updatedReplicas"), _status_count(live, field))
    return _ready_if(done >= wanted, f"{done} of {wanted} replicas are ready.")


def _check_deployment(live: Json) -> ResourceReadiness:
    """Also waits for the old replicas to go, since the available ones may be those."""
    readiness = _check_replicas(live, "availableReplicas")
    replaced = _status_count(live, "replicas") <= _status_count(live, "updatedReplicas")
    return (
        _ready_if(replaced, "Old replicas are still running.") if readiness == _READY else readiness
    )


def _check_daemon_set(live: Json) -> ResourceReadiness:
    if not _is_observed(live):
        return _NOT_OBSERVED
    ready = _status_count(live, "numberReady")
    wanted = _status_count(live, "desiredNumberScheduled")
    # With `OnDelete`, the old pods stay until somebody deletes them.
    if get_path(live, "spec.updateStrategy.type") != "OnDelete":
        ready = min(ready, _status_count(live, "updatedNumberScheduled"))
    return _ready_if(ready >= wanted > 0, f"{ready} of {wanted} pods are ready.")


def _check_job(live: Json) -> ResourceReadiness:
    if _is_true(live, "Failed"):
        message = _condition(live, "Failed").get("message")
        return TenantResourceState.FAILED, message or "The Job has failed."
    enough = _status_count(live, "succeeded") >= (get_path(live, "spec.completions") or 1)
    return _ready_if(_is_true(live, "Complete") or enough, "The Job has not finished.")


def _has_address(live: Json) -> bool:
    return bool(get_path(live, "status.loadBalancer.ingress"))


def _phase_check(phase: str) -> Callable[[Json], ResourceReadiness]:
    return lambda live: _ready_if(
        get_path(live, "status.phase") == phase, f"The {live['kind']} is not {phase} yet."
    )


def _check_operation(live: Json) -> ResourceReadiness:
    phase, message = get_path(live, "status.phase"), get_path(live, "status.message") or ""
    if phase in ("Failed", "Rejected", "Cancelled"):
        return TenantResourceState.FAILED, message
    return _ready_if(phase == "Succeeded", message or "The operation has not been picked up yet.")


def _check_ready_condition(live: Json, *, ours: bool) -> ResourceReadiness:
    """Checks the `Ready` condition. Without conditions, a foreign kind is ready and ours is not."""
    if not ours and get_path(live, "status.conditions") is None:
        return _READY
    ready, generation = _condition(live, "Ready"), live["metadata"].get("generation")
    if not ready or ready.get("observedGeneration", generation) != generation:
        return TenantResourceState.PROGRESSING, "No controller has reported on this version yet."
    message = str(ready.get("message") or "The object is not ready yet.")
    if ours and get_path(live, "status.phase") in ("Rejected", "Failed"):
        return TenantResourceState.FAILED, message
    return _ready_if(ready.get("status") == "True", message)


_CHECKS: dict[tuple[str, str], Callable[[Json], ResourceReadiness]] = {
    ("", "Namespace"): _phase_check("Active"),
    ("", "PersistentVolumeClaim"): _phase_check("Bound"),
    ("", "Service"): lambda live: _ready_if(
        live["spec"].get("type") != "LoadBalancer" or _has_address(live),
        "The Service has no address yet.",
    ),
    ("apps", "DaemonSet"): _check_daemon_set,
    ("apps", "Deployment"): _check_deployment,
    ("apps", "StatefulSet"): lambda live: _check_replicas(live, "readyReplicas"),
    ("autoscaling", "HorizontalPodAutoscaler"): lambda live: _ready_if(
        _is_true(live, "AbleToScale"), "The autoscaler cannot scale yet."
    ),
    ("batch", "Job"): _check_job,
    ("networking.k8s.io", "Ingress"): lambda live: _ready_if(
        _has_address(live) or live["spec"].get("rules"), "The Ingress has no address yet."
    ),
    ("networking.k8s.io", "NetworkPolicy"): lambda _: _READY,
    ("policy", "PodDisruptionBudget"): lambda _: _READY,
    (GROUP, "ServiceOperation"): _check_operation,
}
