import hashlib
from collections.abc import Sequence

from chandlery.adapters.kube.builtin import VOLUME_CLAIM
from chandlery.contract.kinds.service_status import Address, Member
from chandlery.contract.meta import Json, value_at
from chandlery.controller.families.mariadb.kubernetes import server, users
from chandlery.controller.families.mariadb.kubernetes.blueprint import BLUEPRINT
from chandlery.controller.families.mariadb.local.server import MariaDb
from chandlery.controller.families.mysql.blueprint import READ_WRITE
from chandlery.controller.families.mysql.kubernetes import backups, jobs, settings
from chandlery.controller.families.mysql.kubernetes.common import SqlWorkload
from chandlery.controller.planes.credentials import password
from chandlery.controller.planes.kubernetes import evidence, objects
from chandlery.controller.planes.kubernetes.live import Live, condition, holds, name_of
from chandlery.controller.planes.kubernetes.site import Site
from chandlery.controller.planes.kubernetes.workload import Operator, Query, Sight
from chandlery.controller.planes.logins import ADMIN

_CONFIG_HASH = "k8s.mariadb.com/config"


class MariaDbWorkload(SqlWorkload):
    blueprint = BLUEPRINT
    version_series = ("10.11", "11.4", "11.8")
    # The MariaDB goes first: while it exists, the others' finalizers wait for it to answer.
    kinds = (VOLUME_CLAIM, users.GRANT, users.USER, server.MARIADB)
    server_kind = server.MARIADB
    operators = (
        Operator(
            "mariadb-operator",
            server.OPERATOR_VERSION,
            kinds[1:],
            "app.kubernetes.io/name=mariadb-operator",
            "mariadb-operator",
        ),
    )
    ports = (jobs.PORT,)
    main_container = "mariadb"
    backup_format, jdbc_url_template = MariaDb.backup_format, MariaDb.jdbc_url_template
    tls_secret_labels = server.WATCHED
    collations = (*settings.COLLATIONS, "utf8mb4_uca1400_ai_ci", "utf8mb4_uca1400_as_cs")
    sql_modes = (*settings.MODES, server.NO_AUTO_CREATE_USER)
    sync_statement = "SET wsrep_sync_wait = 1"

    def build_backup_tools(self, site: Site) -> backups.Programs:
        return server.programs(site)

    def first_volume(self, site: Site) -> backups.Volume:
        return server.volume(site, 0)

    def build_backup_manifests(self, site: Site, name: str, member: int = 0) -> list[Json]:
        client, volume = self.build_job_client(site), server.volume(site, member)
        return [
            backups.dump_beside(site, client, self.build_backup_tools(site), name, member, volume)
        ]

    def backup_manifests_to_apply(self, site: Site, name: str, live: Live) -> list[Json]:
        """Copies the primary, which has every commit. A Job that has begun is never changed."""
        primary = value_at(live.get(server.MARIADB, site.name), "status.currentPrimaryPodIndex")
        return self.build_backup_manifests(site, name, primary or 0)

    def build_server_manifests(self, site: Site) -> list[Json]:
        root = {jobs.ROOT_KEY: password(site.engine, ADMIN)}
        return [
            objects.secret(site, jobs.root_secret(site), root),
            server.manifest(site),
            *users.manifests(site),
            *(server.services(site) if site.is_serving else ()),
        ]

    def observe_servers(self, site: Site, live: Live) -> Sight:
        found, labels = live.get(server.MARIADB, site.name), server.members_labels(site.name)
        pods, primary = live.pods(labels), value_at(found, "status.currentPrimary")
        members = [
            Member(
                name=name_of(each),
                role="primary" if name_of(each) == primary else "replica",
                ready=holds(each, "Ready"),
                state="running" if holds(each, "Ready") else "starting",
            )
            for each in pods
        ]
        return Sight(
            members,
            serving=any(each.ready and each.role == "primary" for each in members),
            pending_message=_complaint(found)
            or evidence.of_pods(
                site, pods, site.member_count, self.main_container, server.image(site)
            )
            or _of_settings(site, pods)
            or evidence.of_volumes(site, live.all(VOLUME_CLAIM, labels))
            or _unready(found),
            logins_applied=users.made(site, live),
            endpoints={
                endpoint: Address(host=site.service_host(name), port=jobs.PORT)
                for endpoint, name in server.service_names(site).items()
            },
        )

    def build_job_client(self, site: Site) -> jobs.Client:
        return jobs.Client(
            image=server.image(site),
            program="mariadb",
            tzinfo_program="mariadb-tzinfo-to-sql",
            tls_verify_flag="--ssl-verify-server-cert",
            primary_host=server.operators_hosts(site)[READ_WRITE],
            member_hosts=[
                _member_host(site, f"{site.name}-{each}") for each in range(site.member_count)
            ],
        )

    def certificate_hosts(self, site: Site, live: Live) -> list[str]:
        return [_member_host(site, "*")]

    def volume_labels(self, name: str) -> list[dict[str, str]]:
        return [server.members_labels(name)]

    def metric_queries(self, site: Site) -> dict[str, Query]:
        # The exporter is a pod of its own, and names the member as its `target`.
        connected = "mysql_global_status_threads_connected{$pods}"
        by_member = f'label_replace({connected}, "pod", "$$1", "target", "(.+)")'
        return {"connections": Query(by_member, settings.most_connections(site))}


def _member_host(site: Site, pod: str) -> str:
    return site.service_host(f"{pod}.{site.name}-internal")


def _of_settings(site: Site, pods: Sequence[Json]) -> str:
    wanted = hashlib.sha256(server.option_file(site).encode()).hexdigest()
    for each in pods:
        if each["metadata"].get("annotations", {}).get(_CONFIG_HASH) != wanted:
            return f"{name_of(each)} has yet to restart with the new settings."
    return ""


def _complaint(found: Json) -> str:
    return _unready(found) if condition(found, "Ready").get("reason") == "Failed" else ""


def _unready(found: Json) -> str:
    if holds(found, "Ready"):
        return ""
    said = condition(found, "Ready").get("message")
    return f"mariadb-operator reports: {said}" if said else "Waiting for mariadb-operator."
