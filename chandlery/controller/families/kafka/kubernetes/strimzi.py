"""Strimzi's kinds, the names that it derives, and how it reports."""

from chandlery.contract.meta import ApiType, Json, get_path
from chandlery.controller.planes.kubernetes.instance_spec import InstanceSpec
from chandlery.controller.planes.kubernetes.live_objects import get_condition, is_condition_true
from chandlery.controller.planes.kubernetes.workload import RequiredOperator

_API_VERSION = "kafka.strimzi.io/v1"
KAFKA = ApiType(_API_VERSION, "Kafka", "kafkas")
NODE_POOL = ApiType(_API_VERSION, "KafkaNodePool", "kafkanodepools")
USER = ApiType(_API_VERSION, "KafkaUser", "kafkausers")
TOPIC = ApiType(_API_VERSION, "KafkaTopic", "kafkatopics")
REBALANCE = ApiType(_API_VERSION, "KafkaRebalance", "kafkarebalances")
OPERATOR = RequiredOperator(
    "Strimzi", "1.2.0", [KAFKA, NODE_POOL, USER, TOPIC, REBALANCE], "app=strimzi", "strimzi-system"
)

CLUSTER_LABEL, POOL_LABEL = "strimzi.io/cluster", "strimzi.io/pool-name"
PORT, CONTAINER = 9093, "kafka"
BROKER = "broker"


def build_manifest(
    instance: InstanceSpec, api: ApiType, name: str, spec: Json, annotations: Json | None = None
) -> Json:
    metadata = {"labels": {CLUSTER_LABEL: instance.name_prefix}}
    metadata |= {"annotations": annotations} if annotations else {}
    return instance.build_manifest(api, name, metadata, spec=spec)


def pool_name(instance: InstanceSpec, role: str) -> str:
    return f"{instance.name}-{role}"


def is_status_current(manifest: Json) -> bool:
    """Returns whether the status describes the current generation."""
    observed = get_path(manifest, "status.observedGeneration")
    return observed is not None and observed == manifest["metadata"]["generation"]


def is_ready(manifest: Json) -> bool:
    return is_status_current(manifest) and is_condition_true(manifest, "Ready")


def error_message(manifest: Json) -> str:
    """Returns Strimzi's error: from a false `Ready` for topics, else from a true `NotReady`."""
    if not is_status_current(manifest) or is_condition_true(manifest, "Ready"):
        return ""
    condition = get_condition(manifest, "NotReady") or get_condition(manifest, "Ready")
    message = condition.get("message") or condition.get("reason")
    return f"Strimzi reports: {message[:300].rstrip('.')}." if message else ""
