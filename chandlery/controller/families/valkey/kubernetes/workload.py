from chandlery.adapters.kube.builtin import (
    DISRUPTION_BUDGET,
    ROLE,
    ROLE_BINDING,
    SERVICE_ACCOUNT,
    STATEFUL_SET,
    VOLUME_CLAIM,
)
from chandlery.contract.kinds.service_status import Address, Credential, Endpoint
from chandlery.contract.kinds.user import Access
from chandlery.contract.meta import Json
from chandlery.controller.families.valkey import config
from chandlery.controller.families.valkey.blueprint import CACHE, DEFAULT, READ_ONLY, REPLICAS
from chandlery.controller.families.valkey.kubernetes import files, jobs, members, reports
from chandlery.controller.families.valkey.kubernetes.blueprint import BLUEPRINT
from chandlery.controller.planes.credentials import delivered
from chandlery.controller.planes.interface import Engine
from chandlery.controller.planes.kubernetes import objects, stateful
from chandlery.controller.planes.kubernetes.live import Live
from chandlery.controller.planes.kubernetes.site import Site
from chandlery.controller.planes.kubernetes.workload import Query, Sight, Taken, Workload
from chandlery.controller.planes.logins import ADMIN

_PORTS = {files.PORT: files.PORT}
_THROUGH_PROXY = {files.PORT: files.TENANT_PORT_NAME}
_POD_NAME = "statefulset.kubernetes.io/pod-name"
# The primary reports how far each replica has got, by that one's host.
_LAG = (
    "label_replace(redis_master_repl_offset{$pods}"
    " - on (pod) group_right redis_connected_slave_offset_bytes{$pods,slave_port!='0'},"
    ' "pod", "$$1", "slave_ip", "([^.]*).*")'
)


class Valkey(Workload):
    blueprint = BLUEPRINT
    version_series = ("9",)
    kinds = (VOLUME_CLAIM, SERVICE_ACCOUNT, ROLE, ROLE_BINDING, DISRUPTION_BUDGET, STATEFUL_SET)
    roles = {DEFAULT: None, READ_ONLY: Access.READ_ONLY}
    internal_roles = (ADMIN, files.METRICS)
    ports = (files.PORT, files.PROXY_PORT)
    main_container = members.CONTAINER
    backup_format = "valkey-rdb"

    def build_manifests(self, site: Site) -> list[Json]:
        if not site.is_serving:
            return [*([] if site.is_drill else stateful.claims(site)[:1]), jobs.loading(site)]
        return [
            objects.secret(site, files.secret_name(site), files.contents(site)),
            *stateful.claims(site),
            *reports.rights(site),
            stateful.headless_service(site, _PORTS),
            *(_of_several(site) if site.member_count > 1 else _of_one(site)),
            members.stateful_set(site),
        ]

    def observe(self, site: Site, live: Live) -> Sight:
        if not site.is_serving:
            return stateful.of_loading(site, live)
        told = [reports.report_of(each) for each in live.pods(site.selector)]
        ready = [each for each in told if each.member.ready]
        serving = any(each.member.role == reports.PRIMARY for each in ready)
        missing = stateful.missing(
            site,
            live,
            self.main_container,
            members.image(site),
            stopped=site.configuration.hibernated,
        )
        names = {CACHE: site.name_prefix} | (
            {REPLICAS: _replicas(site)} if site.member_count > 1 else {}
        )
        # Any other member is out of the Services, and reads the file when it starts.
        current = all(each.logins_hash == files.logins_mark(site) for each in ready)
        return Sight(
            members=[each.member for each in told],
            serving=serving,
            pending_message=missing or _unsettled(site, told),
            logins_applied=not missing if site.configuration.hibernated else serving and current,
            at_connection_limit=any(each.at_connection_limit for each in ready),
            endpoints={
                key: Address(host=site.service_host(name), port=files.PORT)
                for key, name in names.items()
            },
        )

    def build_backup_manifests(self, site: Site, name: str) -> list[Json]:
        return [jobs.backup(site, name)]

    def poll_backup(self, site: Site, name: str, live: Live) -> Taken | None:
        return stateful.taken(site, name, live)

    def connection_values(
        self, engine: Engine, credential: Credential, endpoint: Endpoint
    ) -> dict[str, str]:
        return delivered(engine, credential, endpoint.addresses[0], "rediss")

    def default_endpoint(self, site: Site, role: str) -> str | None:
        return REPLICAS if role == READ_ONLY and site.member_count > 1 else None

    def settings_problem(self, engine: Engine) -> str | None:
        if engine.configuration.instances == 2:
            return "Of two Sentinels, one is no majority. Choose one member, or three or more."
        return config.problem(engine)

    def metric_queries(self, site: Site) -> dict[str, Query]:
        return {
            "connections": Query("redis_connected_clients{$pods}", config.maxclients(site.engine)),
            "commands": Query("redis_commands_processed_total{$pods}"),
            "dataset": Query("redis_memory_used_bytes{$pods}", config.maxmemory(site.engine)),
            "lag": Query(_LAG),
        }


def _replicas(site: Site) -> str:
    return f"{site.name_prefix}-replicas"


def _of_one(site: Site) -> list[Json]:
    return [objects.service(site, site.name_prefix, site.selector, _THROUGH_PROXY)]


def _of_several(site: Site) -> list[Json]:
    by_role = {site.name_prefix: reports.PRIMARY, _replicas(site): reports.REPLICA}
    inner = _PORTS | {files.SENTINEL_PORT: files.SENTINEL_PORT}
    budget = {
        "maxUnavailable": 1,
        "selector": {"matchLabels": site.selector},
        "unhealthyPodEvictionPolicy": "AlwaysAllow",
    }
    return [
        *(
            objects.service(site, name, site.selector | {reports.ROLE_LABEL: role}, _THROUGH_PROXY)
            for name, role in by_role.items()
        ),
        *(
            objects.service(site, each, {_POD_NAME: each}, inner, publishNotReadyAddresses=True)
            for each in stateful.pod_names(site)
        ),
        site.build_manifest(DISRUPTION_BUDGET, site.name, spec=budget),
    ]


def _unsettled(site: Site, told: list[reports.Report]) -> str:
    for each in told:
        if not each.member.ready:
            return f"{each.member.name} has not reported its role."
        if each.settings_hash != files.settings_mark(site):
            return f"{each.member.name} has yet to take the new settings."
        if site.member_count > 1 and not each.failover_ready:
            return "Arming failover."
    primaries = sum(each.member.role == reports.PRIMARY for each in told)
    return "Waiting for one member to be the primary." if told and primaries != 1 else ""
