"""A site's nodes. A name follows from the node's place alone, so no other node can change it."""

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
    """Of its StatefulSet and its Service, and its `{replica}` in Keeper."""
    cluster: str
    shard: int

    @property
    def pod_name(self) -> str:
        return f"{self.name}-0"


def shard_count(site: InstanceSpec) -> int:
    return 1 if site.is_drill else site.configuration.shards or 1


def replica_counts(site: InstanceSpec) -> dict[str, int]:
    """For each shard, by cluster."""
    queries = 0 if site.is_drill else int(site.configuration.parameters.get(QUERY_NODES_PATH, 0))
    return {MAIN: site.member_count // shard_count(site)} | ({QUERY: queries} if queries else {})


def list_servers(site: InstanceSpec) -> list[ClickHouseNode]:
    """In the order in which the operator starts them."""
    return [
        ClickHouseNode(f"chi-{site.name}-{cluster}-{shard}-{replica}", cluster, shard)
        for cluster, count in replica_counts(site).items()
        for shard in range(shard_count(site))
        for replica in range(count)
    ]


def list_keepers(site: InstanceSpec) -> list[ClickHouseNode]:
    count = 3 if replica_counts(site)[MAIN] > 1 else 1
    return [
        ClickHouseNode(f"chk-{site.name}-{KEEPER}-0-{each}", KEEPER, 0) for each in range(count)
    ]


def server_labels(site: InstanceSpec, cluster: str = "") -> dict[str, str]:
    """As the operator puts them on pods."""
    own = {"clickhouse.altinity.com/chi": site.name}
    return own | ({"clickhouse.altinity.com/cluster": cluster} if cluster else {})


def keeper_labels(site: InstanceSpec) -> dict[str, str]:
    return {"clickhouse-keeper.altinity.com/chk": site.name}


def server_image(site: InstanceSpec) -> str:
    return site.image(_IMAGE_REPOSITORY)


def keeper_image(site: InstanceSpec) -> str:
    """From beside the server's, so that a mirror serves both."""
    folder, slash, _ = server_image(site).rpartition("/")
    return f"{folder}{slash}clickhouse-keeper:{site.release}"
