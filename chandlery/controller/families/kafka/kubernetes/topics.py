"""The topics that operations have made. Strimzi deletes one when its object is deleted."""

from chandlery.contract.errors import refusal
from chandlery.contract.meta import Json, get_path
from chandlery.contract.names import digest
from chandlery.contract.quantities import format_count
from chandlery.contract.reasons import Reason
from chandlery.controller.families.kafka.kubernetes import strimzi
from chandlery.controller.families.kafka.kubernetes.strimzi import TOPIC
from chandlery.controller.families.kafka.operations import KafkaOperationKind
from chandlery.controller.planes.interface import (
    CustomOperationProgress,
    CustomOperationRequest,
    DriverError,
)
from chandlery.controller.planes.kubernetes.instance_spec import InstanceSpec
from chandlery.controller.planes.kubernetes.live_objects import LiveObjects

OPERATION_KINDS = (
    KafkaOperationKind.CREATE_TOPIC,
    KafkaOperationKind.UPDATE_TOPIC,
    KafkaOperationKind.DELETE_TOPIC,
)
TOPICS_KEY = "topics"
"""The desired state's key for parameters by topic. None marks a topic as unmanaged."""
MAX_TOPICS = 200
_UNMANAGED_ANNOTATIONS = {"strimzi.io/managed": "false"}
_RETENTION_SETTINGS = {
    "retentionHours": ("retention.ms", 3_600_000),
    "retentionMiB": ("retention.bytes", 2**20),
}


def build_manifests(instance: InstanceSpec) -> list[Json]:
    return [
        strimzi.build_manifest(
            instance,
            TOPIC,
            _object_name(instance, topic),
            {"topicName": topic} | _build_spec(parameters or {}),
            _UNMANAGED_ANNOTATIONS if parameters is None else None,
        )
        for topic, parameters in instance.desired_state.get(TOPICS_KEY, {}).items()
    ]


def apply_request(
    instance: InstanceSpec, live: LiveObjects, request: CustomOperationRequest
) -> Json:
    parameters = dict(request.parameters)
    topic = parameters.pop("topic")
    topics = {
        name: values
        for name, values in instance.desired_state.get(TOPICS_KEY, {}).items()
        if values is not None or not _is_unmanaged(live.get(TOPIC, _object_name(instance, name)))
    }
    known = topics.get(topic)
    if why := _find_request_problem(instance, live, request, topics):
        raise refusal(Reason.PREFLIGHT_FAILED, why)
    if request.kind == KafkaOperationKind.DELETE_TOPIC:
        return {name: values for name, values in topics.items() if name != topic}
    return topics | {topic: (known or {}) | parameters}


def get_progress(
    instance: InstanceSpec, live: LiveObjects, request: CustomOperationRequest
) -> CustomOperationProgress:
    topic = request.parameters["topic"]
    current = live.get(TOPIC, _object_name(instance, topic))
    if request.kind == KafkaOperationKind.DELETE_TOPIC:
        # Strimzi's finalizer holds the object until the topic is gone.
        waiting = strimzi.error_message(current) or f"Deleting {topic}."
        return CustomOperationProgress(not current, waiting if current else f"{topic} is deleted.")
    if error := strimzi.error_message(current):
        raise DriverError(error)
    ready = strimzi.is_ready(current)
    message = f"{topic} is up to date." if ready else f"Waiting for Strimzi to set {topic}."
    return CustomOperationProgress(ready, message)


def revert_request(instance: InstanceSpec, request: CustomOperationRequest, before: Json) -> Json:
    topics, topic = dict(instance.desired_state[TOPICS_KEY]), request.parameters["topic"]
    if request.kind == KafkaOperationKind.CREATE_TOPIC:
        # It may be a client's, with records in it, so its object must not simply be deleted.
        topics[topic] = None
    elif request.kind == KafkaOperationKind.UPDATE_TOPIC:
        # Partitions that were added stay. With no number, Strimzi leaves them as they are.
        topics[topic] = dict(before[TOPICS_KEY][topic])
        topics[topic].pop("partitions", None)
    return topics


def _find_request_problem(
    instance: InstanceSpec, live: LiveObjects, request: CustomOperationRequest, topics: Json
) -> str:
    parameters, topic = request.parameters, request.parameters["topic"]
    known = topics.get(topic)
    if request.kind != KafkaOperationKind.CREATE_TOPIC:
        if known is None:
            return f"Create topic has made no {topic}. Use the admin login for a client's topic."
        if parameters.get("partitions", has := known.get("partitions", 1)) < has:
            return f"{topic} has {has} partitions, and none can be removed."
    elif known is not None:
        return f"{topic} exists. Update it instead."
    elif "deletionTimestamp" in live.get(TOPIC, _object_name(instance, topic)).get("metadata", {}):
        return f"{topic} is still being deleted."
    elif parameters.get("replicas", 1) > instance.member_count:
        brokers = format_count(instance.member_count, "broker")
        return f"Each copy needs a broker, and it has {brokers}."
    elif len(topics) >= MAX_TOPICS:
        return f"Create topic keeps {MAX_TOPICS} topics at most. Make more with the admin login."
    return ""


def _object_name(instance: InstanceSpec, topic: str) -> str:
    return f"{instance.name}-topic-{digest(topic, 16)}"


def _is_unmanaged(manifest: Json) -> bool:
    annotations = get_path(manifest, "metadata.annotations") or {}
    return not manifest or _UNMANAGED_ANNOTATIONS.items() <= annotations.items()


def _build_spec(parameters: Json) -> Json:
    config = {
        setting: str(max(int(parameters[key]) * unit, -1))
        for key, (setting, unit) in _RETENTION_SETTINGS.items()
        if key in parameters
    }
    if "cleanupPolicy" in parameters:
        config["cleanup.policy"] = parameters["cleanupPolicy"]
    counts = {key: int(parameters[key]) for key in ("partitions", "replicas") if key in parameters}
    return counts | ({"config": config} if config else {})
