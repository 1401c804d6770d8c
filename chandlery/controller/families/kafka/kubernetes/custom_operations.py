"""The `Custom` operations."""

from chandlery.adapters.kube.builtin import POD
from chandlery.contract.errors import refusal
from chandlery.contract.meta import Json, get_path
from chandlery.contract.names import digest
from chandlery.contract.quantities import format_count
from chandlery.contract.reasons import Reason
from chandlery.contract.rules.preconditions import MEMBER_PARAMETER, ROLE_PARAMETER
from chandlery.controller.families.kafka.kubernetes import cluster, strimzi, topics, users
from chandlery.controller.families.kafka.kubernetes.strimzi import REBALANCE, USER
from chandlery.controller.families.kafka.kubernetes.topics import TOPICS_KEY
from chandlery.controller.families.kafka.kubernetes.users import QUOTAS_KEY
from chandlery.controller.families.kafka.operations import KafkaOperationKind
from chandlery.controller.planes.interface import (
    CustomOperationProgress,
    CustomOperationRequest,
    DriverError,
)
from chandlery.controller.planes.kubernetes.instance_spec import InstanceSpec
from chandlery.controller.planes.kubernetes.live_objects import (
    LiveObjects,
    describe_pod_problem,
    get_condition,
    is_condition_true,
    name_of,
)

_REBOOTED_POD_KEY = "rebooted"
"""Among the wishes: the UID of the pod that was last to be replaced."""
_ROLLING_UPDATE_ANNOTATION = "strimzi.io/manual-rolling-update"
# Strimzi tries again by itself, while Cruise Control starts or the brokers restart.
_TRANSIENT_ERRORS = ("CruiseControlRetriableConnectionException", "Kafka cluster is not Ready")


def build_manifests(site: InstanceSpec) -> list[Json]:
    """What exists only while its operation runs."""
    if not (site.request and site.request.kind == KafkaOperationKind.REBALANCE):
        return []
    approved = {"strimzi.io/rebalance-auto-approval": "true"}
    name = _rebalance_name(site, site.request)
    return [strimzi.build_manifest(site, REBALANCE, name, {"mode": "full"}, approved)]


class KafkaCustomOperations:
    def desired_state_for(
        self, site: InstanceSpec, live: LiveObjects, request: CustomOperationRequest
    ) -> Json:
        asked = dict(request.parameters)
        if request.kind in topics.OPERATION_KINDS:
            return site.desired_state | {TOPICS_KEY: topics.apply_request(site, live, request)}
        if request.kind == KafkaOperationKind.SET_QUOTAS:
            role = asked.pop(ROLE_PARAMETER)
            limits = {key: int(each) for key, each in asked.items()}
            return site.desired_state | {
                QUOTAS_KEY: site.desired_state.get(QUOTAS_KEY, {}) | {role: limits}
            }
        if request.kind == KafkaOperationKind.REBOOT_NODE:
            if not (pod := live.get(POD, asked[MEMBER_PARAMETER])):
                raise refusal(Reason.PREFLIGHT_FAILED, f"{asked[MEMBER_PARAMETER]} is not running.")
            return site.desired_state | {_REBOOTED_POD_KEY: pod["metadata"]["uid"]}
        if not cluster.has_cruise_control(site):
            raise refusal(Reason.PREFLIGHT_FAILED, "Rebalancing needs two brokers or more.")
        return site.desired_state

    def progress(
        self, site: InstanceSpec, live: LiveObjects, request: CustomOperationRequest
    ) -> CustomOperationProgress:
        if request.kind in topics.OPERATION_KINDS:
            return topics.get_progress(site, live, request)
        if request.kind == KafkaOperationKind.SET_QUOTAS:
            return _quotas_progress(site, live, request.parameters[ROLE_PARAMETER])
        if request.kind == KafkaOperationKind.REBOOT_NODE:
            return _reboot_progress(site, live, request.parameters[MEMBER_PARAMETER])
        return _rebalance_progress(live.get(REBALANCE, _rebalance_name(site, request)))

    def desired_state_after_rollback(
        self, site: InstanceSpec, request: CustomOperationRequest, before: Json
    ) -> Json:
        if request.kind in topics.OPERATION_KINDS:
            return site.desired_state | {TOPICS_KEY: topics.revert_request(site, request, before)}
        return before if request.kind == KafkaOperationKind.SET_QUOTAS else site.desired_state

    def pod_annotations(
        self, site: InstanceSpec, live: LiveObjects
    ) -> dict[str, dict[str, str | None]]:
        """Strimzi replaces an annotated pod once no partition, and no quorum, would suffer."""
        wanted = (
            "true" if site.request and site.request.kind == KafkaOperationKind.REBOOT_NODE else None
        )
        return {
            name_of(pod): {_ROLLING_UPDATE_ANNOTATION: wanted}
            for pod in live.all(POD)
            if pod["metadata"]["uid"] == site.desired_state.get(_REBOOTED_POD_KEY)
            and pod["metadata"].get("annotations", {}).get(_ROLLING_UPDATE_ANNOTATION) != wanted
        }


def _rebalance_name(site: InstanceSpec, request: CustomOperationRequest) -> str:
    return f"{site.name}-rebalance-{digest(request.id)}"


def _quotas_progress(site: InstanceSpec, live: LiveObjects, role: str) -> CustomOperationProgress:
    login = next((each for each in site.logins if each.role == role), None)
    if login is None:
        raise DriverError("Its login was removed meanwhile.")
    found = live.get(USER, name := users.object_name(site, login.username))
    if strimzi.is_ready(found):
        return CustomOperationProgress(True, f"{name} has these quotas, and no others.")
    return CustomOperationProgress(
        False, strimzi.error_message(found) or "Waiting for Strimzi to set the quotas."
    )


def _reboot_progress(site: InstanceSpec, live: LiveObjects, member: str) -> CustomOperationProgress:
    pod = live.get(POD, member)
    if get_path(pod, "metadata.uid") == site.desired_state[_REBOOTED_POD_KEY]:
        return CustomOperationProgress(False, f"Waiting until the others can do without {member}.")
    if is_condition_true(pod, "Ready"):
        return CustomOperationProgress(True, f"{member} has restarted.")
    return CustomOperationProgress(False, describe_pod_problem(pod) or f"{member} is starting.")


def _rebalance_progress(found: Json) -> CustomOperationProgress:
    if strimzi.is_ready(found):
        moved = int(get_path(found, "status.optimizationResult.numReplicaMovements") or 0)
        return CustomOperationProgress(
            True, f"Cruise Control has moved {format_count(moved, 'replica')}."
        )
    if is_condition_true(found, "Stopped"):
        raise DriverError("It was stopped in the cluster.")
    complaint = strimzi.error_message(found)
    if complaint and not any(
        each in str(get_condition(found, "NotReady")) for each in _TRANSIENT_ERRORS
    ):
        raise DriverError(complaint)
    moving = is_condition_true(found, "Rebalancing")
    return CustomOperationProgress(
        False, "Moving partitions." if moving else "Cruise Control is making a plan."
    )
