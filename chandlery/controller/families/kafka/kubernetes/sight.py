"""What Strimzi's objects and the pods say of a cluster."""

from collections.abc import Iterator

from chandlery.adapters.kube.builtin import VOLUME_CLAIM
from chandlery.contract.kinds.service_status import CONTROLLER, Address, Member
from chandlery.contract.meta import Json, value_at
from chandlery.contract.rules.plans import line_of
from chandlery.controller.families.kafka.blueprint import BOOTSTRAP
from chandlery.controller.families.kafka.kubernetes import cluster, strimzi, users
from chandlery.controller.families.kafka.kubernetes.strimzi import (
    BROKER,
    KAFKA,
    POOL,
    POOL_LABEL,
    pool_name,
)
from chandlery.controller.planes.kubernetes import evidence
from chandlery.controller.planes.kubernetes.live import Live, holds, name_of, trouble_of
from chandlery.controller.planes.kubernetes.site import Site
from chandlery.controller.planes.kubernetes.workload import Sight

_RUNS = "strimzi.io/kafka-version"


def observe(site: Site, live: Live) -> Sight:
    pods = {role: live.pods({POOL_LABEL: pool_name(site, role)}) for role in (BROKER, CONTROLLER)}
    members = [each for role in pods for each in _members(site, live, role, pods[role])]
    ready = {role: sum(each.ready for each in members if each.role == role) for role in pods}
    quorum = ready[CONTROLLER] * 2 > cluster.counts(site)[CONTROLLER]
    bootstrap = Address(
        host=site.service_host(f"{site.name_prefix}-kafka-bootstrap"), port=strimzi.PORT
    )
    return Sight(
        members=members,
        serving=quorum and ready[BROKER] >= cluster.copies_in_sync(site),
        pending_message=next(filter(None, _differences(site, live, pods, members)), ""),
        logins_applied=users.in_force(site, live),
        endpoints={BOOTSTRAP: bootstrap},
        details={"readyInstances": str(ready[BROKER]), "readyControllers": str(ready[CONTROLLER])},
    )


def _members(site: Site, live: Live, role: str, pods: list[Json]) -> Iterator[Member]:
    """A node stays one while its pod is being replaced."""
    pool, by_name = pool_name(site, role), {name_of(each): each for each in pods}
    for node in sorted(value_at(live.get(POOL, pool), "status.nodeIds") or []):
        name = f"{site.name_prefix}-{pool}-{node}"
        ready = holds(by_name.get(name, {}), "Ready")
        yield Member(name=name, role=role, ready=ready, state="serving" if ready else "starting")


def _differences(
    site: Site, live: Live, pods: dict[str, list[Json]], members: list[Member]
) -> Iterator[str]:
    kafka, every = live.get(KAFKA, site.name_prefix), [*pods[CONTROLLER], *pods[BROKER]]
    yield from map(trouble_of, every)
    yield strimzi.complaint(kafka)
    yield from (f"Waiting for {each.name}." for each in members if not each.ready)
    if value_at(kafka, "status.autoRebalance.state") not in (None, "Idle"):
        yield "Cruise Control is moving partitions."
    for each in value_at(kafka, "status.conditions") or []:
        if (
            each.get("reason") == "ScaleDownPreventionCheck"
            and len(pods[BROKER]) > site.member_count
        ):
            yield "The brokers that are to go still hold partitions."
    pools = (live.get(POOL, pool_name(site, role)) for role in pods)
    if not (strimzi.is_ready(kafka) and all(map(strimzi.is_current, pools))):
        yield "Waiting for Strimzi to apply it."
    yield evidence.of_pods(site, pods[BROKER], site.member_count, strimzi.CONTAINER)
    for pod in every:
        if pod["metadata"].get("annotations", {}).get(_RUNS) != site.release:
            yield f"{name_of(pod)} has yet to restart with {site.release}."
    line = line_of(site.release, rolling=True)
    if not str(value_at(kafka, "status.kafkaMetadataVersion")).startswith(f"{line}-"):
        yield f"Waiting for the cluster's metadata to reach {line}."
    # A broker that was scaled away has left its volume, which nothing resizes.
    used = {f"data-{name_of(each)}" for each in pods[BROKER]}
    claims = [each for each in live.all(VOLUME_CLAIM) if name_of(each) in used]
    yield evidence.of_volumes(site, claims)
