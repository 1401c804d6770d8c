"""Fakes Strimzi 1.2.0: its cluster, topic and user operators, and Cruise Control."""

from dataclasses import dataclass, field

from chandlery.adapters.kube.builtin import POD, SECRET, SERVICE, secret_values
from chandlery.contract.meta import ApiType, get_path
from chandlery.controller.families.kafka.kubernetes.strimzi import (
    KAFKA,
    NODE_POOL,
    REBALANCE,
    TOPIC,
    USER,
)
from chandlery.controller.planes.kubernetes.operators import is_served
from tests.helpers.waiting import eventually
from tests.kubernetes.simulator import name_of
from tests.kubernetes.subject import Case

ROLL = "strimzi.io/manual-rolling-update"
_FINALIZER = "strimzi.io/topic-operator"
_METADATA = {"4.2": "4.2-IV1", "4.3": "4.3-IV0"}


@dataclass
class Brokers:
    """What one cluster holds."""

    topics: dict = field(default_factory=dict)
    logins: dict = field(default_factory=dict)
    metadata_waits: bool = False
    """Strimzi raises the metadata version in a later round than it replaces the pods."""


def brokers_of(simulator, kafka):
    return vars(simulator).setdefault("brokers", {}).setdefault(kafka["metadata"]["uid"], Brokers())


def define_rebalances(admin):
    """Without Strimzi's own definition among the CRDs, one that checks no field stands in."""
    if is_served(admin, REBALANCE):
        return
    anything = {"type": "object", "x-kubernetes-preserve-unknown-fields": True}
    version = {"name": "v1", "served": True, "storage": True, "subresources": {"status": {}}}
    spec = {
        "group": REBALANCE.group,
        "names": {"kind": REBALANCE.kind, "plural": REBALANCE.plural},
        "scope": "Namespaced",
        "versions": [version | {"schema": {"openAPIV3Schema": anything}}],
    }
    api = ApiType(
        "apiextensions.k8s.io/v1", "CustomResourceDefinition", "customresourcedefinitions", False
    )
    metadata = {"name": f"{REBALANCE.plural}.{REBALANCE.group}"}
    admin.apply(
        {"apiVersion": api.api_version, "kind": api.kind, "metadata": metadata, "spec": spec},
        api=api,
    )
    eventually(lambda: is_served(admin, REBALANCE))


def simulate(simulator):
    for kafka in simulator.all(KAFKA):
        selector, brokers = {"strimzi.io/cluster": name_of(kafka)}, brokers_of(simulator, kafka)
        _cluster(simulator, kafka, simulator.all(NODE_POOL, selector), brokers)
        for user in simulator.all(USER, selector):
            _user(simulator, user, brokers)
        for topic in simulator.admin.items(
            TOPIC, simulator.namespace, f"strimzi.io/cluster={name_of(kafka)}"
        ):
            _topic(simulator, topic, brokers)
        for rebalance in simulator.all(REBALANCE, selector):
            _rebalance(simulator, rebalance)


def _condition(type_, status="True", **more):
    return {"type": type_, "status": status, "lastTransitionTime": "2026-01-01T00:00:00Z", **more}


def _report(simulator, api, manifest, *conditions, **status):
    generation = manifest["metadata"]["generation"]
    simulator.status(
        api, manifest, observedGeneration=generation, conditions=list(conditions), **status
    )


def _cluster(simulator, kafka, pools, brokers):
    spec, name = kafka["spec"]["kafka"], name_of(kafka)
    keys = spec["listeners"][0]["configuration"]["brokerCertChainAndKey"]
    key = secret_values(simulator.get(SECRET, keys["secretName"]))[keys["key"]]
    assert key.startswith("-----BEGIN PRIVATE KEY-----"), "Kafka reads only PKCS #8."
    if error := simulator.failure_of(f"{name}-kafka"):
        failure = _condition("NotReady", reason="InvalidResourceException", message=error)
        _report(simulator, KAFKA, kafka, failure)
        return
    warnings = [warning for pool in pools for warning in _pool(simulator, kafka, pool, brokers)]
    labels = kafka["metadata"]["labels"] | {"strimzi.io/cluster": name}
    ports = [{"name": "tcp-clientstls", "port": spec["listeners"][0]["port"]}]
    simulator.create(SERVICE, f"{name}-kafka-bootstrap", kafka, labels, spec={"ports": ports})
    for part, key in (("entity-operator", "entityOperator"), ("cruise-control", "cruiseControl")):
        if template := get_path(kafka, f"spec.{key}.template"):
            containers = [
                {"name": field_name.lower(), "image": "strimzi", **template[field_name]}
                for field_name in template
                if field_name.endswith("Container")
            ]
            simulator.pod(kafka, f"{name}-{part}", _pod_spec(template, containers), labels)
    metadata = get_path(kafka, "status.kafkaMetadataVersion") if brokers.metadata_waits else None
    _report(
        simulator,
        KAFKA,
        kafka,
        *warnings,
        _condition("Ready"),
        kafkaVersion=spec["version"],
        kafkaMetadataVersion=metadata or _METADATA[spec["version"][:3]],
    )


def _pod_spec(template, containers):
    return {k: v for k, v in template["pod"].items() if k != "metadata"} | {
        "containers": containers
    }


def _pool(simulator, kafka, pool, brokers):
    """Returns its warnings for the Kafka object."""
    spec, template, warnings = pool["spec"], pool["spec"]["template"], []
    first = int(pool["metadata"]["annotations"]["strimzi.io/next-node-ids"][1:].partition("-")[0])
    nodes, previous = (
        list(range(first, first + spec["replicas"])),
        get_path(pool, "status.nodeIds") or [],
    )
    if len(previous) > len(nodes) and any(
        topic["replicas"] > len(nodes) for topic in brokers.topics.values()
    ):
        message = f"Reverting scale-down of KafkaNodePool {name_of(pool)}"
        nodes, warnings = (
            previous,
            [_condition("Warning", reason="ScaleDownPreventionCheck", message=message)],
        )
    labels = pool["metadata"]["labels"] | {"strimzi.io/pool-name": name_of(pool)}
    names, version = (
        [f"{name_of(kafka)}-{name_of(pool)}-{n}" for n in nodes],
        kafka["spec"]["kafka"]["version"],
    )
    container = {
        "name": "kafka",
        "image": f"strimzi/kafka:1.2.0-kafka-{version}",
        "resources": spec["resources"],
    }
    claim = {
        "accessModes": ["ReadWriteOnce"],
        "storageClassName": spec["storage"]["class"],
        "resources": {"requests": {"storage": spec["storage"]["size"]}},
    }
    for name in names:
        if (pod := simulator.get(POD, name)) and pod["metadata"]["annotations"].get(ROLL) == "true":
            simulator.delete(POD, pod)
        simulator.volume(
            f"data-{name}", claim, labels, pool if spec["storage"]["deleteClaim"] else None
        )
        pod_spec = _pod_spec(template, [container | template["kafkaContainer"]])
        simulator.pod(pool, name, pod_spec, labels, {"strimzi.io/kafka-version": version})
    simulator.keep_pods({"strimzi.io/pool-name": name_of(pool)}, names)
    _report(simulator, NODE_POOL, pool, nodeIds=nodes, replicas=len(nodes), roles=spec["roles"])
    return warnings


def _user(simulator, user, brokers):
    brokers.logins.pop(name_of(user), None)
    if source := get_path(user, "spec.authentication.password.valueFrom.secretKeyRef"):
        password = secret_values(simulator.get(SECRET, source["name"]))[source["key"]]
        brokers.logins[name_of(user)] = user["spec"] | {"password": password}
    _report(simulator, USER, user, _condition("Ready"), username=name_of(user))


def _topic(simulator, topic, brokers):
    spec, metadata = topic["spec"], topic["metadata"]
    managed = metadata.get("annotations", {}).get("strimzi.io/managed") != "false"
    if "deletionTimestamp" in metadata:
        if managed:
            brokers.topics.pop(spec["topicName"], None)
        simulator.admin.patch(
            TOPIC, name_of(topic), simulator.namespace, {"metadata": {"finalizers": None}}
        )
        return
    if not managed:
        _report(simulator, TOPIC, topic, _condition("Unmanaged"))
        return
    if not metadata.get("finalizers"):
        topic = simulator.patch(TOPIC, topic, {"metadata": {"finalizers": [_FINALIZER]}})
    fresh = {"partitions": 1, "replicas": spec.get("replicas", 1)}
    actual = brokers.topics.setdefault(spec["topicName"], fresh)
    actual["config"] = spec.get("config", {})
    if spec.get("partitions", actual["partitions"]) < actual["partitions"]:
        why = {"reason": "NotSupported", "message": "Decreasing partitions not supported"}
        _report(simulator, TOPIC, topic, _condition("Ready", "False", **why))
        return
    actual["partitions"] = spec.get("partitions", actual["partitions"])
    _report(simulator, TOPIC, topic, _condition("Ready"), topicName=spec["topicName"])


def _rebalance(simulator, rebalance):
    """Advances the rebalance by one state."""
    state = (get_path(rebalance, "status.conditions") or [{"type": "New"}])[0]["type"]
    approved = rebalance["metadata"]["annotations"].get("strimzi.io/rebalance-auto-approval")
    following = {
        "New": "PendingProposal",
        "PendingProposal": "ProposalReady",
        "Rebalancing": "Ready",
    }
    following |= {"ProposalReady": "Rebalancing"} if approved == "true" else {}
    if error := simulator.failure_of(name_of(rebalance)):
        failure = _condition("NotReady", reason="CruiseControlRestException", message=error)
        _report(simulator, REBALANCE, rebalance, failure)
    else:
        reached, result = _condition(following.get(state, state)), {"numReplicaMovements": 26}
        _report(simulator, REBALANCE, rebalance, reached, optimizationResult=result)


def _case(plan, brokers, **more):
    return Case(
        family="kafka",
        plan=plan,
        class_name="kafka",
        simulate=simulate,
        keys=frozenset(
            {"username", "password", "uri", "ca.crt", "host", "port", "bootstrapServers"}
            | {"securityProtocol", "saslMechanism", "saslJaasConfig"}
        ),
        requests={
            "Custom": {"kind": "CreateTopic", "topic": "orders"},
            "Scale": {"instances": brokers},
            "Resize": {"memory": "3Gi"},
            "ExpandStorage": {"size": "30Gi"},
            "UpdateParameters": {"parameters": {"compression.type": "zstd"}},
            "MinorUpgrade": {"version": "4.2.1"},
            "MajorUpgrade": {"version": "4.3.1"},
        },
        drift=(KAFKA, {"spec": {"kafka": {"config": {"min.insync.replicas": "7"}}}}),
        spec={"engineVersion": "4.2.0"},
        **more,
    )


DEVELOPMENT = _case("kafka-development", 2, long=True)
PRODUCTION = _case("kafka-production", 4, long=True)
CASES = [DEVELOPMENT, PRODUCTION]
