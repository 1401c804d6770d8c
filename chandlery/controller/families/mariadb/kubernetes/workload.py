"""Runs MariaDB on Kubernetes with mariadb-operator, and with Galera for several members."""

import hashlib
from collections.abc import Sequence

from chandlery.adapters.kube.builtin import VOLUME_CLAIM
from chandlery.contract.kinds.service_status import Member
from chandlery.contract.meta import Json, get_path
from chandlery.controller.families.mariadb.blueprint import BACKUP_FORMAT, JDBC_URL_TEMPLATE
from chandlery.controller.families.mariadb.kubernetes import server, users
from chandlery.controller.families.mariadb.kubernetes.blueprint import BLUEPRINT
from chandlery.controller.families.mysql.blueprint import READ_WRITE
from chandlery.controller.families.mysql.kubernetes import backups, jobs, settings
from chandlery.controller.families.mysql.kubernetes.common import BaseMySqlWorkload
from chandlery.controller.planes.credentials import get_password
from chandlery.controller.planes.kubernetes import objects, readiness, stateful
from chandlery.controller.planes.kubernetes.instance_spec import InstanceSpec
from chandlery.controller.planes.kubernetes.live_objects import (
    LiveObjects,
    get_condition,
    is_condition_true,
    name_of,
)
from chandlery.controller.planes.kubernetes.workload import (
    MetricQuery,
    ObservedState,
    RequiredOperator,
)
from chandlery.controller.planes.logins import ADMIN_LOGIN

_CONFIG_HASH_ANNOTATION = "k8s.mariadb.com/config"


class MariaDbWorkload(BaseMySqlWorkload):
    blueprint = BLUEPRINT
    version_series = ("10.11", "11.4", "11.8")
    # The MariaDB goes first: while it exists, the others' finalizers wait for it to answer.
    kinds = (VOLUME_CLAIM, users.GRANT, users.USER, server.MARIADB)
    server_kind = server.MARIADB
    operators = (
        RequiredOperator(
            "mariadb-operator",
            server.OPERATOR_VERSION,
            kinds[1:],
            "app.kubernetes.io/name=mariadb-operator",
            "mariadb-operator",
        ),
    )
    ports = (jobs.PORT,)
    main_container = "mariadb"
    backup_format, jdbc_url_template = BACKUP_FORMAT, JDBC_URL_TEMPLATE
    tls_secret_labels = server.WATCH_LABELS
    collations = (*settings.COLLATIONS, "utf8mb4_uca1400_ai_ci", "utf8mb4_uca1400_as_cs")
    sql_modes = (*settings.SQL_MODES, server.NO_AUTO_CREATE_USER)
    sync_statement = "SET wsrep_sync_wait = 1"

    def build_backup_tools(self, instance: InstanceSpec) -> backups.MySqlBackupTools:
        return server.build_backup_tools(instance)

    def first_volume(self, instance: InstanceSpec) -> backups.MemberVolume:
        return server.member_volume(instance, 0)

    def build_backup_manifests(
        self, instance: InstanceSpec, name: str, member: int = 0
    ) -> list[Json]:
        client, volume = self.build_job_client(instance), server.member_volume(instance, member)
        tools = self.build_backup_tools(instance)
        return [backups.build_volume_backup_job(instance, client, tools, name, member, volume)]

    def backup_manifests_to_apply(
        self, instance: InstanceSpec, name: str, live: LiveObjects
    ) -> list[Json]:
        """Backs up the primary, which has every commit. A Job that has started is never changed."""
        primary = get_path(live.get(server.MARIADB, instance.name), "status.currentPrimaryPodIndex")
        return self.build_backup_manifests(instance, name, primary or 0)

    def build_server_manifests(self, instance: InstanceSpec) -> list[Json]:
        root = {jobs.ROOT_PASSWORD_KEY: get_password(instance.engine, ADMIN_LOGIN)}
        return [
            objects.build_secret(instance, jobs.root_secret_name(instance), root),
            server.build_manifest(instance),
            *users.build_manifests(instance),
            *(server.build_services(instance) if instance.is_serving else ()),
        ]

    def observe_servers(self, instance: InstanceSpec, live: LiveObjects) -> ObservedState:
        mariadb = live.get(server.MARIADB, instance.name)
        labels = server.member_labels(instance.name)
        pods, primary = live.pods(labels), get_path(mariadb, "status.currentPrimary")
        members = [
            Member(
                name=name_of(pod),
                role="primary" if name_of(pod) == primary else "replica",
                ready=is_condition_true(pod, "Ready"),
                state="running" if is_condition_true(pod, "Ready") else "starting",
            )
            for pod in pods
        ]
        return ObservedState(
            members,
            serving=any(member.ready and member.role == "primary" for member in members),
            pending_message=_describe_failure(mariadb)
            or readiness.check_pods(
                instance, pods, instance.member_count, self.main_container, server.image(instance)
            )
            or _describe_pending_settings(instance, pods)
            or readiness.check_volumes(instance, live.all(VOLUME_CLAIM, labels))
            or _describe_not_ready(mariadb),
            logins_applied=users.are_ready(instance, live),
            endpoints={
                endpoint: instance.service_address(name, jobs.PORT)
                for endpoint, name in server.service_names(instance).items()
            },
        )

    def build_job_client(self, instance: InstanceSpec) -> jobs.MySqlJobClient:
        return jobs.MySqlJobClient(
            image=server.image(instance),
            program="mariadb",
            tzinfo_program="mariadb-tzinfo-to-sql",
            tls_verify_flag="--ssl-verify-server-cert",
            primary_host=server.operator_hosts(instance)[READ_WRITE],
            member_hosts=[_member_host(instance, pod) for pod in stateful.pod_names(instance)],
        )

    def certificate_hosts(self, instance: InstanceSpec, live: LiveObjects) -> list[str]:
        return [_member_host(instance, "*")]

    def volume_labels(self, name: str) -> list[dict[str, str]]:
        return [server.member_labels(name)]

    def metric_queries(self, instance: InstanceSpec) -> dict[str, MetricQuery]:
        # The exporter is a pod of its own, and names the member as its `target`.
        connected = "mysql_global_status_threads_connected{$pods}"
        by_member = f'label_replace({connected}, "pod", "$$1", "target", "(.+)")'
        return {"connections": MetricQuery(by_member, settings.max_user_connections(instance))}


def _member_host(instance: InstanceSpec, pod: str) -> str:
    return instance.service_host(f"{pod}.{instance.name}-internal")


def _describe_pending_settings(instance: InstanceSpec, pods: Sequence[Json]) -> str:
    expected = hashlib.sha256(server.render_option_file(instance).encode()).hexdigest()
    for pod in pods:
        if pod["metadata"].get("annotations", {}).get(_CONFIG_HASH_ANNOTATION) != expected:
            return f"{name_of(pod)} has yet to restart with the new settings."
    return ""


def _describe_failure(mariadb: Json) -> str:
    failed = get_condition(mariadb, "Ready").get("reason") == "Failed"
    return _describe_not_ready(mariadb) if failed else ""


def _describe_not_ready(mariadb: Json) -> str:
    if is_condition_true(mariadb, "Ready"):
        return ""
    message = get_condition(mariadb, "Ready").get("message")
    return f"mariadb-operator reports: {message}" if message else "Waiting for mariadb-operator."
