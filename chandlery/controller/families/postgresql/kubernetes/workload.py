import json

from chandlery.adapters.kube.builtin import VOLUME_CLAIM
from chandlery.contract.kinds.common import Capability
from chandlery.contract.kinds.service_status import Credential, Endpoint
from chandlery.contract.kinds.user import Access
from chandlery.contract.meta import ApiType, Json, utc_now, value_at
from chandlery.contract.rules.plans import major_of
from chandlery.controller.families.postgresql import credentials
from chandlery.controller.families.postgresql.blueprint import OWNER, READONLY
from chandlery.controller.families.postgresql.kubernetes import (
    barman,
    checks,
    cluster,
    fronts,
    names,
    roles,
    sight,
    tuning,
    upkeep,
)
from chandlery.controller.families.postgresql.kubernetes.blueprint import (
    ADMIN,
    BLUEPRINT,
    GATEWAY,
    PUBLIC,
)
from chandlery.controller.planes.interface import Engine
from chandlery.controller.planes.kubernetes import evidence
from chandlery.controller.planes.kubernetes.live import Live, container_of, name_of
from chandlery.controller.planes.kubernetes.site import Site
from chandlery.controller.planes.kubernetes.workload import Operator, Query, Workload

_FIRST_WITH_DIRECT_TLS = 17


class CloudNativePG(Workload):
    blueprint = BLUEPRINT
    version_series = ("14", "15", "16", "17", "18")
    operators = (
        Operator(
            "CloudNativePG",
            "1.30.0",
            (names.CLUSTER, names.POOLER, names.BACKUP, names.SCHEDULED_BACKUP),
            "app.kubernetes.io/name=cloudnative-pg",
            "cnpg-system",
        ),
        Operator(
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
    roles = {OWNER: None, READONLY: Access.READ_ONLY}
    internal_roles = (ADMIN,)
    ports, main_container, tls_negotiation = (names.PORT,), names.CONTAINER, "postgres"
    backup_format, has_archive = "barman-cloud", True
    capabilities = (
        Capability.POINT_IN_TIME_RECOVERY,
        Capability.BREAK_GLASS,
        Capability.CONNECTION_POOLER,
    )
    reserved_connections = 3  # The default of superuser_reserved_connections.
    tls_secret_labels = names.WATCHED

    observe = staticmethod(sight.observe)
    poll_backup = staticmethod(barman.taken)
    recovery_window = staticmethod(barman.reach)
    prunable_archive_keys = staticmethod(barman.unneeded)

    def read_login_parameters(self, site: Site, live: Live) -> Json:
        spec = live.get(names.CLUSTER, site.name)["spec"]
        [made] = spec["bootstrap"].values()
        has_readonly = any(each["name"] == READONLY for each in spec["managed"]["roles"])
        return {"database": made["database"], "owner": made["owner"], "readonlyRole": has_readonly}

    def build_privilege_manifests(self, site: Site) -> list[Json]:
        managed = {"managed": {"roles": roles.managed(site)}}
        return [upkeep.first(site), site.build_manifest(names.CLUSTER, site.name, spec=managed)]

    def build_manifests(self, site: Site) -> list[Json]:
        jobs = [
            checks.logins(site),
            # A kept engine's settings are no longer known, so this Job might never pass.
            *([] if site.retained else [checks.settings(site)]),
            *upkeep.jobs(site),
            *checks.archive_of_origin(site),
            *filter(None, [checks.replayed(site)]),
        ]
        return [
            *roles.secrets(site),
            *([checks.admin_secret(site)] if site.is_serving else []),
            *cluster.desired(site),
            *fronts.desired(site),
            *([] if site.configuration.hibernated else jobs),
        ]

    def build_backup_manifests(self, site: Site, name: str) -> list[Json]:
        return [barman.backup(site, name)]

    def list_scheduled_backups(self, site: Site, live: Live) -> list[str]:
        begun = live.all(names.BACKUP, {"cnpg.io/scheduled-backup": site.name})
        return [name_of(each) for each in begun]

    def build_archive_job(self, site: Site) -> Json:
        job = checks.archive(site, site.name_prefix)
        # A restore in place has one of the same name.
        job["metadata"]["name"] += "-now"
        return job

    def connection_values(
        self, engine: Engine, credential: Credential, endpoint: Endpoint
    ) -> dict[str, str]:
        keys = credentials.connection(engine, credential, endpoint)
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
        shape = engine.configuration
        old = int(major_of(shape.engine_version)) < _FIRST_WITH_DIRECT_TLS
        if old and value_at(shape.parameters, "expose.type") == GATEWAY:
            return f"The gateway needs PostgreSQL {_FIRST_WITH_DIRECT_TLS} or newer."
        return tuning.problem(shape)

    def certificate_hosts(self, site: Site, live: Live) -> list[str]:
        found = fronts.addresses(site, live)
        return [each.host for name in (GATEWAY, PUBLIC) if (each := found.get(name))]

    def volume_labels(self, name: str) -> list[dict[str, str]]:
        return [{names.CLUSTER_LABEL: name}]

    def volume_claims_to_expand(self, site: Site, live: Live) -> list[Json]:
        """At "Not enough disk space", the operator stops before it would grow them."""
        return live.all(VOLUME_CLAIM, {names.CLUSTER_LABEL: site.name})

    def is_pod_outdated(self, site: Site, live: Live, pod: Json) -> bool:
        return not evidence.has_size(site, container_of(pod, names.CONTAINER))

    def build_promotion_patch(
        self, site: Site, live: Live, member: str
    ) -> tuple[ApiType, Json] | None:
        """As `kubectl cnpg promote` asks for it."""
        if value_at(live.get(names.CLUSTER, site.name), "status.targetPrimary") == member:
            return None
        return names.CLUSTER, {
            "targetPrimary": member,
            "targetPrimaryTimestamp": f"{utc_now():%Y-%m-%dT%H:%M:%S.%fZ}",
            "phase": "Switchover in progress",
            "phaseReason": f"Switching over to {member}",
        }

    def metric_queries(self, site: Site) -> dict[str, Query]:
        most = int(tuning.parameters(site.configuration)["max_connections"])
        lag = "cnpg_pg_stat_replication_replay_diff_bytes{$pods}"
        return {
            "connections": Query("sum by (pod) (cnpg_backends_total{$pods})", most),
            "transactions": Query("cnpg_pg_stat_database_xact_commit{$pods}"),
            "lag": Query(f'label_replace({lag}, "pod", "$$1", "application_name", "(.*)")'),
        }

    def format_log(self, log: str) -> str:
        """PostgreSQL's own records, out of the JSON lines in which the operator wraps them."""
        return "".join(map(_record, log.splitlines()))


def _record(line: str) -> str:
    try:
        entry = json.loads(line)
        record = entry["record"] if entry["logger"] == "postgres" else None
        return (
            f"{record['log_time']} {record['error_severity']}:  {record['message']}\n"
            if record
            else ""
        )
    except (ValueError, KeyError, TypeError, RecursionError):
        return ""
