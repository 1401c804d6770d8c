from collections.abc import Sequence

from chandlery.adapters.kube.builtin import VOLUME_CLAIM
from chandlery.contract.kinds.service_status import Address, Credential, Endpoint, Member
from chandlery.contract.kinds.user import Access
from chandlery.contract.meta import Json
from chandlery.controller.families.clickhouse.blueprint import (
    OWNER,
    OWNER_NAME,
    READ_WRITE,
    READONLY,
)
from chandlery.controller.families.clickhouse.config import limits_problem
from chandlery.controller.families.clickhouse.connection import secret_keys
from chandlery.controller.families.clickhouse.kubernetes import config, installations, jobs, nodes
from chandlery.controller.families.clickhouse.kubernetes.blueprint import BLUEPRINT, READ_ONLY
from chandlery.controller.families.clickhouse.kubernetes.installations import (
    INSTALLATION,
    KEEPER_INSTALLATION,
)
from chandlery.controller.families.clickhouse.kubernetes.nodes import (
    HTTPS_PORT,
    MAIN,
    NATIVE_PORT,
    QUERY,
    Node,
)
from chandlery.controller.planes.interface import DriverError, Engine
from chandlery.controller.planes.kubernetes import evidence, objects
from chandlery.controller.planes.kubernetes.live import Live, holds, name_of, trouble_of
from chandlery.controller.planes.kubernetes.site import Site
from chandlery.controller.planes.kubernetes.workload import Operator, Query, Sight, Taken, Workload
from chandlery.controller.planes.logins import ADMIN

_ENDPOINTS = {MAIN: (READ_WRITE, "rw"), QUERY: (READ_ONLY, "ro")}


class ClickHouseWorkload(Workload):
    blueprint = BLUEPRINT
    version_series = ("25",)
    operators = (
        Operator(
            "the Altinity operator for ClickHouse",
            "0.25.6",
            (INSTALLATION, KEEPER_INSTALLATION),
            "app.kubernetes.io/name=altinity-clickhouse-operator",
            "clickhouse-system",
        ),
    )
    kinds = (KEEPER_INSTALLATION, INSTALLATION)
    roles = {OWNER: None, READONLY: Access.READ_ONLY}
    internal_roles = (ADMIN, installations.PEER)
    ports = (NATIVE_PORT, HTTPS_PORT)
    main_container = installations.CONTAINER
    backup_format = "clickhouse-native-v1"

    def build_manifests(self, site: Site) -> list[Json]:
        return [
            installations.inner_secret(site),
            installations.keepers(site),
            installations.servers(site),
            *(self._build_service(site, each) for each in nodes.replicas(site) if site.is_serving),
            *jobs.setting_logins(site),
            jobs.joining(site) if site.is_serving else jobs.restoring(site),
        ]

    def read_login_parameters(self, site: Site, live: Live) -> Json:
        return {"database": jobs.database_in(live)}

    def observe(self, site: Site, live: Live) -> Sight:
        wanted, pods = nodes.servers(site), live.pods(nodes.server_labels(site))
        members = _members(wanted, pods)
        keepers = _members(nodes.keepers(site), kept := live.pods(nodes.keeper_labels(site)))
        ready_shards = {
            node.shard
            for node, member in zip(wanted, members, strict=True)
            if member.ready and node.cluster == MAIN
        }
        quorum = 2 * sum(each.ready for each in keepers) > len(keepers)
        data = name_of(jobs.joining(site) if site.is_serving else jobs.restoring(site))
        logins = name_of(jobs.setting_logins(site)[1])
        # The nodes join again every few minutes, and that is no change to wait for.
        has_data = objects.job_done(live, data) or (site.is_serving and site.engine.settled)
        data_failure = objects.job_failure(live, data)
        causes = (
            next(filter(None, map(trouble_of, kept)), ""),
            next((f"Waiting for {each.name}." for each in keepers if not each.ready), ""),
            data_failure,
            evidence.of_pods(
                site, pods, len(wanted), self.main_container, nodes.server_image(site)
            ),
            evidence.of_volumes(site, live.all(VOLUME_CLAIM, nodes.server_labels(site))),
            installations.lag_of(live.get(INSTALLATION, site.name), installations.servers(site)),
            "" if has_data else "Bringing the database to every node.",
            objects.job_failure(live, logins),
            "" if objects.job_done(live, logins) else "Setting its logins and their limits.",
        )
        return Sight(
            members=members,
            serving=quorum
            and len(ready_shards) == nodes.shards(site)
            and (site.is_serving or has_data),
            pending_message=next(filter(None, causes), ""),
            logins_applied=objects.job_done(live, logins),
            failure="" if site.is_serving else data_failure or objects.job_failure(live, logins),
            endpoints={
                name: Address(
                    host=site.service_host(f"{site.name_prefix}-{suffix}"), port=NATIVE_PORT
                )
                for name, suffix in map(_ENDPOINTS.__getitem__, nodes.replicas(site))
            },
            details={"readyKeepers": f"{sum(each.ready for each in keepers)} of {len(keepers)}"},
        )

    def build_backup_manifests(self, site: Site, name: str) -> list[Json]:
        return [jobs.backing_up(site, name)]

    def poll_backup(self, site: Site, name: str, live: Live) -> Taken | None:
        job = name_of(jobs.backing_up(site, name))
        if failure := objects.job_failure(live, job):
            raise DriverError(failure)
        return Taken(facts=jobs.facts(site)) if objects.job_done(live, job) else None

    def connection_values(
        self, engine: Engine, credential: Credential, endpoint: Endpoint
    ) -> dict[str, str]:
        [native] = endpoint.addresses
        return secret_keys(engine, credential, native, Address(host=native.host, port=HTTPS_PORT))

    def username(self, engine: Engine, role: str) -> str | None:
        return OWNER_NAME if role == OWNER else role

    def settings_problem(self, engine: Engine) -> str | None:
        return limits_problem(engine.configuration)

    def metric_queries(self, site: Site) -> dict[str, Query]:
        open_ = '{__name__=~"ClickHouseMetrics_(TCP|HTTP)Connection",$pods}'
        return {
            "connections": Query(f"sum by (pod) ({open_})", config.MOST_CONNECTIONS),
            "queries": Query("ClickHouseProfileEvents_Query{$pods}"),
        }

    def _build_service(self, site: Site, cluster: str) -> Json:
        # The operator takes this label from a node before it restarts it.
        selector = nodes.server_labels(site, cluster) | {"clickhouse.altinity.com/ready": "yes"}
        name = f"{site.name_prefix}-{_ENDPOINTS[cluster][1]}"
        return objects.service(site, name, selector, {each: each for each in self.ports})


def _members(wanted: Sequence[Node], pods: Sequence[Json]) -> list[Member]:
    """There is no primary: every replica takes writes."""
    ready = {name_of(each) for each in pods if holds(each, "Ready")}
    return [
        Member(
            name=each.pod_name,
            role="replica" if each.cluster == MAIN else each.cluster,
            ready=each.pod_name in ready,
            state="running" if each.pod_name in ready else "starting",
        )
        for each in wanted
    ]
