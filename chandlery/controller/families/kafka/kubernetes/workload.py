"""Kafka under Strimzi, with a quorum of controllers in a pool of its own."""

from chandlery.contract.kinds.service_status import ServiceCredential, ServiceEndpoint
from chandlery.contract.kinds.user import UserAccess
from chandlery.contract.meta import ApiType, Json
from chandlery.controller.families.kafka.blueprint import ADMIN, BLUEPRINT, CLIENT
from chandlery.controller.families.kafka.kubernetes import (
    cluster,
    custom_operations,
    observed_state,
    strimzi,
    topics,
    users,
)
from chandlery.controller.families.kafka.operations import RELEASES
from chandlery.controller.planes.credentials import build_connection_values
from chandlery.controller.planes.interface import Engine
from chandlery.controller.planes.kubernetes.instance_spec import InstanceSpec
from chandlery.controller.planes.kubernetes.live_objects import LiveObjects
from chandlery.controller.planes.kubernetes.workload import MetricQuery, ObservedState, Workload

_SCRAM_LOGIN_MODULE = "org.apache.kafka.common.security.scram.ScramLoginModule"


class KafkaWorkload(Workload):
    blueprint = BLUEPRINT
    version_series = ("4.2", "4.3")
    operators = (strimzi.OPERATOR,)
    kinds = (strimzi.NODE_POOL, strimzi.KAFKA, strimzi.USER, strimzi.TOPIC, strimzi.REBALANCE)
    kinds_finalized_by_engine = (strimzi.TOPIC,)
    roles = {ADMIN: None, CLIENT: UserAccess.READ_WRITE}
    ports = (strimzi.PORT,)
    main_container = strimzi.CONTAINER
    custom_operations = custom_operations.KafkaCustomOperations()

    def build_manifests(self, instance: InstanceSpec) -> list[Json]:
        return [
            *cluster.build_manifests(instance),
            *users.build_manifests(instance),
            *topics.build_manifests(instance),
            *custom_operations.build_manifests(instance),
        ]

    def observe(self, instance: InstanceSpec, live: LiveObjects) -> ObservedState:
        return observed_state.observe(instance, live)

    def leftover_selectors(self, name_prefix: str) -> dict[ApiType, dict[str, str]]:
        """Selects automatic rebalances, which have a finalizer but no owner."""
        return {strimzi.REBALANCE: {strimzi.CLUSTER_LABEL: name_prefix}}

    def client_username(self, instance: InstanceSpec, username: str) -> str:
        return users.object_name(instance, username)

    def connection_values(
        self, engine: Engine, credential: ServiceCredential, endpoint: ServiceEndpoint
    ) -> dict[str, str]:
        keys = build_connection_values(engine, credential, endpoint.addresses[0], "kafka")
        login = f'username="{keys["username"]}" password="{keys["password"]}"'
        return keys | {
            "bootstrapServers": f"{keys['host']}:{keys['port']}",
            "securityProtocol": "SASL_SSL",
            "saslMechanism": "SCRAM-SHA-512",
            "saslJaasConfig": f"{_SCRAM_LOGIN_MODULE} required {login};",
        }

    def settings_problem(self, engine: Engine) -> str | None:
        if (release := engine.configuration.engine_version) in RELEASES:
            return None
        return f"Strimzi {strimzi.OPERATOR.version} runs {', '.join(RELEASES)}, and not {release}."

    def certificate_hosts(self, instance: InstanceSpec, live: LiveObjects) -> list[str]:
        """Covers the brokers' own host names, which they advertise to clients."""
        return [f"*.{instance.name_prefix}-kafka-brokers.{instance.namespace}.svc"]

    def metric_queries(self, instance: InstanceSpec) -> dict[str, MetricQuery]:
        sockets = "kafka_server_socket_server_metrics_connection_count{$pods}"
        return {
            "connections": MetricQuery(f"sum by (pod) ({sockets})"),
            "records": MetricQuery(
                'kafka_server_brokertopicmetrics_messagesinpersec_total{$pods,topic!=""}'
            ),
            "lagging": MetricQuery("kafka_server_replicamanager_underreplicatedpartitions{$pods}"),
        }
