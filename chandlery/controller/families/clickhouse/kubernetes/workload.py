"""Runs ClickHouse on Kubernetes under the Altinity operator."""

from collections.abc import Sequence

from chandlery.adapters.kube.builtin import VOLUME_CLAIM
from chandlery.contract.kinds.service_status import (
    Address,
    Member,
    ServiceCredential,
    ServiceEndpoint,
)
from chandlery.contract.kinds.user import UserAccess
from chandlery.contract.meta import Json
from chandlery.controller.families.clickhouse.blueprint import (
    OWNER,
    OWNER_USERNAME,
    READ_WRITE,
    READONLY,
)
from chandlery.controller.families.clickhouse.connection import build_connection_details
from chandlery.controller.families.clickhouse.kubernetes import config, installations, jobs, nodes
from chandlery.controller.families.clickhouse.kubernetes.blueprint import BLUEPRINT, READ_ONLY
from chandlery.controller.families.clickhouse.kubernetes.nodes import MAIN, QUERY, ClickHouseNode
from chandlery.controller.families.clickhouse.limits import find_limits_problem
from chandlery.controller.planes.interface import Engine
from chandlery.controller.planes.kubernetes import objects, readiness
from chandlery.controller.planes.kubernetes.instance_spec import InstanceSpec
from chandlery.controller.planes.kubernetes.live_objects import (
    LiveObjects,
    describe_pod_problem,
    is_condition_true,
    name_of,
)
from chandlery.controller.planes.kubernetes.stateful import poll_backup_job
from chandlery.controller.planes.kubernetes.workload import (
    CompletedBackup,
    MetricQuery,
    ObservedState,
    RequiredOperator,
    Workload,
)
from chandlery.controller.planes.logins import ADMIN_LOGIN

_ENDPOINTS = {MAIN: (READ_WRITE, "rw"), QUERY: (READ_ONLY, "ro")}


class ClickHouseWorkload(Workload):
    blueprint = BLUEPRINT
    version_series = ("25",)
    operators = (
        RequiredOperator(
            "the Altinity operator for ClickHouse",
            "0.25.6",
            (installations.INSTALLATION, installations.KEEPER_INSTALLATION),
            "app.kubernetes.io/name=altinity-clickhouse-operator",
            "clickhouse-system",
        ),
    )
    kinds = (installations.KEEPER_INSTALLATION, installations.INSTALLATION)
    roles = {OWNER: None, READONLY: UserAccess.READ_ONLY}
    internal_roles = (ADMIN_LOGIN, installations.PEER_ROLE)
    ports = (nodes.NATIVE_PORT, nodes.HTTPS_PORT)
    main_container = installations.CONTAINER
    backup_format = "clickhouse-native-v1"

    def build_manifests(self, instance: InstanceSpec) -> list[Json]:
        return [
            installations.build_internal_secret(instance),
            installations.build_keeper_installation(instance),
            installations.build_installation(instance),
            *(
                self._build_service(instance, cluster)
                for cluster in nodes.replica_counts(instance)
                if instance.is_serving
            ),
            *jobs.build_logins_manifests(instance),
            _build_data_job(instance),
        ]

    def read_login_parameters(self, instance: InstanceSpec, live: LiveObjects) -> Json:
        return {"database": jobs.read_database_name(live)}

    def observe(self, instance: InstanceSpec, live: LiveObjects) -> ObservedState:
        wanted, pods = nodes.list_servers(instance), live.pods(nodes.server_labels(instance))
        members = _build_members(wanted, pods)
        keeper_pods = live.pods(nodes.keeper_labels(instance))
        keepers = _build_members(nodes.list_keepers(instance), keeper_pods)
        ready_shards = {
            node.shard
            for node, member in zip(wanted, members, strict=True)
            if member.ready and node.cluster == MAIN
        }
        ready_keepers = sum(keeper.ready for keeper in keepers)
        quorum = 2 * ready_keepers > len(keepers)
        all_shards = len(ready_shards) == nodes.shard_count(instance)
        data = name_of(_build_data_job(instance))
        logins = name_of(jobs.build_logins_manifests(instance)[1])
        # The nodes join again every few minutes, and that is no change to wait for.
        has_data = objects.is_job_complete(live, data) or (
            instance.is_serving and instance.engine.converged
        )
        data_failure = objects.job_failure_message(live, data)
        causes = (
            next(filter(None, map(describe_pod_problem, keeper_pods)), ""),
            next((f"Waiting for {keeper.name}." for keeper in keepers if not keeper.ready), ""),
            data_failure,
            readiness.check_pods(
                instance, pods, len(wanted), self.main_container, nodes.server_image(instance)
            ),
            readiness.check_volumes(
                instance, live.all(VOLUME_CLAIM, nodes.server_labels(instance))
            ),
            installations.describe_pending(
                live.get(installations.INSTALLATION, instance.name),
                installations.build_installation(instance),
            ),
            "" if has_data else "Bringing the database to every node.",
            objects.job_failure_message(live, logins),
            "" if objects.is_job_complete(live, logins) else "Setting its logins and their limits.",
        )
        return ObservedState(
            members=members,
            serving=quorum and all_shards and (instance.is_serving or has_data),
            pending_message=next(filter(None, causes), ""),
            logins_applied=objects.is_job_complete(live, logins),
            failure=""
            if instance.is_serving
            else data_failure or objects.job_failure_message(live, logins),
            endpoints={
                name: instance.service_address(
                    f"{instance.name_prefix}-{suffix}", nodes.NATIVE_PORT
                )
                for name, suffix in map(_ENDPOINTS.__getitem__, nodes.replica_counts(instance))
            },
            details={"readyKeepers": f"{ready_keepers} of {len(keepers)}"},
        )

    def build_backup_manifests(self, instance: InstanceSpec, name: str) -> list[Json]:
        return [jobs.build_backup_job(instance, name)]

    def poll_backup(
        self, instance: InstanceSpec, name: str, live: LiveObjects
    ) -> CompletedBackup | None:
        done = poll_backup_job(live, name_of(jobs.build_backup_job(instance, name)))
        return CompletedBackup(facts=jobs.backup_metadata(instance)) if done else None

    def connection_values(
        self, engine: Engine, credential: ServiceCredential, endpoint: ServiceEndpoint
    ) -> dict[str, str]:
        [native] = endpoint.addresses
        https = Address(host=native.host, port=nodes.HTTPS_PORT)
        return build_connection_details(engine, credential, native, https)

    def username(self, engine: Engine, role: str) -> str | None:
        return OWNER_USERNAME if role == OWNER else role

    def settings_problem(self, engine: Engine) -> str | None:
        return find_limits_problem(engine.configuration)

    def metric_queries(self, instance: InstanceSpec) -> dict[str, MetricQuery]:
        open_ = '{__name__=~"ClickHouseMetrics_(TCP|HTTP)Connection",$pods}'
        return {
            "connections": MetricQuery(f"sum by (pod) ({open_})", config.MAX_CONNECTIONS),
            "queries": MetricQuery("ClickHouseProfileEvents_Query{$pods}"),
        }

    def _build_service(self, instance: InstanceSpec, cluster: str) -> Json:
        # The operator takes this label from a node before it restarts it.
        selector = nodes.server_labels(instance, cluster) | {"clickhouse.altinity.com/ready": "yes"}
        name = f"{instance.name_prefix}-{_ENDPOINTS[cluster][1]}"
        return objects.build_service(instance, name, selector, {port: port for port in self.ports})


def _build_data_job(instance: InstanceSpec) -> Json:
    if instance.is_serving:
        return jobs.build_join_job(instance)
    return jobs.build_restore_job(instance)


def _build_members(wanted: Sequence[ClickHouseNode], pods: Sequence[Json]) -> list[Member]:
    """Builds the members. None is a primary, since every replica takes writes."""
    ready = {name_of(pod) for pod in pods if is_condition_true(pod, "Ready")}
    return [
        Member(
            name=node.pod_name,
            role="replica" if node.cluster == MAIN else node.cluster,
            ready=node.pod_name in ready,
            state="running" if node.pod_name in ready else "starting",
        )
        for node in wanted
    ]
