"""The Kafka object, and its pools of brokers and of controllers."""

from chandlery.contract.kinds.service_status import CONTROLLER_ROLE
from chandlery.contract.meta import Json, get_path
from chandlery.contract.rules.bounds import INSTANCES, get_size_ranges
from chandlery.controller.families.kafka.blueprint import MONITORING_LEVEL_PATH, MONITORING_LEVELS
from chandlery.controller.families.kafka.kubernetes import strimzi
from chandlery.controller.families.kafka.kubernetes.strimzi import BROKER, POOL_LABEL, pool_name
from chandlery.controller.families.kafka.operations import (
    REBALANCE_ENABLED_PATH,
    REBALANCE_ON_SCALE_PATH,
)
from chandlery.controller.planes.kubernetes import objects
from chandlery.controller.planes.kubernetes.instance_spec import InstanceSpec

# Its images keep their files in group 0.
_POD_SECURITY_CONTEXT = objects.pod_security_context(1001) | {"runAsGroup": 0, "fsGroup": 0}
_CONTAINER_TEMPLATE = {"securityContext": objects.RESTRICTED_SECURITY_CONTEXT}
_CONTROLLER_STORAGE = "5Gi"
# A scaled pool gives up its highest IDs, and the two pools never meet.
_NODE_IDS = {BROKER: "[0-99]", CONTROLLER_ROLE: "[100-199]"}
# What each level adds to those before it.
_METRICS_BY_LEVEL = (
    [
        "kafka_server_socket_server_metrics_connection_count",
        "kafka_server_brokertopicmetrics_messagesin.*",
        "kafka_server_replicamanager.*",
        "kafka_controller_kafkacontroller.*",
    ],
    ["kafka_network_.*", "kafka_server_socket_server.*", "kafka_server_raft.*"],
    ["kafka_server_brokertopicmetrics.*"],
    ["kafka_cluster_partition.*", "kafka_log_log_size"],
)


def node_counts(instance: InstanceSpec) -> dict[str, int]:
    return {
        BROKER: instance.member_count,
        CONTROLLER_ROLE: instance.engine.plan.topology.controllers,
    }


def replication_factor(instance: InstanceSpec) -> int:
    """Returns at most the plan's minimum number of brokers, so that scaling down stays possible."""
    return min(get_size_ranges(instance.engine.plan)[INSTANCES.key].minimum, 3)


def min_insync_replicas(instance: InstanceSpec) -> int:
    """Returns how many replicas a write waits for, which lets one broker be down."""
    return max(replication_factor(instance) - 1, 1)


def has_cruise_control(instance: InstanceSpec) -> bool:
    """Returns whether Cruise Control runs. Strimzi refuses it with a single broker."""
    enabled = get_path(instance.configuration.parameters, REBALANCE_ENABLED_PATH)
    return bool(enabled) and instance.member_count > 1


def build_manifests(instance: InstanceSpec) -> list[Json]:
    keys = {"tls.crt": instance.tls.certificate, "tls.key": instance.tls.pkcs8_key}
    listener = objects.build_secret(instance, f"{instance.name}-listener", keys)
    broker = _build_node_pool(instance, BROKER, instance.resources, instance.configuration.storage)
    controller = _build_node_pool(
        instance, CONTROLLER_ROLE, _resources("250m", "1Gi"), _CONTROLLER_STORAGE
    )
    return [listener, controller, broker, _build_kafka(instance, listener["metadata"]["name"])]


def _resources(cpu: str, memory: str) -> Json:
    return {"requests": {"cpu": cpu, "memory": memory}, "limits": {"memory": memory}}


def _pod_template(instance: InstanceSpec) -> Json:
    return {
        "metadata": {"labels": instance.labels},
        "securityContext": _POD_SECURITY_CONTEXT,
        "enableServiceLinks": False,
    }


def _build_node_pool(instance: InstanceSpec, role: str, resources: Json, size: str) -> Json:
    name, pod = pool_name(instance, role), _pod_template(instance)
    if instance.engine.plan.topology.ha:
        pod["affinity"] = objects.pod_anti_affinity({POOL_LABEL: name})
    spec = {
        "roles": [role],
        "replicas": node_counts(instance)[role],
        "resources": resources,
        "storage": {
            "type": "persistent-claim",
            "class": instance.configuration.storage_class,
            "size": size,
            # Otherwise whoever deleted the pool would delete the data.
            "deleteClaim": False,
        },
        "template": {
            "pod": pod,
            "kafkaContainer": _CONTAINER_TEMPLATE,
            "persistentVolumeClaim": {"metadata": {"labels": instance.labels}},
        },
    }
    ids = {"strimzi.io/next-node-ids": _NODE_IDS[role]}
    return strimzi.build_manifest(instance, strimzi.NODE_POOL, name, spec, ids)


def _build_kafka(instance: InstanceSpec, certificate: str) -> Json:
    project = {"kubernetes.io/metadata.name": instance.engine.id.namespace}
    listener = {
        "name": "tls",
        "port": strimzi.PORT,
        "type": "internal",
        "tls": True,
        "authentication": {"type": "scram-sha-512"},
        # Without peers, a NetworkPolicy of Strimzi's would open the port to every namespace.
        "networkPolicyPeers": [{"namespaceSelector": {"matchLabels": project}}],
        "configuration": {
            "brokerCertChainAndKey": {
                "secretName": certificate,
                "certificate": "tls.crt",
                "key": "tls.key",
            }
        },
    }
    level = MONITORING_LEVELS.index(
        get_path(instance.configuration.parameters, MONITORING_LEVEL_PATH) or MONITORING_LEVELS[0]
    )
    exported = [name for names in _METRICS_BY_LEVEL[: level + 1] for name in names]
    helper = {"resources": _resources("50m", "512Mi")}
    spec: Json = {
        # With no metadataVersion, Strimzi raises it once every node runs a new line.
        "kafka": {
            "version": instance.release,
            "listeners": [listener],
            "authorization": {"type": "simple"},
            "config": _broker_config(instance),
            "metricsConfig": {"type": "strimziMetricsReporter", "values": {"allowList": exported}},
        },
        "entityOperator": {
            "topicOperator": helper,
            "userOperator": helper,
            "template": {
                "pod": _pod_template(instance),
                "topicOperatorContainer": _CONTAINER_TEMPLATE,
                "userOperatorContainer": _CONTAINER_TEMPLATE,
            },
        },
    }
    if has_cruise_control(instance):
        spec["cruiseControl"] = {
            "resources": _resources("100m", "1Gi"),
            "template": {
                "pod": _pod_template(instance),
                "cruiseControlContainer": _CONTAINER_TEMPLATE,
            },
        }
        if get_path(instance.configuration.parameters, REBALANCE_ON_SCALE_PATH):
            modes = [{"mode": "add-brokers"}, {"mode": "remove-brokers"}]
            spec["cruiseControl"]["autoRebalance"] = modes
    return instance.build_manifest(strimzi.KAFKA, instance.name_prefix, spec=spec)


def _broker_config(instance: InstanceSpec) -> dict[str, str]:
    defaults = {"num.partitions": instance.member_count, "auto.create.topics.enable": "false"}
    fixed = {
        "default.replication.factor": replication_factor(instance),
        "min.insync.replicas": min_insync_replicas(instance),
        "offsets.topic.replication.factor": replication_factor(instance),
        "transaction.state.log.replication.factor": replication_factor(instance),
        "transaction.state.log.min.isr": min_insync_replicas(instance),
        "share.coordinator.state.topic.replication.factor": replication_factor(instance),
        "share.coordinator.state.topic.min.isr": min_insync_replicas(instance),
    }
    values = {**defaults, **instance.configuration.settings, **fixed}
    return {key: str(value) for key, value in values.items()}
