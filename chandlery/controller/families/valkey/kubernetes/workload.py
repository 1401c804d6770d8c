"""Runs Valkey on Kubernetes as a StatefulSet, with Sentinel when it has replicas."""

from chandlery.adapters.kube.builtin import (
    DISRUPTION_BUDGET,
    ROLE,
    ROLE_BINDING,
    SERVICE_ACCOUNT,
    STATEFUL_SET,
    VOLUME_CLAIM,
)
from chandlery.contract.kinds.service_status import ServiceCredential, ServiceEndpoint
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

    def build_manifests(self, instance: InstanceSpec) -> list[Json]:
        if not instance.is_serving:
            claims = [] if instance.is_drill else stateful.build_volume_claims(instance)[:1]
            return [*claims, jobs.build_restore_job(instance)]
        secret_data = files.build_secret_data(instance)
        return [
            objects.build_secret(instance, files.secret_name(instance), secret_data),
            *stateful.build_volume_claims(instance),
            *reports.build_rbac(instance),
            stateful.build_headless_service(instance, _PORTS),
            *(
                _build_replicated_manifests(instance)
                if instance.member_count > 1
                else _build_standalone_manifests(instance)
            ),
            members.build_stateful_set(instance),
        ]

    def observe(self, instance: InstanceSpec, live: LiveObjects) -> ObservedState:
        if not instance.is_serving:
            return stateful.observe_restore(instance, live)
        statuses = [reports.parse_report(pod) for pod in live.pods(instance.selector)]
        ready = [status for status in statuses if status.member.ready]
        serving = any(status.member.role == reports.PRIMARY for status in ready)
        image, stopped = members.image(instance), instance.configuration.hibernated
        pending = stateful.check_rollout(
            instance, live, self.main_container, image, stopped=stopped
        )
        names = {CACHE: instance.name_prefix}
        if instance.member_count > 1:
            names[REPLICAS] = _replicas_service_name(instance)
        # Any other member is out of the Services, and reads the file when it starts.
        current = all(status.logins_hash == files.logins_hash(instance) for status in ready)
        return ObservedState(
            members=[status.member for status in statuses],
            serving=serving,
            pending_message=pending or _describe_pending(instance, statuses),
            logins_applied=not pending if stopped else serving and current,
            at_connection_limit=any(status.at_connection_limit for status in ready),
            endpoints={
                key: instance.service_address(name, files.PORT) for key, name in names.items()
            },
        )

    def build_backup_manifests(self, instance: InstanceSpec, name: str) -> list[Json]:
        return [jobs.build_backup_job(instance, name)]

    def poll_backup(
        self, instance: InstanceSpec, name: str, live: LiveObjects
    ) -> CompletedBackup | None:
        return stateful.poll_backup_job(live, stateful.backup_job_name(instance, name))

    def connection_values(
        self, engine: Engine, credential: ServiceCredential, endpoint: ServiceEndpoint
    ) -> dict[str, str]:
        return build_connection_values(engine, credential, endpoint.addresses[0], "rediss")

    def default_endpoint(self, instance: InstanceSpec, role: str) -> str | None:
        return REPLICAS if role == READ_ONLY and instance.member_count > 1 else None

    def settings_problem(self, engine: Engine) -> str | None:
        if engine.configuration.instances == 2:
            return "Of two Sentinels, one is no majority. Choose one member, or three or more."
        return config.find_problem(engine)

    def metric_queries(self, instance: InstanceSpec) -> dict[str, MetricQuery]:
        clients, memory = config.maxclients(instance.engine), config.maxmemory(instance.engine)
        return {
            "connections": MetricQuery("redis_connected_clients{$pods}", clients),
            "commands": MetricQuery("redis_commands_processed_total{$pods}"),
            "dataset": MetricQuery("redis_memory_used_bytes{$pods}", memory),
            "lag": MetricQuery(_LAG_QUERY),
        }


def _replicas_service_name(instance: InstanceSpec) -> str:
    return f"{instance.name_prefix}-replicas"


def _build_standalone_manifests(instance: InstanceSpec) -> list[Json]:
    return [objects.build_service(instance, instance.name_prefix, instance.selector, _PROXY_PORTS)]


def _build_replicated_manifests(instance: InstanceSpec) -> list[Json]:
    by_role = {
        instance.name_prefix: reports.PRIMARY,
        _replicas_service_name(instance): reports.REPLICA,
    }
    inner = _PORTS | {files.SENTINEL_PORT: files.SENTINEL_PORT}
    budget = {
        "maxUnavailable": 1,
        "selector": {"matchLabels": instance.selector},
        "unhealthyPodEvictionPolicy": "AlwaysAllow",
    }
    return [
        *(
            objects.build_service(
                instance, name, instance.selector | {reports.ROLE_LABEL: role}, _PROXY_PORTS
            )
            for name, role in by_role.items()
        ),
        *(
            objects.build_service(
                instance, pod, {_POD_NAME_LABEL: pod}, inner, publishNotReadyAddresses=True
            )
            for pod in stateful.pod_names(instance)
        ),
        instance.build_manifest(DISRUPTION_BUDGET, instance.name, spec=budget),
    ]


def _describe_pending(instance: InstanceSpec, statuses: list[reports.ValkeyPodReport]) -> str:
    for status in statuses:
        if not status.member.ready:
            return f"{status.member.name} has not reported its role."
        if status.settings_hash != files.settings_hash(instance):
            return f"{status.member.name} has yet to take the new settings."
        if instance.member_count > 1 and not status.failover_ready:
            return "Arming failover."
    primaries = sum(status.member.role == reports.PRIMARY for status in statuses)
    return "Waiting for one member to be the primary." if statuses and primaries != 1 else ""
