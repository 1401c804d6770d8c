import json
from collections.abc import Sequence

from chandlery.adapters.kube.builtin import VOLUME_CLAIM
from chandlery.contract.kinds.common import OperationType
from chandlery.contract.kinds.service_status import Address, Member
from chandlery.contract.meta import Json, value_at
from chandlery.controller.families.mysql.blueprint import BLUEPRINT
from chandlery.controller.families.mysql.kubernetes import (
    accounts,
    backups,
    cluster,
    jobs,
    settings,
)
from chandlery.controller.families.mysql.kubernetes.common import SqlWorkload, on_kubernetes
from chandlery.controller.families.mysql.local.server import MySql
from chandlery.controller.planes.credentials import password
from chandlery.controller.planes.interface import Engine
from chandlery.controller.planes.kubernetes import evidence, objects
from chandlery.controller.planes.kubernetes.live import Live, holds, name_of, trouble_of
from chandlery.controller.planes.kubernetes.site import Site
from chandlery.controller.planes.kubernetes.workload import Operator, Query, Sight
from chandlery.controller.planes.logins import ADMIN

_MEMBERSHIP = "mysql.oracle.com/membership-info"
# The operator's words for a group that has its quorum.
_QUORATE = ("ONLINE", "ONLINE_PARTIAL", "ONLINE_UNCERTAIN")


class MySqlWorkload(SqlWorkload):
    blueprint = on_kubernetes(
        BLUEPRINT,
        settings.SETTINGS,
        operations=[
            each for each in BLUEPRINT.operations if each.type != OperationType.UPDATE_PARAMETERS
        ],
        metrics=[
            each.model_copy(update={"remedy": "Close idle ones."})
            if each.key == "connections"
            else each
            for each in BLUEPRINT.metrics
        ],
    )
    version_series = ("8.4",)
    kinds = (VOLUME_CLAIM, cluster.INNODB_CLUSTER)
    server_kind = cluster.INNODB_CLUSTER
    operators = (
        Operator(
            "MySQL Operator",
            cluster.OPERATOR_VERSION,
            kinds[1:],
            "app.kubernetes.io/name=mysql-operator",
            "mysql-operator",
        ),
    )
    ports = tuple(cluster.ROUTER_PORTS.values())
    max_members = (9, "a group of more than nine")
    main_container = "mysql"
    backup_format, jdbc_url_template = MySql.backup_format, MySql.jdbc_url_template
    collations = (
        *settings.COLLATIONS,
        "utf8mb4_0900_ai_ci",
        "utf8mb4_0900_as_cs",
        "utf8mb4_0900_bin",
    )
    sql_modes = settings.MODES
    sync_statement = "SET group_replication_consistency = 'BEFORE'"
    # The operator ignores later changes to the option file, so older clusters get it this way.
    per_member_statements = (f"SET PERSIST max_connections = {settings.SERVER_CONNECTIONS}",)

    def build_backup_tools(self, site: Site) -> backups.Programs:
        return cluster.programs(site)

    def first_volume(self, site: Site) -> backups.Volume:
        return cluster.first_volume(site)

    def build_backup_manifests(self, site: Site, name: str) -> list[Json]:
        return [
            backups.dump_over_network(
                site, self.build_job_client(site), self.build_backup_tools(site), name
            )
        ]

    def build_server_manifests(self, site: Site) -> list[Json]:
        root = {"rootUser": jobs.ROOT, "rootHost": "%", jobs.ROOT_KEY: password(site.engine, ADMIN)}
        return [
            objects.secret(site, jobs.root_secret(site), root),
            cluster.manifest(site),
            *([cluster.service(site)] if site.is_serving else []),
        ]

    def build_account_statements(self, site: Site) -> Sequence[str]:
        return accounts.making(site)

    def observe_servers(self, site: Site, live: Live) -> Sight:
        status = value_at(live.get(cluster.INNODB_CLUSTER, site.name), "status.cluster.status")
        labels = cluster.members_labels(site.name)
        pods, routers = live.pods(labels), live.pods(cluster.routers_labels(site.name))
        members = [_member(each) for each in pods]
        return Sight(
            members,
            serving=status in _QUORATE
            and any(each.ready and each.role == "primary" for each in members)
            and any(holds(each, "Ready") for each in routers),
            pending_message=(_of_group(status) if status == "INVALID" else "")
            or evidence.of_pods(site, pods, site.member_count, self.main_container)
            or evidence.of_volumes(site, live.all(VOLUME_CLAIM, labels))
            or _of_group(status)
            or _of_routers(site, routers),
            logins_applied=True,
            endpoints={
                endpoint: Address(host=site.service_host(site.name_prefix), port=port)
                for endpoint, port in cluster.PORTS.items()
            },
        )

    def build_job_client(self, site: Site) -> jobs.Client:
        return jobs.Client(
            # The operator's own image is too bare for the scripts.
            image=f"mysql:{site.release}",
            program="mysql",
            tzinfo_program="mysql_tzinfo_to_sql",
            tls_verify_flag="--ssl-mode=VERIFY_IDENTITY",
            primary_host=site.service_host(site.name),
            member_hosts=[
                _member_host(site, f"{site.name}-{each}") for each in range(site.member_count)
            ],
        )

    def settings_problem(self, engine: Engine) -> str | None:
        if (version := engine.configuration.engine_version).count(".") != 2:
            return f"The plan must name a whole release, such as 8.4.10, and not {version}."
        return super().settings_problem(engine)

    def certificate_hosts(self, site: Site, live: Live) -> list[str]:
        return [_member_host(site, "*")]

    def volume_labels(self, name: str) -> list[dict[str, str]]:
        return [cluster.members_labels(name)]

    def metric_queries(self, site: Site) -> dict[str, Query]:
        connected = "mysql_global_status_threads_connected{$pods}"
        return {
            "connections": Query(connected, settings.most_connections(site)),
            "queries": Query("mysql_global_status_questions{$pods}"),
        }


def _member_host(site: Site, pod: str) -> str:
    return site.service_host(f"{pod}.{site.name}-instances")


def _member(pod: Json) -> Member:
    membership = json.loads(pod["metadata"].get("annotations", {}).get(_MEMBERSHIP, "{}"))
    state = membership.get("status") or "STARTING"
    # One that has left the group keeps its last role.
    primary = state == "ONLINE" and membership.get("role") == "PRIMARY"
    return Member(
        name=name_of(pod),
        role="primary" if primary else "replica",
        ready=state == "ONLINE" and holds(pod, "Ready"),
        state=state.lower(),
    )


def _of_group(status: str | None) -> str:
    if status == "ONLINE":
        return ""
    return f"MySQL Operator reports {status}." if status else "Waiting for MySQL Operator."


def _of_routers(site: Site, pods: Sequence[Json]) -> str:
    ready, wanted = sum(holds(each, "Ready") for each in pods), cluster.routers(site)
    if ready >= wanted:
        return ""
    return next(filter(None, map(trouble_of, pods)), f"{ready} of {wanted} routers are ready.")
