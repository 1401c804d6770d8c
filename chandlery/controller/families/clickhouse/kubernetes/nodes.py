"""A site's nodes. A name follows from the node's place alone, so no other node can change it."""

from dataclasses import dataclass

from chandlery.contract.rules.entitlements import QUERY_NODES
from chandlery.controller.planes.kubernetes.site import Site

MAIN, QUERY, KEEPER = "main", "query", "keeper"
"""Clusters, in the operator's sense. The first two have the same shards."""
NATIVE_PORT, HTTPS_PORT, METRICS_PORT, KEEPER_PORT = 9440, 8443, 9363, 2181
USER = 101
"""The account in ClickHouse's images."""
_REPOSITORY = "clickhouse/clickhouse-server"


@dataclass(frozen=True)
class Node:
    name: str
    """Of its StatefulSet and its Service, and its `{replica}` in Keeper."""
    cluster: str
    shard: int

    @property
    def pod_name(self) -> str:
        return f"{self.name}-0"


def shards(site: Site) -> int:
    return 1 if site.is_drill else site.configuration.shards or 1


def replicas(site: Site) -> dict[str, int]:
    """For each shard, by cluster."""
    queries = 0 if site.is_drill else int(site.configuration.parameters.get(QUERY_NODES, 0))
    return {MAIN: site.member_count // shards(site)} | ({QUERY: queries} if queries else {})


def servers(site: Site) -> list[Node]:
    """In the order in which the operator starts them."""
    return [
        Node(f"chi-{site.name}-{cluster}-{shard}-{replica}", cluster, shard)
        for cluster, count in replicas(site).items()
        for shard in range(shards(site))
        for replica in range(count)
    ]


def keepers(site: Site) -> list[Node]:
    count = 3 if replicas(site)[MAIN] > 1 else 1
    return [Node(f"chk-{site.name}-{KEEPER}-0-{each}", KEEPER, 0) for each in range(count)]


def server_labels(site: Site, cluster: str = "") -> dict[str, str]:
    """As the operator puts them on pods."""
    own = {"clickhouse.altinity.com/chi": site.name}
    return own | ({"clickhouse.altinity.com/cluster": cluster} if cluster else {})


def keeper_labels(site: Site) -> dict[str, str]:
    return {"clickhouse-keeper.altinity.com/chk": site.name}


def server_image(site: Site) -> str:
    return site.image(_REPOSITORY)


def keeper_image(site: Site) -> str:
    """From beside the server's, so that a mirror serves both."""
    folder, slash, _ = server_image(site).rpartition("/")
    return f"{folder}{slash}clickhouse-keeper:{site.release}"
