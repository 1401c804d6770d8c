"""Lists an instance's nodes. Each name depends only on that node's position, so it is stable."""

from dataclasses import dataclass

from chandlery.contract.rules.entitlements import QUERY_NODES_PATH
from chandlery.controller.planes.kubernetes.instance_spec import InstanceSpec

MAIN, QUERY, KEEPER = "main", "query", "keeper"
"""Clusters, in the operator's sense. The first two have the same shards."""
NATIVE_PORT, HTTPS_PORT, METRICS_PORT, KEEPER_PORT = 9440, 8443, 9363, 2181
RUN_AS_USER = 101
"""The account in ClickHouse's images."""
_IMAGE_REPOSITORY = "clickhouse/clickhouse-server"


@dataclass(frozen=True)
class ClickHouseNode:
    name: str
    """The name of its StatefulSet and Service, and its `{replica}` in Keeper."""
    cluster: str
    shard: int

    @property
    def pod_name(self) -> str:
        return f"{self.name}-0"


def shard_count(instance: InstanceSpec) -> int:
    return 1 if instance.is_drill else instance.configuration.shards or 1


def replica_counts(instance: InstanceSpec) -> dict[str, int]:
    """Returns the number of replicas per shard, by cluster."""
    counts = {MAIN: instance.member_count // shard_count(instance)}
    queries = 0 if instance.is_drill else instance.configuration.parameters.get(QUERY_NODES_PATH, 0)
    return counts | ({QUERY: int(queries)} if queries else {})


def list_servers(instance: InstanceSpec) -> list[ClickHouseNode]:
    """Lists the servers in the order in which the operator starts them."""
    return [
        ClickHouseNode(f"chi-{instance.name}-{cluster}-{shard}-{replica}", cluster, shard)
        for cluster, count in replica_counts(instance).items()
        for shard in range(shard_count(instance))
        for replica in range(count)
    ]


def list_keepers(instance: InstanceSpec) -> list[ClickHouseNode]:
    count = 3 if replica_counts(instance)[MAIN] > 1 else 1
    return [
        ClickHouseNode(f"chk-{instance.name}-{KEEPER}-0-{index}", KEEPER, 0)
        for index in range(count)
    ]


def server_labels(instance: InstanceSpec, cluster: str = "") -> dict[str, str]:
    """Returns the labels that the operator puts on the servers' pods."""
    labels = {"clickhouse.altinity.com/chi": instance.name}
    return labels | ({"clickhouse.altinity.com/cluster": cluster} if cluster else {})


def keeper_labels(instance: InstanceSpec) -> dict[str, str]:
    return {"clickhouse-keeper.altinity.com/chk": instance.name}


def server_image(instance: InstanceSpec) -> str:
    return instance.image(_IMAGE_REPOSITORY)


def keeper_image(instance: InstanceSpec) -> str:
    """Returns Keeper's image from the server image's registry, so that one mirror serves both."""
    folder, slash, _ = server_image(instance).rpartition("/")
    return f"{folder}{slash}clickhouse-keeper:{instance.release}"
