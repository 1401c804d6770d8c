"""Runs MySQL on Kubernetes as an InnoDBCluster of Oracle's MySQL Operator."""

import json
from collections.abc import Sequence

from chandlery.adapters.kube.builtin import VOLUME_CLAIM
from chandlery.contract.kinds.service_status import Member
from chandlery.contract.meta import Json, get_path
from chandlery.controller.families.mysql.blueprint import BACKUP_FORMAT, JDBC_URL_TEMPLATE
from chandlery.controller.families.mysql.kubernetes import (
    accounts,
    backups,
    cluster,
    jobs,
    settings,
)
from chandlery.controller.families.mysql.kubernetes.blueprint import BLUEPRINT
from chandlery.controller.families.mysql.kubernetes.common import BaseMySqlWorkload
from chandlery.controller.planes.credentials import get_password
from chandlery.controller.planes.interface import Engine, MemberLimit
from chandlery.controller.planes.kubernetes import objects, readiness, stateful
from chandlery.controller.planes.kubernetes.instance_spec import InstanceSpec
from chandlery.controller.planes.kubernetes.live_objects import (
    LiveObjects,
    describe_pod_problem,
    is_condition_true,
    name_of,
)
from chandlery.controller.planes.kubernetes.workload import (
    MetricQuery,
    ObservedState,
    RequiredOperator,
)
from chandlery.controller.planes.logins import ADMIN_LOGIN

_MEMBERSHIP_ANNOTATION = "mysql.oracle.com/membership-info"
# The operator's statuses for a group that has its quorum.
_QUORUM_STATUSES = ("ONLINE", "ONLINE_PARTIAL", "ONLINE_UNCERTAIN")


class MySqlWorkload(BaseMySqlWorkload):
    blueprint = BLUEPRINT
    version_series = ("8.4",)
    kinds = (VOLUME_CLAIM, cluster.INNODB_CLUSTER)
    server_kind = cluster.INNODB_CLUSTER
    operators = (
        RequiredOperator(
            "MySQL Operator",
            cluster.OPERATOR_VERSION,
            kinds[1:],
            "app.kubernetes.io/name=mysql-operator",
            "mysql-operator",
        ),
    )
    ports = tuple(cluster.ROUTER_PORTS.values())
    max_members = MemberLimit(9, "a group of more than nine")
    main_container = "mysql"
    backup_format, jdbc_url_template = BACKUP_FORMAT, JDBC_URL_TEMPLATE
    collations = (
        *settings.COLLATIONS,
        "utf8mb4_0900_ai_ci",
        "utf8mb4_0900_as_cs",
        "utf8mb4_0900_bin",
    )
    sql_modes = settings.SQL_MODES
    sync_statement = "SET group_replication_consistency = 'BEFORE'"
    # The operator ignores later changes to the option file, so older clusters get it this way.
    per_member_statements = (f"SET PERSIST max_connections = {settings.MAX_SERVER_CONNECTIONS}",)

    def build_backup_tools(self, instance: InstanceSpec) -> backups.MySqlBackupTools:
        return cluster.build_backup_tools(instance)

    def first_volume(self, instance: InstanceSpec) -> backups.MemberVolume:
        return cluster.first_volume(instance)

    def build_backup_manifests(self, instance: InstanceSpec, name: str) -> list[Json]:
        client, tools = self.build_job_client(instance), self.build_backup_tools(instance)
        return [backups.build_network_backup_job(instance, client, tools, name)]

    def build_server_manifests(self, instance: InstanceSpec) -> list[Json]:
        root = {
            "rootUser": jobs.ROOT_USERNAME,
            "rootHost": "%",
            jobs.ROOT_PASSWORD_KEY: get_password(instance.engine, ADMIN_LOGIN),
        }
        return [
            objects.build_secret(instance, jobs.root_secret_name(instance), root),
            cluster.build_manifest(instance),
            *([cluster.build_service(instance)] if instance.is_serving else []),
        ]

    def build_account_statements(self, instance: InstanceSpec) -> Sequence[str]:
        return accounts.build_account_statements(instance)

    def observe_servers(self, instance: InstanceSpec, live: LiveObjects) -> ObservedState:
        status = get_path(live.get(cluster.INNODB_CLUSTER, instance.name), "status.cluster.status")
        labels = cluster.member_labels(instance.name)
        pods, routers = live.pods(labels), live.pods(cluster.router_labels(instance.name))
        members = [_member_from_pod(pod) for pod in pods]
        return ObservedState(
            members,
            serving=status in _QUORUM_STATUSES
            and any(member.ready and member.role == "primary" for member in members)
            and any(is_condition_true(router, "Ready") for router in routers),
            pending_message=(_describe_group_status(status) if status == "INVALID" else "")
            or readiness.check_pods(instance, pods, instance.member_count, self.main_container)
            or readiness.check_volumes(instance, live.all(VOLUME_CLAIM, labels))
            or _describe_group_status(status)
            or _describe_pending_routers(instance, routers),
            logins_applied=True,
            endpoints={
                endpoint: instance.service_address(instance.name_prefix, port)
                for endpoint, port in cluster.SERVICE_PORTS.items()
            },
        )

    def build_job_client(self, instance: InstanceSpec) -> jobs.MySqlJobClient:
        return jobs.MySqlJobClient(
            # The operator's own image is too bare for the scripts.
            image=f"mysql:{instance.release}",
            program="mysql",
            tzinfo_program="mysql_tzinfo_to_sql",
            tls_verify_flag="--ssl-mode=VERIFY_IDENTITY",
            primary_host=instance.service_host(instance.name),
            member_hosts=[_member_host(instance, pod) for pod in stateful.pod_names(instance)],
        )

    def settings_problem(self, engine: Engine) -> str | None:
        if (version := engine.configuration.engine_version).count(".") != 2:
            return f"The plan must name a full version, such as 8.4.10, and not {version}."
        return super().settings_problem(engine)

    def certificate_hosts(self, instance: InstanceSpec, live: LiveObjects) -> list[str]:
        return [_member_host(instance, "*")]

    def volume_labels(self, name: str) -> list[dict[str, str]]:
        return [cluster.member_labels(name)]

    def metric_queries(self, instance: InstanceSpec) -> dict[str, MetricQuery]:
        connected = "mysql_global_status_threads_connected{$pods}"
        return {
            "connections": MetricQuery(connected, settings.max_user_connections(instance)),
            "queries": MetricQuery("mysql_global_status_questions{$pods}"),
        }


def _member_host(instance: InstanceSpec, pod: str) -> str:
    return instance.service_host(f"{pod}.{instance.name}-instances")


def _member_from_pod(pod: Json) -> Member:
    annotations = pod["metadata"].get("annotations", {})
    membership = json.loads(annotations.get(_MEMBERSHIP_ANNOTATION, "{}"))
    state = membership.get("status") or "STARTING"
    # One that has left the group keeps its last role.
    primary = state == "ONLINE" and membership.get("role") == "PRIMARY"
    return Member(
        name=name_of(pod),
        role="primary" if primary else "replica",
        ready=state == "ONLINE" and is_condition_true(pod, "Ready"),
        state=state.lower(),
    )


def _describe_group_status(status: str | None) -> str:
    if status == "ONLINE":
        return ""
    return f"MySQL Operator reports {status}." if status else "Waiting for MySQL Operator."


def _describe_pending_routers(instance: InstanceSpec, pods: Sequence[Json]) -> str:
    ready = sum(is_condition_true(pod, "Ready") for pod in pods)
    if ready >= (desired := cluster.router_count(instance)):
        return ""
    problems = filter(None, map(describe_pod_problem, pods))
    return next(problems, f"{ready} of {desired} routers are ready.")
