"""Strimzi's kinds, the names that it derives, and how it reports."""

from chandlery.contract.meta import ApiType, Json, value_at
from chandlery.controller.planes.kubernetes.live import condition, holds
from chandlery.controller.planes.kubernetes.site import Site
from chandlery.controller.planes.kubernetes.workload import Operator

_API = "kafka.strimzi.io/v1"
KAFKA = ApiType(_API, "Kafka", "kafkas")
POOL = ApiType(_API, "KafkaNodePool", "kafkanodepools")
USER = ApiType(_API, "KafkaUser", "kafkausers")
TOPIC = ApiType(_API, "KafkaTopic", "kafkatopics")
REBALANCE = ApiType(_API, "KafkaRebalance", "kafkarebalances")
OPERATOR = Operator(
    "Strimzi", "1.2.0", [KAFKA, POOL, USER, TOPIC, REBALANCE], "app=strimzi", "strimzi-system"
)

CLUSTER_LABEL, POOL_LABEL = "strimzi.io/cluster", "strimzi.io/pool-name"
PORT, CONTAINER = 9093, "kafka"
BROKER = "broker"


def of_the_cluster(
    site: Site, api: ApiType, name: str, spec: Json, annotations: Json | None = None
) -> Json:
    metadata = {"labels": {CLUSTER_LABEL: site.name_prefix}}
    return site.build_manifest(
        api, name, metadata | ({"annotations": annotations} if annotations else {}), spec=spec
    )


def pool_name(site: Site, role: str) -> str:
    return f"{site.name}-{role}"


def is_current(manifest: Json) -> bool:
    """Whether its status speaks of its present spec."""
    seen = value_at(manifest, "status.observedGeneration")
    return seen is not None and seen == manifest["metadata"]["generation"]


def is_ready(manifest: Json) -> bool:
    return is_current(manifest) and holds(manifest, "Ready")


def complaint(manifest: Json) -> str:
    """A topic's is in a false `Ready`; that of any other kind in a true `NotReady`."""
    if not is_current(manifest) or holds(manifest, "Ready"):
        return ""
    found = condition(manifest, "NotReady") or condition(manifest, "Ready")
    words = found.get("message") or found.get("reason")
    return f"Strimzi reports: {words[:300].rstrip('.')}." if words else ""
