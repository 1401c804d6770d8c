"""The `Custom` operations."""

from chandlery.adapters.kube.builtin import POD
from chandlery.contract.errors import refusal
from chandlery.contract.meta import Json, value_at
from chandlery.contract.names import digest
from chandlery.contract.quantities import show_count
from chandlery.contract.reasons import Reason
from chandlery.contract.rules.preconditions import MEMBER, ROLE
from chandlery.controller.families.kafka.kubernetes import cluster, strimzi, topics, users
from chandlery.controller.families.kafka.kubernetes.strimzi import REBALANCE, USER
from chandlery.controller.families.kafka.kubernetes.topics import TOPICS
from chandlery.controller.families.kafka.kubernetes.users import QUOTAS
from chandlery.controller.families.kafka.operations import Kind
from chandlery.controller.planes.interface import DriverError, Progress, Request
from chandlery.controller.planes.kubernetes.live import Live, condition, holds, name_of, trouble_of
from chandlery.controller.planes.kubernetes.site import Site

_REBOOTED = "rebooted"
"""Among the wishes: the UID of the pod that was last to be replaced."""
_ROLL = "strimzi.io/manual-rolling-update"
# Strimzi tries again by itself, while Cruise Control starts or the brokers restart.
_PASSING = ("CruiseControlRetriableConnectionException", "Kafka cluster is not Ready")


def manifests(site: Site) -> list[Json]:
    """What exists only while its operation runs."""
    if not (site.request and site.request.kind == Kind.REBALANCE):
        return []
    approved = {"strimzi.io/rebalance-auto-approval": "true"}
    name = _rebalance_name(site, site.request)
    return [strimzi.of_the_cluster(site, REBALANCE, name, {"mode": "full"}, approved)]


class KafkaErrands:
    def desired_state_for(self, site: Site, live: Live, request: Request) -> Json:
        asked = dict(request.parameters)
        if request.kind in topics.KINDS:
            return site.desired_state | {TOPICS: topics.wished(site, live, request)}
        if request.kind == Kind.SET_QUOTAS:
            role = asked.pop(ROLE)
            limits = {key: int(each) for key, each in asked.items()}
            return site.desired_state | {
                QUOTAS: site.desired_state.get(QUOTAS, {}) | {role: limits}
            }
        if request.kind == Kind.REBOOT_NODE:
            if not (pod := live.get(POD, asked[MEMBER])):
                raise refusal(Reason.PREFLIGHT_FAILED, f"{asked[MEMBER]} is not running.")
            return site.desired_state | {_REBOOTED: pod["metadata"]["uid"]}
        if not cluster.rebalances(site):
            raise refusal(Reason.PREFLIGHT_FAILED, "Rebalancing needs two brokers or more.")
        return site.desired_state

    def progress(self, site: Site, live: Live, request: Request) -> Progress:
        if request.kind in topics.KINDS:
            return topics.progress(site, live, request)
        if request.kind == Kind.SET_QUOTAS:
            return _of_quotas(site, live, request.parameters[ROLE])
        if request.kind == Kind.REBOOT_NODE:
            return _of_reboot(site, live, request.parameters[MEMBER])
        return _of_rebalance(live.get(REBALANCE, _rebalance_name(site, request)))

    def desired_state_after_rollback(self, site: Site, request: Request, before: Json) -> Json:
        if request.kind in topics.KINDS:
            return site.desired_state | {TOPICS: topics.taken_back(site, request, before)}
        return before if request.kind == Kind.SET_QUOTAS else site.desired_state

    def pod_annotations(self, site: Site, live: Live) -> dict[str, dict[str, str | None]]:
        """Strimzi replaces an annotated pod once no partition, and no quorum, would suffer."""
        wanted = "true" if site.request and site.request.kind == Kind.REBOOT_NODE else None
        return {
            name_of(pod): {_ROLL: wanted}
            for pod in live.all(POD)
            if pod["metadata"]["uid"] == site.desired_state.get(_REBOOTED)
            and pod["metadata"].get("annotations", {}).get(_ROLL) != wanted
        }


def _rebalance_name(site: Site, request: Request) -> str:
    return f"{site.name}-rebalance-{digest(request.id)}"


def _of_quotas(site: Site, live: Live, role: str) -> Progress:
    login = next((each for each in site.logins if each.role == role), None)
    if login is None:
        raise DriverError("Its login was removed meanwhile.")
    found = live.get(USER, name := users.name_for(site, login.username))
    if strimzi.is_ready(found):
        return Progress(True, f"{name} has these quotas, and no others.")
    return Progress(False, strimzi.complaint(found) or "Waiting for Strimzi to set the quotas.")


def _of_reboot(site: Site, live: Live, member: str) -> Progress:
    pod = live.get(POD, member)
    if value_at(pod, "metadata.uid") == site.desired_state[_REBOOTED]:
        return Progress(False, f"Waiting until the others can do without {member}.")
    if holds(pod, "Ready"):
        return Progress(True, f"{member} has restarted.")
    return Progress(False, trouble_of(pod) or f"{member} is starting.")


def _of_rebalance(found: Json) -> Progress:
    if strimzi.is_ready(found):
        moved = int(value_at(found, "status.optimizationResult.numReplicaMovements") or 0)
        return Progress(True, f"Cruise Control has moved {show_count(moved, 'replica')}.")
    if holds(found, "Stopped"):
        raise DriverError("It was stopped in the cluster.")
    complaint = strimzi.complaint(found)
    if complaint and not any(each in str(condition(found, "NotReady")) for each in _PASSING):
        raise DriverError(complaint)
    moving = holds(found, "Rebalancing")
    return Progress(False, "Moving partitions." if moving else "Cruise Control is making a plan.")
