from chandlery.adapters.kube.builtin import (
    DISRUPTION_BUDGET,
    ROLE,
    ROLE_BINDING,
    SERVICE_ACCOUNT,
    STATEFUL_SET,
    VOLUME_CLAIM,
)
from chandlery.contract.kinds.service_status import Address, ServiceCredential, ServiceEndpoint
from chandlery.contract.kinds.user import UserAccess
from chandlery.contract.meta import Json
from chandlery.controller.families.valkey import config
from chandlery.controller.families.valkey.blueprint import CACHE, DEFAULT, READ_ONLY, REPLICAS
from chandlery.controller.families.valkey.kubernetes import files, jobs, members, reports
from chandlery.controller.families.valkey.kubernetes.blueprint import BLUEPRINT
from chandlery.controller.planes.credentials import build_connection_values
from chandlery.controller.planes.interface import Engine
from chandlery.controller.planes.kubernetes import objects, stateful
from chandlery.controller.planes.kubernetes.instance_spec import InstanceSpec
from chandlery.controller.planes.kubernetes.live_objects import LiveObjects
from chandlery.controller.planes.kubernetes.workload import (
    CompletedBackup,
    MetricQuery,
    ObservedState,
    Workload,
)
from chandlery.controller.planes.logins import ADMIN_LOGIN

_PORTS = {files.PORT: files.PORT}
_PROXY_PORTS = {files.PORT: files.TENANT_PORT_NAME}
_POD_NAME_LABEL = "statefulset.kubernetes.io/pod-name"
# The primary reports how far each replica has got, by that one's host.
_LAG_QUERY = (
    "label_replace(redis_master_repl_offset{$pods}"
    " - on (pod) group_right redis_connected_slave_offset_bytes{$pods,slave_port!='0'},"
    ' "pod", "$$1", "slave_ip", "([^.]*).*")'
)


class ValkeyWorkload(Workload):
    blueprint = BLUEPRINT
    version_series = ("9",)
    kinds = (VOLUME_CLAIM, SERVICE_ACCOUNT, ROLE, ROLE_BINDING, DISRUPTION_BUDGET, STATEFUL_SET)
    roles = {DEFAULT: None, READ_ONLY: UserAccess.READ_ONLY}
    internal_roles = (ADMIN_LOGIN, files.EXPORTER_LOGIN)
    ports = (files.PORT, files.PROXY_PORT)
    main_container = members.CONTAINER
    backup_format = "valkey-rdb"

    def build_manifests(self, site: InstanceSpec) -> list[Json]:
        if not site.is_serving:
            return [
                *([] if site.is_drill else stateful.build_volume_claims(site)[:1]),
                jobs.build_restore_job(site),
            ]
        return [
            objects.build_secret(site, files.secret_name(site), files.build_secret_data(site)),
            *stateful.build_volume_claims(site),
            *reports.build_rbac(site),
            stateful.build_headless_service(site, _PORTS),
            *(
                _build_replicated_manifests(site)
                if site.member_count > 1
                else _build_standalone_manifests(site)
            ),
            members.build_stateful_set(site),
        ]

    def observe(self, site: InstanceSpec, live: LiveObjects) -> ObservedState:
        if not site.is_serving:
            return stateful.observe_restore(site, live)
        told = [reports.parse_report(each) for each in live.pods(site.selector)]
        ready = [each for each in told if each.member.ready]
        serving = any(each.member.role == reports.PRIMARY for each in ready)
        missing = stateful.check_rollout(
            site,
            live,
            self.main_container,
            members.image(site),
            stopped=site.configuration.hibernated,
        )
        names = {CACHE: site.name_prefix} | (
            {REPLICAS: _replicas_service_name(site)} if site.member_count > 1 else {}
        )
        # Any other member is out of the Services, and reads the file when it starts.
        current = all(each.logins_hash == files.logins_hash(site) for each in ready)
        return ObservedState(
            members=[each.member for each in told],
            serving=serving,
            pending_message=missing or _describe_pending(site, told),
            logins_applied=not missing if site.configuration.hibernated else serving and current,
            at_connection_limit=any(each.at_connection_limit for each in ready),
            endpoints={
                key: Address(host=site.service_host(name), port=files.PORT)
                for key, name in names.items()
            },
        )

    def build_backup_manifests(self, site: InstanceSpec, name: str) -> list[Json]:
        return [jobs.build_backup_job(site, name)]

    def poll_backup(
        self, site: InstanceSpec, name: str, live: LiveObjects
    ) -> CompletedBackup | None:
        return stateful.poll_backup_job(live, stateful.backup_job_name(site, name))

    def connection_values(
        self, engine: Engine, credential: ServiceCredential, endpoint: ServiceEndpoint
    ) -> dict[str, str]:
        return build_connection_values(engine, credential, endpoint.addresses[0], "rediss")

    def default_endpoint(self, site: InstanceSpec, role: str) -> str | None:
        return REPLICAS if role == READ_ONLY and site.member_count > 1 else None

    def settings_problem(self, engine: Engine) -> str | None:
        if engine.configuration.instances == 2:
            return "Of two Sentinels, one is no majority. Choose one member, or three or more."
        return config.find_problem(engine)

    def metric_queries(self, site: InstanceSpec) -> dict[str, MetricQuery]:
        return {
            "connections": MetricQuery(
                "redis_connected_clients{$pods}", config.maxclients(site.engine)
            ),
            "commands": MetricQuery("redis_commands_processed_total{$pods}"),
            "dataset": MetricQuery("redis_memory_used_bytes{$pods}", config.maxmemory(site.engine)),
            "lag": MetricQuery(_LAG_QUERY),
        }


def _replicas_service_name(site: InstanceSpec) -> str:
    return f"{site.name_prefix}-replicas"


def _build_standalone_manifests(site: InstanceSpec) -> list[Json]:
    return [objects.build_service(site, site.name_prefix, site.selector, _PROXY_PORTS)]


def _build_replicated_manifests(site: InstanceSpec) -> list[Json]:
    by_role = {site.name_prefix: reports.PRIMARY, _replicas_service_name(site): reports.REPLICA}
    inner = _PORTS | {files.SENTINEL_PORT: files.SENTINEL_PORT}
    budget = {
        "maxUnavailable": 1,
        "selector": {"matchLabels": site.selector},
        "unhealthyPodEvictionPolicy": "AlwaysAllow",
    }
    return [
        *(
            objects.build_service(
                site, name, site.selector | {reports.ROLE_LABEL: role}, _PROXY_PORTS
            )
            for name, role in by_role.items()
        ),
        *(
            objects.build_service(
                site, each, {_POD_NAME_LABEL: each}, inner, publishNotReadyAddresses=True
            )
            for each in stateful.pod_names(site)
        ),
        site.build_manifest(DISRUPTION_BUDGET, site.name, spec=budget),
    ]


def _describe_pending(site: InstanceSpec, told: list[reports.ValkeyPodReport]) -> str:
    for each in told:
        if not each.member.ready:
            return f"{each.member.name} has not reported its role."
        if each.settings_hash != files.settings_hash(site):
            return f"{each.member.name} has yet to take the new settings."
        if site.member_count > 1 and not each.failover_ready:
            return "Arming failover."
    primaries = sum(each.member.role == reports.PRIMARY for each in told)
    return "Waiting for one member to be the primary." if told and primaries != 1 else ""
