"""The MariaDB object, and the Services that lead to it."""

from chandlery.adapters.kube.builtin import SERVICE
from chandlery.contract.meta import ApiType, Json
from chandlery.controller.families.mariadb.scripts import read_script
from chandlery.controller.families.mysql.blueprint import READ_ONLY, READ_WRITE
from chandlery.controller.families.mysql.kubernetes import backups, jobs, settings
from chandlery.controller.planes.credentials import get_password
from chandlery.controller.planes.kubernetes import objects
from chandlery.controller.planes.kubernetes.instance_spec import InstanceSpec
from chandlery.controller.planes.logins import ADMIN_LOGIN

API_VERSION, OPERATOR_VERSION = "k8s.mariadb.com/v1alpha1", "26.6.0"
MARIADB = ApiType(API_VERSION, "MariaDB", "mariadbs")
WATCH_LABELS = {"k8s.mariadb.com/watch": ""}
NO_AUTO_CREATE_USER = "NO_AUTO_CREATE_USER"
_AGENT_IMAGE = f"ghcr.io/mariadb-operator/mariadb-operator:{OPERATOR_VERSION}"
_RUN_AS_USER = 999
# The operator takes a seccomp profile for the whole pod only.
_SECURITY_CONTEXT = {
    key: each
    for key, each in objects.RESTRICTED_SECURITY_CONTEXT.items()
    if key != "seccompProfile"
}


def member_labels(name: str) -> dict[str, str]:
    """The operator gives them to members and their volumes, and not to the pods of its jobs."""
    return {"app.kubernetes.io/name": "mariadb", "app.kubernetes.io/instance": name}


def image(site: InstanceSpec) -> str:
    return site.image("mariadb")


def render_option_file(site: InstanceSpec) -> str:
    # Galera replicates only InnoDB, and only InnoDB is backed up without blocking writes.
    own = {"enforce_storage_engine": "InnoDB"}
    # Or under Galera only an administrator could make a trigger.
    own["log_bin_trust_function_creators"] = "ON"
    # A User's status does not say which limit is in force, but a member's restart shows this one.
    own["max_user_connections"] = str(settings.max_user_connections(site))
    if (modes := site.configuration.settings.get("sql_mode")) is not None:
        # Or a Grant that came before its User would make a login without a password.
        own["sql_mode"] = ",".join(sorted({*modes.split(","), NO_AUTO_CREATE_USER} - {""}))
    return settings.render_option_file(site, own)


def member_volume(site: InstanceSpec, member: int) -> backups.MemberVolume:
    labels = member_labels(site.name) | {"pvc.k8s.mariadb.com/role": "storage"}
    # Under Galera the volume also holds its configuration.
    folder = "storage" if site.member_count > 1 else ""
    return backups.MemberVolume(f"storage-{site.name}-{member}", labels, _RUN_AS_USER, folder)


def build_backup_tools(site: InstanceSpec) -> backups.MySqlBackupTools:
    names = ("copy", "pack", "unpack", "initialise", "adapt")
    # The image makes this account only in an empty volume.
    root = (
        f"CREATE USER {jobs.ROOT_USERNAME}"
        f" IDENTIFIED BY '{get_password(site.engine, ADMIN_LOGIN)}'",
        f"GRANT ALL ON *.* TO {jobs.ROOT_USERNAME} WITH GRANT OPTION",
    )
    options = render_option_file(site) + "event_scheduler = OFF\n"
    return backups.MySqlBackupTools(
        "mariadbd", {each: read_script(f"{each}.sh") for each in names}, options, root
    )


def build_manifest(site: InstanceSpec) -> Json:
    spec: Json = {
        "image": image(site),
        "replicas": site.member_count,
        "port": jobs.PORT,
        "rootPasswordSecretKeyRef": {
            "name": jobs.root_secret_name(site),
            "key": jobs.ROOT_PASSWORD_KEY,
        },
        "myCnf": render_option_file(site),
        "resources": site.resources,
        "storage": {
            "size": site.configuration.storage,
            "storageClassName": site.configuration.storage_class,
        },
        "tls": {
            "enabled": True,
            "required": True,
            "serverCASecretRef": {"name": site.tls_secret},
            "serverCertSecretRef": {"name": site.tls_secret},
        },
        "inheritMetadata": {"labels": site.labels},
        "podSecurityContext": objects.pod_security_context(_RUN_AS_USER),
        "securityContext": _SECURITY_CONTEXT,
        "enableServiceLinks": False,
        # The operator's own way waits until all are ready, so it could not take a change back.
        "updateStrategy": {"type": "RollingUpdate"},
    }
    if site.member_count > 1:
        spec["tls"]["galeraSSTEnabled"] = True
        spec["galera"] = _galera_spec(site)
        spec["affinity"] = objects.pod_anti_affinity(member_labels(site.name))
        spec["updateStrategy"] = {"type": "ReplicasFirstPrimaryLast"}
    if site.plane_settings.prometheus_url and not site.is_drill:
        exporter = {
            "resources": objects.SMALL_RESOURCES,
            "securityContext": _SECURITY_CONTEXT,
            "podSecurityContext": objects.pod_security_context(_RUN_AS_USER),
        }
        spec["metrics"] = {"enabled": True, "exporter": exporter}
    return site.build_manifest(MARIADB, site.name, spec=spec)


def _galera_spec(site: InstanceSpec) -> Json:
    """Without `primary.podIndex`, which the operator writes when it fails over."""
    beside = {
        "image": _AGENT_IMAGE,
        "resources": objects.SMALL_RESOURCES,
        "securityContext": _SECURITY_CONTEXT,
    }
    return {
        "enabled": True,
        # The other way of logging in takes a ClusterRoleBinding, which would outlive the service.
        "agent": beside | {"basicAuth": {"enabled": True}},
        "initContainer": beside,
        "initJob": {"resources": site.resources},
        "recovery": {"enabled": True, "job": {"resources": site.resources}},
        "config": {"reuseStorageVolume": True},
    }


def operator_hosts(site: InstanceSpec) -> dict[str, str]:
    """By endpoint."""
    suffixes = ("-primary", "-secondary") if site.member_count > 1 else ("", "")
    return {
        endpoint: site.service_host(site.name + suffix)
        for endpoint, suffix in zip((READ_WRITE, READ_ONLY), suffixes, strict=True)
    }


def service_names(site: InstanceSpec) -> dict[str, str]:
    """By endpoint."""
    return {READ_WRITE: f"{site.name_prefix}-rw", READ_ONLY: f"{site.name_prefix}-ro"}


def build_services(site: InstanceSpec) -> list[Json]:
    """Aliases: the operator moves its own Services at a failover, sooner than it labels pods."""
    hosts = operator_hosts(site)
    return [
        site.build_manifest(
            SERVICE, name, spec={"type": "ExternalName", "externalName": hosts[endpoint]}
        )
        for endpoint, name in service_names(site).items()
    ]
