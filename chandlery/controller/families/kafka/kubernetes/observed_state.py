"""What Strimzi's objects and the pods say of a cluster."""

from collections.abc import Iterator

from chandlery.adapters.kube.builtin import VOLUME_CLAIM
from chandlery.contract.kinds.service_status import CONTROLLER_ROLE, Address, Member
from chandlery.contract.meta import Json, get_path
from chandlery.contract.rules.plans import version_series
from chandlery.controller.families.kafka.blueprint import BOOTSTRAP
from chandlery.controller.families.kafka.kubernetes import cluster, strimzi, users
from chandlery.controller.families.kafka.kubernetes.strimzi import (
    BROKER,
    KAFKA,
    NODE_POOL,
    POOL_LABEL,
    pool_name,
)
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


def observe(site: InstanceSpec, live: LiveObjects) -> ObservedState:
    pods = {
        role: live.pods({POOL_LABEL: pool_name(site, role)}) for role in (BROKER, CONTROLLER_ROLE)
    }
    members = [each for role in pods for each in _list_members(site, live, role, pods[role])]
    ready = {role: sum(each.ready for each in members if each.role == role) for role in pods}
    quorum = ready[CONTROLLER_ROLE] * 2 > cluster.node_counts(site)[CONTROLLER_ROLE]
    bootstrap = Address(
        host=site.service_host(f"{site.name_prefix}-kafka-bootstrap"), port=strimzi.PORT
    )
    return ObservedState(
        members=members,
        serving=quorum and ready[BROKER] >= cluster.min_insync_replicas(site),
        pending_message=next(filter(None, _describe_pending(site, live, pods, members)), ""),
        logins_applied=users.are_ready(site, live),
        endpoints={BOOTSTRAP: bootstrap},
        details={
            "readyInstances": str(ready[BROKER]),
            "readyControllers": str(ready[CONTROLLER_ROLE]),
        },
    )


def _list_members(
    site: InstanceSpec, live: LiveObjects, role: str, pods: list[Json]
) -> Iterator[Member]:
    """A node stays one while its pod is being replaced."""
    pool, by_name = pool_name(site, role), {name_of(each): each for each in pods}
    for node in sorted(get_path(live.get(NODE_POOL, pool), "status.nodeIds") or []):
        name = f"{site.name_prefix}-{pool}-{node}"
        ready = is_condition_true(by_name.get(name, {}), "Ready")
        yield Member(name=name, role=role, ready=ready, state="serving" if ready else "starting")


def _describe_pending(
    site: InstanceSpec, live: LiveObjects, pods: dict[str, list[Json]], members: list[Member]
) -> Iterator[str]:
    kafka, every = live.get(KAFKA, site.name_prefix), [*pods[CONTROLLER_ROLE], *pods[BROKER]]
    yield from map(describe_pod_problem, every)
    yield strimzi.error_message(kafka)
    yield from (f"Waiting for {each.name}." for each in members if not each.ready)
    if get_path(kafka, "status.autoRebalance.state") not in (None, "Idle"):
        yield "Cruise Control is moving partitions."
    for each in get_path(kafka, "status.conditions") or []:
        if (
            each.get("reason") == "ScaleDownPreventionCheck"
            and len(pods[BROKER]) > site.member_count
        ):
            yield "The brokers that are to go still hold partitions."
    pools = (live.get(NODE_POOL, pool_name(site, role)) for role in pods)
    if not (strimzi.is_ready(kafka) and all(map(strimzi.is_status_current, pools))):
        yield "Waiting for Strimzi to apply it."
    yield readiness.check_pods(site, pods[BROKER], site.member_count, strimzi.CONTAINER)
    for pod in every:
        if pod["metadata"].get("annotations", {}).get(_VERSION_ANNOTATION) != site.release:
            yield f"{name_of(pod)} has yet to restart with {site.release}."
    line = version_series(site.release, rolling=True)
    if not str(get_path(kafka, "status.kafkaMetadataVersion")).startswith(f"{line}-"):
        yield f"Waiting for the cluster's metadata to reach {line}."
    # A broker that was scaled away has left its volume, which nothing resizes.
    used = {f"data-{name_of(each)}" for each in pods[BROKER]}
    claims = [each for each in live.all(VOLUME_CLAIM) if name_of(each) in used]
    yield readiness.check_volumes(site, claims)
