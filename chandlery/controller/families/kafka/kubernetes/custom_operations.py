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
"""The desired state's key for the UID of the pod that was last rebooted."""
_ROLLING_UPDATE_ANNOTATION = "strimzi.io/manual-rolling-update"
# Strimzi tries again by itself, while Cruise Control starts or the brokers restart.
_TRANSIENT_ERRORS = ("CruiseControlRetriableConnectionException", "Kafka cluster is not Ready")


def build_manifests(instance: InstanceSpec) -> list[Json]:
    """Returns the KafkaRebalance, which exists only while its operation runs."""
    if not (instance.request and instance.request.kind == KafkaOperationKind.REBALANCE):
        return []
    approved = {"strimzi.io/rebalance-auto-approval": "true"}
    name = _rebalance_name(instance, instance.request)
    return [strimzi.build_manifest(instance, REBALANCE, name, {"mode": "full"}, approved)]


class KafkaCustomOperations:
    def desired_state_for(
        self, instance: InstanceSpec, live: LiveObjects, request: CustomOperationRequest
    ) -> Json:
        parameters, state = dict(request.parameters), instance.desired_state
        if request.kind in topics.OPERATION_KINDS:
            return state | {TOPICS_KEY: topics.apply_request(instance, live, request)}
        if request.kind == KafkaOperationKind.SET_QUOTAS:
            role = parameters.pop(ROLE_PARAMETER)
            limits = {key: int(value) for key, value in parameters.items()}
            return state | {QUOTAS_KEY: state.get(QUOTAS_KEY, {}) | {role: limits}}
        if request.kind == KafkaOperationKind.REBOOT_NODE:
            member = parameters[MEMBER_PARAMETER]
            if not (pod := live.get(POD, member)):
                raise refusal(Reason.PREFLIGHT_FAILED, f"{member} is not running.")
            return state | {_REBOOTED_POD_KEY: pod["metadata"]["uid"]}
        if not cluster.has_cruise_control(instance):
            raise refusal(Reason.PREFLIGHT_FAILED, "Rebalancing needs two brokers or more.")
        return state

    def progress(
        self, instance: InstanceSpec, live: LiveObjects, request: CustomOperationRequest
    ) -> CustomOperationProgress:
        if request.kind in topics.OPERATION_KINDS:
            return topics.get_progress(instance, live, request)
        if request.kind == KafkaOperationKind.SET_QUOTAS:
            return _quotas_progress(instance, live, request.parameters[ROLE_PARAMETER])
        if request.kind == KafkaOperationKind.REBOOT_NODE:
            return _reboot_progress(instance, live, request.parameters[MEMBER_PARAMETER])
        return _rebalance_progress(live.get(REBALANCE, _rebalance_name(instance, request)))

    def desired_state_after_rollback(
        self, instance: InstanceSpec, request: CustomOperationRequest, before: Json
    ) -> Json:
        if request.kind in topics.OPERATION_KINDS:
            reverted = topics.revert_request(instance, request, before)
            return instance.desired_state | {TOPICS_KEY: reverted}
        return before if request.kind == KafkaOperationKind.SET_QUOTAS else instance.desired_state

    def pod_annotations(
        self, instance: InstanceSpec, live: LiveObjects
    ) -> dict[str, dict[str, str | None]]:
        """Marks the pod to reboot. Strimzi replaces it once partitions and quorum can spare it."""
        rebooting = instance.request and instance.request.kind == KafkaOperationKind.REBOOT_NODE
        wanted = "true" if rebooting else None
        return {
            name_of(pod): {_ROLLING_UPDATE_ANNOTATION: wanted}
            for pod in live.all(POD)
            if pod["metadata"]["uid"] == instance.desired_state.get(_REBOOTED_POD_KEY)
            and pod["metadata"].get("annotations", {}).get(_ROLLING_UPDATE_ANNOTATION) != wanted
        }


def _rebalance_name(instance: InstanceSpec, request: CustomOperationRequest) -> str:
    return f"{instance.name}-rebalance-{digest(request.id)}"


def _quotas_progress(
    instance: InstanceSpec, live: LiveObjects, role: str
) -> CustomOperationProgress:
    login = next((login for login in instance.logins if login.role == role), None)
    if login is None:
        raise DriverError("The login was removed meanwhile.")
    user = live.get(USER, name := users.object_name(instance, login.username))
    if strimzi.is_ready(user):
        return CustomOperationProgress(True, f"{name} has these quotas, and no others.")
    message = strimzi.error_message(user) or "Waiting for Strimzi to set the quotas."
    return CustomOperationProgress(False, message)


def _reboot_progress(
    instance: InstanceSpec, live: LiveObjects, member: str
) -> CustomOperationProgress:
    pod = live.get(POD, member)
    if get_path(pod, "metadata.uid") == instance.desired_state[_REBOOTED_POD_KEY]:
        return CustomOperationProgress(False, f"Waiting until the others can do without {member}.")
    if is_condition_true(pod, "Ready"):
        return CustomOperationProgress(True, f"{member} has restarted.")
    return CustomOperationProgress(False, describe_pod_problem(pod) or f"{member} is starting.")


def _rebalance_progress(rebalance: Json) -> CustomOperationProgress:
    if strimzi.is_ready(rebalance):
        moved = int(get_path(rebalance, "status.optimizationResult.numReplicaMovements") or 0)
        replicas = format_count(moved, "replica")
        return CustomOperationProgress(True, f"Cruise Control has moved {replicas}.")
    if is_condition_true(rebalance, "Stopped"):
        raise DriverError("The rebalance was stopped in the cluster.")
    error = strimzi.error_message(rebalance)
    condition = str(get_condition(rebalance, "NotReady"))
    if error and not any(marker in condition for marker in _TRANSIENT_ERRORS):
        raise DriverError(error)
    moving = is_condition_true(rebalance, "Rebalancing")
    message = "Moving partitions." if moving else "Cruise Control is making a plan."
    return CustomOperationProgress(False, message)
