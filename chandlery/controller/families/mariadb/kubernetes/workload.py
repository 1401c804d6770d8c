import hashlib
from collections.abc import Sequence

from chandlery.adapters.kube.builtin import VOLUME_CLAIM
from chandlery.contract.kinds.service_status import Address, Member
from chandlery.contract.meta import Json, get_path
from chandlery.controller.families.mariadb.blueprint import BACKUP_FORMAT, JDBC_URL_TEMPLATE
from chandlery.controller.families.mariadb.kubernetes import server, users
from chandlery.controller.families.mariadb.kubernetes.blueprint import BLUEPRINT
from chandlery.controller.families.mysql.blueprint import READ_WRITE
from chandlery.controller.families.mysql.kubernetes import backups, jobs, settings
from chandlery.controller.families.mysql.kubernetes.common import BaseMySqlWorkload
from chandlery.controller.planes.credentials import get_password
from chandlery.controller.planes.kubernetes import objects, readiness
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

    def build_backup_tools(self, site: InstanceSpec) -> backups.MySqlBackupTools:
        return server.build_backup_tools(site)

    def first_volume(self, site: InstanceSpec) -> backups.MemberVolume:
        return server.member_volume(site, 0)

    def build_backup_manifests(self, site: InstanceSpec, name: str, member: int = 0) -> list[Json]:
        client, volume = self.build_job_client(site), server.member_volume(site, member)
        return [
            backups.build_volume_backup_job(
                site, client, self.build_backup_tools(site), name, member, volume
            )
        ]

    def backup_manifests_to_apply(
        self, site: InstanceSpec, name: str, live: LiveObjects
    ) -> list[Json]:
        """Copies the primary, which has every commit. A Job that has begun is never changed."""
        primary = get_path(live.get(server.MARIADB, site.name), "status.currentPrimaryPodIndex")
        return self.build_backup_manifests(site, name, primary or 0)

    def build_server_manifests(self, site: InstanceSpec) -> list[Json]:
        root = {jobs.ROOT_PASSWORD_KEY: get_password(site.engine, ADMIN_LOGIN)}
        return [
            objects.build_secret(site, jobs.root_secret_name(site), root),
            server.build_manifest(site),
            *users.build_manifests(site),
            *(server.build_services(site) if site.is_serving else ()),
        ]

    def observe_servers(self, site: InstanceSpec, live: LiveObjects) -> ObservedState:
        found, labels = live.get(server.MARIADB, site.name), server.member_labels(site.name)
        pods, primary = live.pods(labels), get_path(found, "status.currentPrimary")
        members = [
            Member(
                name=name_of(each),
                role="primary" if name_of(each) == primary else "replica",
                ready=is_condition_true(each, "Ready"),
                state="running" if is_condition_true(each, "Ready") else "starting",
            )
            for each in pods
        ]
        return ObservedState(
            members,
            serving=any(each.ready and each.role == "primary" for each in members),
            pending_message=_describe_failure(found)
            or readiness.check_pods(
                site, pods, site.member_count, self.main_container, server.image(site)
            )
            or _describe_pending_settings(site, pods)
            or readiness.check_volumes(site, live.all(VOLUME_CLAIM, labels))
            or _describe_not_ready(found),
            logins_applied=users.are_ready(site, live),
            endpoints={
                endpoint: Address(host=site.service_host(name), port=jobs.PORT)
                for endpoint, name in server.service_names(site).items()
            },
        )

    def build_job_client(self, site: InstanceSpec) -> jobs.MySqlJobClient:
        return jobs.MySqlJobClient(
            image=server.image(site),
            program="mariadb",
            tzinfo_program="mariadb-tzinfo-to-sql",
            tls_verify_flag="--ssl-verify-server-cert",
            primary_host=server.operator_hosts(site)[READ_WRITE],
            member_hosts=[
                _member_host(site, f"{site.name}-{each}") for each in range(site.member_count)
            ],
        )

    def certificate_hosts(self, site: InstanceSpec, live: LiveObjects) -> list[str]:
        return [_member_host(site, "*")]

    def volume_labels(self, name: str) -> list[dict[str, str]]:
        return [server.member_labels(name)]

    def metric_queries(self, site: InstanceSpec) -> dict[str, MetricQuery]:
        # The exporter is a pod of its own, and names the member as its `target`.
        connected = "mysql_global_status_threads_connected{$pods}"
        by_member = f'label_replace({connected}, "pod", "$$1", "target", "(.+)")'
        return {"connections": MetricQuery(by_member, settings.max_user_connections(site))}


def _member_host(site: InstanceSpec, pod: str) -> str:
    return site.service_host(f"{pod}.{site.name}-internal")


def _describe_pending_settings(site: InstanceSpec, pods: Sequence[Json]) -> str:
    wanted = hashlib.sha256(server.render_option_file(site).encode()).hexdigest()
    for each in pods:
        if each["metadata"].get("annotations", {}).get(_CONFIG_HASH_ANNOTATION) != wanted:
            return f"{name_of(each)} has yet to restart with the new settings."
    return ""


def _describe_failure(found: Json) -> str:
    return (
        _describe_not_ready(found)
        if get_condition(found, "Ready").get("reason") == "Failed"
        else ""
    )


def _describe_not_ready(found: Json) -> str:
    if is_condition_true(found, "Ready"):
        return ""
    said = get_condition(found, "Ready").get("message")
    return f"mariadb-operator reports: {said}" if said else "Waiting for mariadb-operator."
