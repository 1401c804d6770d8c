"""Runs PostgreSQL on Kubernetes with the CloudNativePG operator."""

import json

from chandlery.adapters.kube.builtin import VOLUME_CLAIM
from chandlery.contract.kinds.common import Capability
from chandlery.contract.kinds.service_status import ServiceCredential, ServiceEndpoint
from chandlery.contract.kinds.user import UserAccess
from chandlery.contract.meta import ApiType, Json, get_path, utc_now
from chandlery.contract.rules.plans import major_version
from chandlery.controller.families.postgresql import credentials
from chandlery.controller.families.postgresql.blueprint import BREAK_GLASS, OWNER, READONLY
from chandlery.controller.families.postgresql.kubernetes import (
    barman,
    cluster,
    endpoints,
    maintenance,
    names,
    observation,
    roles,
    sql_jobs,
    tuning,
)
from chandlery.controller.families.postgresql.kubernetes.blueprint import BLUEPRINT, GATEWAY, PUBLIC
from chandlery.controller.planes.interface import Engine
from chandlery.controller.planes.kubernetes import readiness
from chandlery.controller.planes.kubernetes.instance_spec import InstanceSpec
from chandlery.controller.planes.kubernetes.live_objects import LiveObjects, get_container, name_of
from chandlery.controller.planes.kubernetes.workload import (
    CompletedBackup,
    MetricQuery,
    ObservedState,
    RequiredOperator,
    SupportsArchive,
    SupportsBackupSchedule,
    SupportsSwitchover,
    Workload,
)
from chandlery.controller.planes.logins import ADMIN_LOGIN

_MIN_DIRECT_TLS_MAJOR = 17


class CloudNativePG(Workload, SupportsArchive, SupportsBackupSchedule, SupportsSwitchover):
    blueprint = BLUEPRINT
    version_series = ("14", "15", "16", "17", "18")
    operators = (
        RequiredOperator(
            "CloudNativePG",
            "1.30.0",
            (names.CLUSTER, names.POOLER, names.BACKUP, names.SCHEDULED_BACKUP),
            "app.kubernetes.io/name=cloudnative-pg",
            "cnpg-system",
        ),
        RequiredOperator(
            "the Barman Cloud plugin",
            "0.14.0",
            (names.OBJECT_STORE,),
            "app.kubernetes.io/name=plugin-barman-cloud",
            "cnpg-system",
        ),
    )
    kinds = (
        names.OBJECT_STORE,
        names.CLUSTER,
        names.POOLER,
        names.TLS_ROUTE,
        names.BACKUP,
        names.SCHEDULED_BACKUP,
    )
    roles = {OWNER: None, READONLY: UserAccess.READ_ONLY}
    internal_roles = (ADMIN_LOGIN,)
    ports, main_container, tls_negotiation = (names.PORT,), names.CONTAINER, "postgres"
    backup_format = "barman-cloud"
    capabilities = (
        Capability.POINT_IN_TIME_RECOVERY,
        Capability.BREAK_GLASS,
        Capability.CONNECTION_POOLER,
    )
    break_glass_login = BREAK_GLASS
    reserved_connections = 3  # The default of superuser_reserved_connections.
    tls_secret_labels = names.RELOAD_LABELS

    recovery_window = staticmethod(barman.recovery_window)
    prunable_archive_keys = staticmethod(barman.prunable_archive_keys)

    def observe(self, instance: InstanceSpec, live: LiveObjects) -> ObservedState:
        return observation.observe(instance, live)

    def poll_backup(
        self, instance: InstanceSpec, name: str, live: LiveObjects
    ) -> CompletedBackup | None:
        return barman.poll_backup(instance, name, live)

    def read_login_parameters(self, instance: InstanceSpec, live: LiveObjects) -> Json:
        spec = live.get(names.CLUSTER, instance.name)["spec"]
        [app] = spec["bootstrap"].values()
        has_readonly = any(role["name"] == READONLY for role in spec["managed"]["roles"])
        return {"database": app["database"], "owner": app["owner"], "readonlyRole": has_readonly}

    def build_privilege_manifests(self, instance: InstanceSpec) -> list[Json]:
        managed = {"managed": {"roles": roles.managed_roles(instance)}}
        return [
            maintenance.initial_job(instance),
            instance.build_manifest(names.CLUSTER, instance.name, spec=managed),
        ]

    def build_manifests(self, instance: InstanceSpec) -> list[Json]:
        jobs = [
            sql_jobs.logins_job(instance),
            # A retained engine's settings are no longer known, so this Job might never pass.
            *([] if instance.retained else [sql_jobs.settings_check_job(instance)]),
            *maintenance.build_jobs(instance),
            *sql_jobs.origin_switch_wal_jobs(instance),
            *filter(None, [sql_jobs.replay_check_job(instance)]),
        ]
        return [
            *roles.build_secrets(instance),
            *([sql_jobs.build_admin_secret(instance)] if instance.is_serving else []),
            *cluster.build_manifests(instance),
            *endpoints.build_manifests(instance),
            *([] if instance.configuration.hibernated else jobs),
        ]

    def build_backup_manifests(self, instance: InstanceSpec, name: str) -> list[Json]:
        return [barman.build_backup(instance, name)]

    def list_scheduled_backups(self, instance: InstanceSpec, live: LiveObjects) -> list[str]:
        backups = live.all(names.BACKUP, {"cnpg.io/scheduled-backup": instance.name})
        return [name_of(backup) for backup in backups]

    def build_archive_job(self, instance: InstanceSpec) -> Json:
        job = sql_jobs.switch_wal_job(instance, instance.name_prefix)
        # A restore in place has one of the same name.
        job["metadata"]["name"] += "-now"
        return job

    def connection_values(
        self, engine: Engine, credential: ServiceCredential, endpoint: ServiceEndpoint
    ) -> dict[str, str]:
        keys = credentials.connection_values(engine, credential, endpoint)
        if endpoint.name == GATEWAY:
            keys["uri"] += "&sslnegotiation=direct"
            keys |= {"sslnegotiation": "direct", "tls-server-name": keys["host"]}
        return keys

    def username(self, engine: Engine, role: str) -> str | None:
        parameters = engine.configuration.parameters
        if role == OWNER:
            return str(parameters["owner"])
        return READONLY if parameters["readonlyRole"] else None

    def settings_problem(self, engine: Engine) -> str | None:
        config = engine.configuration
        old = int(major_version(config.engine_version)) < _MIN_DIRECT_TLS_MAJOR
        if old and get_path(config.parameters, "expose.type") == GATEWAY:
            return f"The gateway needs PostgreSQL {_MIN_DIRECT_TLS_MAJOR} or newer."
        return tuning.check_settings(config)

    def certificate_hosts(self, instance: InstanceSpec, live: LiveObjects) -> list[str]:
        addresses = endpoints.get_addresses(instance, live)
        return [address.host for name in (GATEWAY, PUBLIC) if (address := addresses.get(name))]

    def volume_labels(self, name: str) -> list[dict[str, str]]:
        return [{names.CLUSTER_LABEL: name}]

    def volume_claims_to_expand(self, instance: InstanceSpec, live: LiveObjects) -> list[Json]:
        """Returns every claim, since the operator does not grow a disk that is already full."""
        return live.all(VOLUME_CLAIM, {names.CLUSTER_LABEL: instance.name})

    def is_pod_outdated(self, instance: InstanceSpec, live: LiveObjects, pod: Json) -> bool:
        return not readiness.has_desired_resources(instance, get_container(pod, names.CONTAINER))

    def build_promotion_patch(
        self, instance: InstanceSpec, live: LiveObjects, member: str
    ) -> tuple[ApiType, Json] | None:
        """Builds the status patch that `kubectl cnpg promote` would send."""
        if get_path(live.get(names.CLUSTER, instance.name), "status.targetPrimary") == member:
            return None
        return names.CLUSTER, {
            "targetPrimary": member,
            "targetPrimaryTimestamp": f"{utc_now():%Y-%m-%dT%H:%M:%S.%fZ}",
            "phase": "Switchover in progress",
            "phaseReason": f"Switching over to {member}",
        }

    def metric_queries(self, instance: InstanceSpec) -> dict[str, MetricQuery]:
        limit = int(tuning.build_parameters(instance.configuration)["max_connections"])
        lag = "cnpg_pg_stat_replication_replay_diff_bytes{$pods}"
        return {
            "connections": MetricQuery("sum by (pod) (cnpg_backends_total{$pods})", limit),
            "transactions": MetricQuery("cnpg_pg_stat_database_xact_commit{$pods}"),
            "lag": MetricQuery(f'label_replace({lag}, "pod", "$$1", "application_name", "(.*)")'),
        }

    def format_log(self, log: str) -> str:
        """Extracts PostgreSQL's own records from the operator's JSON log lines."""
        return "".join(map(_format_log_line, log.splitlines()))


def _format_log_line(line: str) -> str:
    try:
        entry = json.loads(line)
        if entry["logger"] != "postgres" or not (record := entry["record"]):
            return ""
        return f"{record['log_time']} {record['error_severity']}:  {record['message']}\n"
    except (ValueError, KeyError, TypeError, RecursionError):
        return ""
