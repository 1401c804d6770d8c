"""The InnoDBCluster, and the Services that lead to its routers.

The operator reads `mycnf`, `podSpec` and the volume's size once, when it makes the StatefulSet.
"""

from chandlery.contract.meta import ApiType, Json
from chandlery.controller.families.mysql.blueprint import READ_ONLY, READ_WRITE
from chandlery.controller.families.mysql.kubernetes import backups, jobs, settings
from chandlery.controller.families.mysql.scripts import read_script
from chandlery.controller.planes.kubernetes import objects
from chandlery.controller.planes.kubernetes.instance_spec import InstanceSpec

INNODB_CLUSTER = ApiType("mysql.oracle.com/v2", "InnoDBCluster", "innodbclusters")
OPERATOR_VERSION = "9.1.0-2.2.2"
ROUTER_PORTS = {READ_WRITE: 6446, READ_ONLY: 6447}
SERVICE_PORTS = {READ_WRITE: jobs.PORT, READ_ONLY: ROUTER_PORTS[READ_ONLY]}
_EXPORTER_IMAGE = "prom/mysqld-exporter:v0.15.1"
# All that the operator's own pods lack of the restricted profile.
_SECCOMP = {"seccompProfile": {"type": "RuntimeDefault"}}
_SERVER_OPTIONS = {
    "require_secure_transport": "ON",
    # Group Replication takes writes only to InnoDB tables that have a primary key.
    "disabled_storage_engines": "MyISAM,ARCHIVE,BLACKHOLE,CSV,FEDERATED,MEMORY,MRG_MYISAM",
    "sql_generate_invisible_primary_key": "ON",
    # Or only an administrator could make a trigger. Rows are replicated, not statements.
    "log_bin_trust_function_creators": "ON",
    # The default keeps 30 days on the data's volume. A member that is further behind is cloned.
    "binlog_expire_logs_seconds": "86400",
}
_RUN_AS_USER = 27
_RESTORE_SERVER_OPTIONS = {
    "event_scheduler": "OFF",
    "mysqlx": "OFF",
    "secure_file_priv": "NULL",
    "plugin_load_add": "auth_socket.so",
    "skip_log_bin": "ON",
    "skip_replica_start": "ON",
    "loose_group_replication_start_on_boot": "OFF",
}
_FINAL_STATEMENTS = (
    # Or the operator would take it for a member of the source's group.
    "DROP DATABASE IF EXISTS mysql_innodb_cluster_metadata",
    "RESET REPLICA ALL",
    *(f"DELETE FROM mysql.slave_{each}_info" for each in ("master", "relay_log", "worker")),
    # The operator adds a member by replaying the binary log unless a transaction is missing from
    # it. The restored rows are in no log, so one must be missing for the member to be cloned.
    "RESET BINARY LOGS AND GTIDS",
    "SET GLOBAL gtid_purged = CONCAT(UUID(), ':1')",
    # The accounts that it makes only in an empty volume, for its sidecar and its probes.
    "CREATE USER localroot@localhost IDENTIFIED WITH auth_socket AS 'mysql'",
    "GRANT ALL ON *.* TO localroot@localhost WITH GRANT OPTION",
    "INSERT INTO mysql.proxies_priv (host, user, with_grant) VALUES ('localhost', 'localroot', 1)",
    "CREATE USER mysqlhealthchecker@localhost IDENTIFIED WITH auth_socket AS 'mysql'",
)


def member_labels(name: str) -> dict[str, str]:
    """Their volumes have them too."""
    return {"mysql.oracle.com/cluster": name, "component": "mysqld"}


def first_volume(site: InstanceSpec) -> backups.MemberVolume:
    return backups.MemberVolume(f"datadir-{site.name}-0", member_labels(site.name), _RUN_AS_USER)


def build_backup_tools(site: InstanceSpec) -> backups.MySqlBackupTools:
    functions = {
        each: read_script(f"{each}.sh") for each in ("copy", "pack", "unpack", "initialise")
    }
    options = settings.render_option_file(site, _SERVER_OPTIONS | _RESTORE_SERVER_OPTIONS)
    return backups.MySqlBackupTools(
        "mysqld", functions | {"adapt": ":\n"}, options, _FINAL_STATEMENTS
    )


def router_labels(name: str) -> dict[str, str]:
    return {"mysql.oracle.com/cluster": name, "component": "mysqlrouter"}


def router_count(site: InstanceSpec) -> int:
    return min(site.member_count, 2)


def build_manifest(site: InstanceSpec) -> Json:
    spec: Json = {
        "version": site.release,
        "instances": site.member_count,
        "secretName": jobs.root_secret_name(site),
        "tlsUseSelfSigned": False,
        "tlsSecretName": site.tls_secret,
        "tlsCASecretName": site.tls_secret,
        "mycnf": settings.render_option_file(site, _SERVER_OPTIONS),
        "datadirVolumeClaimTemplate": objects.volume_claim_spec(site),
        # That init container would run as root.
        "datadirPermissions": {
            "setRightsUsingInitContainer": False,
            "fsGroupChangePolicy": "OnRootMismatch",
        },
        "podLabels": site.labels,
        "podSpec": {
            "securityContext": _SECCOMP,
            "affinity": objects.pod_anti_affinity(member_labels(site.name)),
            "initContainers": [
                {"name": "initconf", "resources": objects.SMALL_RESOURCES},
                {"name": "initmysql", "resources": site.resources},
            ],
            "containers": [
                {"name": "sidecar", "resources": objects.SMALL_RESOURCES},
                {"name": "mysql", "resources": site.resources},
            ],
        },
        "router": _router_spec(site),
    }
    if site.plane_settings.prometheus_url and not site.is_drill:
        spec["metrics"] = {"enable": True, "image": _EXPORTER_IMAGE, "monitor": True}
    return site.build_manifest(INNODB_CLUSTER, site.name, spec=spec)


def _router_spec(site: InstanceSpec) -> Json:
    # Its own limit, 512, must not come before the members'.
    most = settings.MAX_SERVER_CONNECTIONS
    return {
        "instances": router_count(site),
        "tlsSecretName": site.tls_secret,
        "bootstrapOptions": [
            "--client-ssl-mode=REQUIRED",
            "--server-ssl-mode=REQUIRED",
            f"--conf-set-option=DEFAULT.max_total_connections={most}",
        ],
        "podLabels": site.labels,
        "podSpec": {
            "securityContext": _SECCOMP,
            "affinity": objects.pod_anti_affinity(router_labels(site.name)),
            "containers": [{"name": "router", "resources": objects.SMALL_RESOURCES}],
        },
    }


def build_service(site: InstanceSpec) -> Json:
    ports = {SERVICE_PORTS[endpoint]: port for endpoint, port in ROUTER_PORTS.items()}
    return objects.build_service(site, site.name_prefix, router_labels(site.name), ports)
