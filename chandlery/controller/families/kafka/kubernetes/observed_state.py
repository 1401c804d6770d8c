"""What Strimzi's objects and the pods say of a cluster."""

from collections.abc import Iterator

from chandlery.adapters.kube.builtin import VOLUME_CLAIM
from chandlery.contract.kinds.service_status import CONTROLLER_ROLE, Member
from chandlery.contract.meta import Json, get_path
from chandlery.contract.rules.plans import version_series
from chandlery.controller.families.kafka.blueprint import BOOTSTRAP
from chandlery.controller.families.kafka.kubernetes import cluster, strimzi, users
from chandlery.controller.families.kafka.kubernetes.strimzi import BROKER, NODE_POOL, pool_name
from chandlery.controller.planes.kubernetes import readiness
from chandlery.controller.planes.kubernetes.instance_spec import InstanceSpec
from chandlery.controller.planes.kubernetes.live_objects import (
    LiveObjects,
    describe_pod_problem,
    is_condition_true,
    name_of,
)
from chandlery.controller.planes.kubernetes.workload import ObservedState

_VERSION_ANNOTATION = "strimzi.io/kafka-version"


def observe(instance: InstanceSpec, live: LiveObjects) -> ObservedState:
    roles = (BROKER, CONTROLLER_ROLE)
    pods = {role: live.pods({strimzi.POOL_LABEL: pool_name(instance, role)}) for role in roles}
    members = [
        member for role in pods for member in _list_members(instance, live, role, pods[role])
    ]
    ready = {role: sum(member.ready for member in members if member.role == role) for role in pods}
    quorum = ready[CONTROLLER_ROLE] * 2 > cluster.node_counts(instance)[CONTROLLER_ROLE]
    bootstrap = instance.service_address(f"{instance.name_prefix}-kafka-bootstrap", strimzi.PORT)
    return ObservedState(
        members=members,
        serving=quorum and ready[BROKER] >= cluster.min_insync_replicas(instance),
        pending_message=next(filter(None, _describe_pending(instance, live, pods, members)), ""),
        logins_applied=users.are_ready(instance, live),
        endpoints={BOOTSTRAP: bootstrap},
        details={
            "readyInstances": str(ready[BROKER]),
            "readyControllers": str(ready[CONTROLLER_ROLE]),
        },
    )


def _list_members(
    instance: InstanceSpec, live: LiveObjects, role: str, pods: list[Json]
) -> Iterator[Member]:
    """Lists a pool's nodes, including any whose pod is being replaced."""
    pool, by_name = pool_name(instance, role), {name_of(pod): pod for pod in pods}
    for node in sorted(get_path(live.get(NODE_POOL, pool), "status.nodeIds") or []):
        name = f"{instance.name_prefix}-{pool}-{node}"
        ready = is_condition_true(by_name.get(name, {}), "Ready")
        yield Member(name=name, role=role, ready=ready, state="serving" if ready else "starting")


def _describe_pending(
    instance: InstanceSpec, live: LiveObjects, pods: dict[str, list[Json]], members: list[Member]
) -> Iterator[str]:
    kafka = live.get(strimzi.KAFKA, instance.name_prefix)
    all_pods = [*pods[CONTROLLER_ROLE], *pods[BROKER]]
    yield from map(describe_pod_problem, all_pods)
    yield strimzi.error_message(kafka)
    yield from (f"Waiting for {member.name}." for member in members if not member.ready)
    if get_path(kafka, "status.autoRebalance.state") not in (None, "Idle"):
        yield "Cruise Control is moving partitions."
    shrinking = len(pods[BROKER]) > instance.member_count
    for condition in get_path(kafka, "status.conditions") or []:
        if shrinking and condition.get("reason") == "ScaleDownPreventionCheck":
            yield "The brokers that are to go still hold partitions."
    pools = (live.get(NODE_POOL, pool_name(instance, role)) for role in pods)
    if not (strimzi.is_ready(kafka) and all(map(strimzi.is_status_current, pools))):
        yield "Waiting for Strimzi to apply the configuration."
    yield readiness.check_pods(instance, pods[BROKER], instance.member_count, strimzi.CONTAINER)
    for pod in all_pods:
        if pod["metadata"].get("annotations", {}).get(_VERSION_ANNOTATION) != instance.release:
            yield f"{name_of(pod)} has yet to restart with {instance.release}."
    series = version_series(instance.release, rolling=True)
    if not str(get_path(kafka, "status.kafkaMetadataVersion")).startswith(f"{series}-"):
        yield f"Waiting for the cluster's metadata to reach {series}."
    # A broker that was scaled away has left its volume, which nothing resizes.
    used = {f"data-{name_of(pod)}" for pod in pods[BROKER]}
    claims = [claim for claim in live.all(VOLUME_CLAIM) if name_of(claim) in used]
    yield readiness.check_volumes(instance, claims)
