"""Builds the InnoDBCluster, and the Service in front of its routers.

The operator reads `mycnf`, `podSpec` and the volume's size once, when it creates the StatefulSet.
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
# The operator's pods lack only this to meet the restricted Pod Security Standard.
_SECCOMP = {"seccompProfile": {"type": "RuntimeDefault"}}
_SERVER_OPTIONS = {
    "require_secure_transport": "ON",
    # Group Replication takes writes only to InnoDB tables that have a primary key.
    "disabled_storage_engines": "MyISAM,ARCHIVE,BLACKHOLE,CSV,FEDERATED,MEMORY,MRG_MYISAM",
    "sql_generate_invisible_primary_key": "ON",
    # Otherwise only an administrator could create a trigger. Rows are replicated, not statements.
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
    # Otherwise the operator would take it for a member of the source's group.
    "DROP DATABASE IF EXISTS mysql_innodb_cluster_metadata",
    "RESET REPLICA ALL",
    *(f"DELETE FROM mysql.slave_{table}_info" for table in ("master", "relay_log", "worker")),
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
    """Returns the labels of the members and of their volumes."""
    return {"mysql.oracle.com/cluster": name, "component": "mysqld"}


def first_volume(instance: InstanceSpec) -> backups.MemberVolume:
    claim = f"datadir-{instance.name}-0"
    return backups.MemberVolume(claim, member_labels(instance.name), _RUN_AS_USER)


def build_backup_tools(instance: InstanceSpec) -> backups.MySqlBackupTools:
    names = ("copy", "pack", "unpack", "initialise")
    functions = {name: read_script(f"{name}.sh") for name in names} | {"adapt": ":\n"}
    options = settings.render_option_file(instance, _SERVER_OPTIONS | _RESTORE_SERVER_OPTIONS)
    return backups.MySqlBackupTools("mysqld", functions, options, _FINAL_STATEMENTS)


def router_labels(name: str) -> dict[str, str]:
    return {"mysql.oracle.com/cluster": name, "component": "mysqlrouter"}


def router_count(instance: InstanceSpec) -> int:
    return min(instance.member_count, 2)


def build_manifest(instance: InstanceSpec) -> Json:
    spec: Json = {
        "version": instance.release,
        "instances": instance.member_count,
        "secretName": jobs.root_secret_name(instance),
        "tlsUseSelfSigned": False,
        "tlsSecretName": instance.tls_secret,
        "tlsCASecretName": instance.tls_secret,
        "mycnf": settings.render_option_file(instance, _SERVER_OPTIONS),
        "datadirVolumeClaimTemplate": objects.volume_claim_spec(instance),
        # That init container would run as root.
        "datadirPermissions": {
            "setRightsUsingInitContainer": False,
            "fsGroupChangePolicy": "OnRootMismatch",
        },
        "podLabels": instance.labels,
        "podSpec": {
            "securityContext": _SECCOMP,
            "affinity": objects.pod_anti_affinity(member_labels(instance.name)),
            "initContainers": [
                {"name": "initconf", "resources": objects.SMALL_RESOURCES},
                {"name": "initmysql", "resources": instance.resources},
            ],
            "containers": [
                {"name": "sidecar", "resources": objects.SMALL_RESOURCES},
                {"name": "mysql", "resources": instance.resources},
            ],
        },
        "router": _router_spec(instance),
    }
    if instance.plane_settings.prometheus_url and not instance.is_drill:
        spec["metrics"] = {"enable": True, "image": _EXPORTER_IMAGE, "monitor": True}
    return instance.build_manifest(INNODB_CLUSTER, instance.name, spec=spec)


def _router_spec(instance: InstanceSpec) -> Json:
    # The router's default limit, 512, must not be reached before the members' limit.
    limit = settings.MAX_SERVER_CONNECTIONS
    return {
        "instances": router_count(instance),
        "tlsSecretName": instance.tls_secret,
        "bootstrapOptions": [
            "--client-ssl-mode=REQUIRED",
            "--server-ssl-mode=REQUIRED",
            f"--conf-set-option=DEFAULT.max_total_connections={limit}",
        ],
        "podLabels": instance.labels,
        "podSpec": {
            "securityContext": _SECCOMP,
            "affinity": objects.pod_anti_affinity(router_labels(instance.name)),
            "containers": [{"name": "router", "resources": objects.SMALL_RESOURCES}],
        },
    }


def build_service(instance: InstanceSpec) -> Json:
    ports = {SERVICE_PORTS[endpoint]: port for endpoint, port in ROUTER_PORTS.items()}
    selector = router_labels(instance.name)
    return objects.build_service(instance, instance.name_prefix, selector, ports)
