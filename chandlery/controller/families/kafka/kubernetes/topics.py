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
"""Among the wishes: each one's parameters by its name, or None for one that is let go of."""
MAX_TOPICS = 200
_UNMANAGED_ANNOTATIONS = {"strimzi.io/managed": "false"}
_RETENTION_SETTINGS = {
    "retentionHours": ("retention.ms", 3_600_000),
    "retentionMiB": ("retention.bytes", 2**20),
}


def build_manifests(site: InstanceSpec) -> list[Json]:
    return [
        strimzi.build_manifest(
            site,
            TOPIC,
            _object_name(site, topic),
            {"topicName": topic} | _build_spec(asked or {}),
            _UNMANAGED_ANNOTATIONS if asked is None else None,
        )
        for topic, asked in site.desired_state.get(TOPICS_KEY, {}).items()
    ]


def apply_request(site: InstanceSpec, live: LiveObjects, request: CustomOperationRequest) -> Json:
    asked = dict(request.parameters)
    topic = asked.pop("topic")
    topics = {
        name: each
        for name, each in site.desired_state.get(TOPICS_KEY, {}).items()
        if each is not None or not _is_unmanaged(live.get(TOPIC, _object_name(site, name)))
    }
    known = topics.get(topic)
    if why := _find_request_problem(site, live, request, topics):
        raise refusal(Reason.PREFLIGHT_FAILED, why)
    if request.kind == KafkaOperationKind.DELETE_TOPIC:
        return {name: each for name, each in topics.items() if name != topic}
    return topics | {topic: (known or {}) | asked}


def get_progress(
    site: InstanceSpec, live: LiveObjects, request: CustomOperationRequest
) -> CustomOperationProgress:
    topic = request.parameters["topic"]
    found = live.get(TOPIC, _object_name(site, topic))
    if request.kind == KafkaOperationKind.DELETE_TOPIC:
        # Strimzi's finalizer holds the object until the topic is gone.
        waiting = strimzi.error_message(found) or f"Deleting {topic}."
        return CustomOperationProgress(not found, waiting if found else f"{topic} is deleted.")
    if complaint := strimzi.error_message(found):
        raise DriverError(complaint)
    ready = strimzi.is_ready(found)
    return CustomOperationProgress(
        ready, f"{topic} is as asked." if ready else f"Waiting for Strimzi to set {topic}."
    )


def revert_request(site: InstanceSpec, request: CustomOperationRequest, before: Json) -> Json:
    topics, topic = dict(site.desired_state[TOPICS_KEY]), request.parameters["topic"]
    if request.kind == KafkaOperationKind.CREATE_TOPIC:
        # It may be a client's, with records in it, so its object must not simply be deleted.
        topics[topic] = None
    elif request.kind == KafkaOperationKind.UPDATE_TOPIC:
        # Partitions that were added stay. With no number, Strimzi leaves them as they are.
        topics[topic] = {
            key: each for key, each in before[TOPICS_KEY][topic].items() if key != "partitions"
        }
    return topics


def _find_request_problem(
    site: InstanceSpec, live: LiveObjects, request: CustomOperationRequest, topics: Json
) -> str:
    asked, topic = request.parameters, request.parameters["topic"]
    known = topics.get(topic)
    if request.kind != KafkaOperationKind.CREATE_TOPIC:
        if known is None:
            return f"Create topic has made no {topic}. Use the admin login for a client's topic."
        if asked.get("partitions", has := known.get("partitions", 1)) < has:
            return f"{topic} has {has} partitions, and none can be removed."
    elif known is not None:
        return f"{topic} exists. Update it instead."
    elif "deletionTimestamp" in live.get(TOPIC, _object_name(site, topic)).get("metadata", {}):
        return f"{topic} is still being deleted."
    elif asked.get("replicas", 1) > site.member_count:
        return f"Each copy needs a broker, and it has {format_count(site.member_count, 'broker')}."
    elif len(topics) >= MAX_TOPICS:
        return f"Create topic keeps {MAX_TOPICS} topics at most. Make more with the admin login."
    return ""


def _object_name(site: InstanceSpec, topic: str) -> str:
    return f"{site.name}-topic-{digest(topic, 16)}"


def _is_unmanaged(found: Json) -> bool:
    return (
        not found
        or _UNMANAGED_ANNOTATIONS.items() <= (get_path(found, "metadata.annotations") or {}).items()
    )


def _build_spec(asked: Json) -> Json:
    config = {
        setting: str(max(int(asked[key]) * unit, -1))
        for key, (setting, unit) in _RETENTION_SETTINGS.items()
        if key in asked
    }
    if "cleanupPolicy" in asked:
        config["cleanup.policy"] = asked["cleanupPolicy"]
    counts = {key: int(asked[key]) for key in ("partitions", "replicas") if key in asked}
    return counts | ({"config": config} if config else {})
