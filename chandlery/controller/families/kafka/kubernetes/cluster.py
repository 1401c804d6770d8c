"""The Kafka object, and its pools of brokers and of controllers."""

from chandlery.contract.kinds.service_status import CONTROLLER
from chandlery.contract.meta import Json, value_at
from chandlery.contract.rules.bounds import INSTANCES, bounds_of
from chandlery.controller.families.kafka.blueprint import LEVEL, LEVELS
from chandlery.controller.families.kafka.kubernetes import strimzi
from chandlery.controller.families.kafka.kubernetes.strimzi import (
    BROKER,
    KAFKA,
    POOL,
    POOL_LABEL,
    pool_name,
)
from chandlery.controller.families.kafka.operations import ON_SCALE, REBALANCE
from chandlery.controller.planes.kubernetes import objects
from chandlery.controller.planes.kubernetes.site import Site

# Its images keep their files in group 0.
_POD_SECURITY = objects.running_as(1001) | {"runAsGroup": 0, "fsGroup": 0}
_CONFINED = {"securityContext": objects.CONFINED}
_CONTROLLER_STORAGE = "5Gi"
# A scaled pool gives up its highest IDs, and the two pools never meet.
_NODE_IDS = {BROKER: "[0-99]", CONTROLLER: "[100-199]"}
# What each level adds to those before it.
_METRICS = (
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


def counts(site: Site) -> dict[str, int]:
    return {BROKER: site.member_count, CONTROLLER: site.engine.plan.topology.controllers}


def copies(site: Site) -> int:
    """Of each partition: no more than the plan's fewest brokers, so that scaling leaves room."""
    return min(bounds_of(site.engine.plan)[INSTANCES.key].minimum, 3)


def copies_in_sync(site: Site) -> int:
    """That a write waits for. One broker may be away."""
    return max(copies(site) - 1, 1)


def rebalances(site: Site) -> bool:
    """Strimzi refuses Cruise Control beside a lone broker."""
    return bool(value_at(site.configuration.parameters, REBALANCE)) and site.member_count > 1


def manifests(site: Site) -> list[Json]:
    keys = {"tls.crt": site.tls.certificate, "tls.key": site.tls.pkcs8_key}
    listener = objects.secret(site, f"{site.name}-listener", keys)
    broker = _pool(site, BROKER, site.resources, site.configuration.storage)
    controller = _pool(site, CONTROLLER, _sized("250m", "1Gi"), _CONTROLLER_STORAGE)
    return [listener, controller, broker, _kafka(site, listener["metadata"]["name"])]


def _sized(cpu: str, memory: str) -> Json:
    return {"requests": {"cpu": cpu, "memory": memory}, "limits": {"memory": memory}}


def _pod(site: Site) -> Json:
    return {
        "metadata": {"labels": site.labels},
        "securityContext": _POD_SECURITY,
        "enableServiceLinks": False,
    }


def _pool(site: Site, role: str, resources: Json, size: str) -> Json:
    name, pod = pool_name(site, role), _pod(site)
    if site.engine.plan.topology.ha:
        pod["affinity"] = objects.apart({POOL_LABEL: name})
    spec = {
        "roles": [role],
        "replicas": counts(site)[role],
        "resources": resources,
        "storage": {
            "type": "persistent-claim",
            "class": site.configuration.storage_class,
            "size": size,
            # Otherwise whoever deleted the pool would delete the data.
            "deleteClaim": False,
        },
        "template": {
            "pod": pod,
            "kafkaContainer": _CONFINED,
            "persistentVolumeClaim": {"metadata": {"labels": site.labels}},
        },
    }
    ids = {"strimzi.io/next-node-ids": _NODE_IDS[role]}
    return strimzi.of_the_cluster(site, POOL, name, spec, ids)


def _kafka(site: Site, certificate: str) -> Json:
    project = {"kubernetes.io/metadata.name": site.engine.id.namespace}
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
    level = LEVELS.index(value_at(site.configuration.parameters, LEVEL) or LEVELS[0])
    exported = [name for names in _METRICS[: level + 1] for name in names]
    helper = {"resources": _sized("50m", "512Mi")}
    spec: Json = {
        # With no metadataVersion, Strimzi raises it once every node runs a new line.
        "kafka": {
            "version": site.release,
            "listeners": [listener],
            "authorization": {"type": "simple"},
            "config": _config(site),
            "metricsConfig": {"type": "strimziMetricsReporter", "values": {"allowList": exported}},
        },
        "entityOperator": {
            "topicOperator": helper,
            "userOperator": helper,
            "template": {
                "pod": _pod(site),
                "topicOperatorContainer": _CONFINED,
                "userOperatorContainer": _CONFINED,
            },
        },
    }
    if rebalances(site):
        spec["cruiseControl"] = {
            "resources": _sized("100m", "1Gi"),
            "template": {"pod": _pod(site), "cruiseControlContainer": _CONFINED},
        }
        if value_at(site.configuration.parameters, ON_SCALE):
            modes = [{"mode": "add-brokers"}, {"mode": "remove-brokers"}]
            spec["cruiseControl"]["autoRebalance"] = modes
    return site.build_manifest(KAFKA, site.name_prefix, spec=spec)


def _config(site: Site) -> dict[str, str]:
    defaults = {"num.partitions": site.member_count, "auto.create.topics.enable": "false"}
    fixed = {
        "default.replication.factor": copies(site),
        "min.insync.replicas": copies_in_sync(site),
        "offsets.topic.replication.factor": copies(site),
        "transaction.state.log.replication.factor": copies(site),
        "transaction.state.log.min.isr": copies_in_sync(site),
        "share.coordinator.state.topic.replication.factor": copies(site),
        "share.coordinator.state.topic.min.isr": copies_in_sync(site),
    }
    return {
        key: str(value)
        for key, value in {**defaults, **site.configuration.settings, **fixed}.items()
    }
