"""Builds mariadb-operator's MariaDB object, and the Services that point to it."""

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
    key: value
    for key, value in objects.RESTRICTED_SECURITY_CONTEXT.items()
    if key != "seccompProfile"
}


def member_labels(name: str) -> dict[str, str]:
    """Returns the labels that the operator gives to members and their volumes, but not Job pods."""
    return {"app.kubernetes.io/name": "mariadb", "app.kubernetes.io/instance": name}


def image(instance: InstanceSpec) -> str:
    return instance.image("mariadb")


def render_option_file(instance: InstanceSpec) -> str:
    # Galera replicates only InnoDB, and only InnoDB is backed up without blocking writes.
    options = {"enforce_storage_engine": "InnoDB"}
    # Otherwise, under Galera, only an administrator could create a trigger.
    options["log_bin_trust_function_creators"] = "ON"
    # A User's status does not say which limit is in force, but a member's restart shows this one.
    options["max_user_connections"] = str(settings.max_user_connections(instance))
    if (modes := instance.configuration.settings.get("sql_mode")) is not None:
        # Otherwise a Grant applied before its User would create a login without a password.
        options["sql_mode"] = ",".join(sorted({*modes.split(","), NO_AUTO_CREATE_USER} - {""}))
    return settings.render_option_file(instance, options)


def member_volume(instance: InstanceSpec, member: int) -> backups.MemberVolume:
    labels = member_labels(instance.name) | {"pvc.k8s.mariadb.com/role": "storage"}
    # Under Galera the volume also holds its configuration.
    folder = "storage" if instance.member_count > 1 else ""
    return backups.MemberVolume(f"storage-{instance.name}-{member}", labels, _RUN_AS_USER, folder)


def build_backup_tools(instance: InstanceSpec) -> backups.MySqlBackupTools:
    names = ("copy", "pack", "unpack", "initialise", "adapt")
    # The image makes this account only in an empty volume.
    root = (
        f"CREATE USER {jobs.ROOT_USERNAME}"
        f" IDENTIFIED BY '{get_password(instance.engine, ADMIN_LOGIN)}'",
        f"GRANT ALL ON *.* TO {jobs.ROOT_USERNAME} WITH GRANT OPTION",
    )
    options = render_option_file(instance) + "event_scheduler = OFF\n"
    functions = {name: read_script(f"{name}.sh") for name in names}
    return backups.MySqlBackupTools("mariadbd", functions, options, root)


def build_manifest(instance: InstanceSpec) -> Json:
    spec: Json = {
        "image": image(instance),
        "replicas": instance.member_count,
        "port": jobs.PORT,
        "rootPasswordSecretKeyRef": {
            "name": jobs.root_secret_name(instance),
            "key": jobs.ROOT_PASSWORD_KEY,
        },
        "myCnf": render_option_file(instance),
        "resources": instance.resources,
        "storage": {
            "size": instance.configuration.storage,
            "storageClassName": instance.configuration.storage_class,
        },
        "tls": {
            "enabled": True,
            "required": True,
            "serverCASecretRef": {"name": instance.tls_secret},
            "serverCertSecretRef": {"name": instance.tls_secret},
        },
        "inheritMetadata": {"labels": instance.labels},
        "podSecurityContext": objects.pod_security_context(_RUN_AS_USER),
        "securityContext": _SECURITY_CONTEXT,
        "enableServiceLinks": False,
        # The operator's default waits until all are ready, so it could not revert a bad change.
        "updateStrategy": {"type": "RollingUpdate"},
    }
    if instance.member_count > 1:
        spec["tls"]["galeraSSTEnabled"] = True
        spec["galera"] = _galera_spec(instance)
        spec["affinity"] = objects.pod_anti_affinity(member_labels(instance.name))
        spec["updateStrategy"] = {"type": "ReplicasFirstPrimaryLast"}
    if instance.plane_settings.prometheus_url and not instance.is_drill:
        exporter = {
            "resources": objects.SMALL_RESOURCES,
            "securityContext": _SECURITY_CONTEXT,
            "podSecurityContext": objects.pod_security_context(_RUN_AS_USER),
        }
        spec["metrics"] = {"enabled": True, "exporter": exporter}
    return instance.build_manifest(MARIADB, instance.name, spec=spec)


def _galera_spec(instance: InstanceSpec) -> Json:
    """Builds the Galera section, without `primary.podIndex`: the operator sets it at failover."""
    sidecar = {
        "image": _AGENT_IMAGE,
        "resources": objects.SMALL_RESOURCES,
        "securityContext": _SECURITY_CONTEXT,
    }
    return {
        "enabled": True,
        # Kubernetes authentication needs a ClusterRoleBinding, which would outlive the service.
        "agent": sidecar | {"basicAuth": {"enabled": True}},
        "initContainer": sidecar,
        "initJob": {"resources": instance.resources},
        "recovery": {"enabled": True, "job": {"resources": instance.resources}},
        "config": {"reuseStorageVolume": True},
    }


def operator_hosts(instance: InstanceSpec) -> dict[str, str]:
    """Returns the host name of the operator's Service for each endpoint."""
    suffixes = ("-primary", "-secondary") if instance.member_count > 1 else ("", "")
    return {
        endpoint: instance.service_host(instance.name + suffix)
        for endpoint, suffix in zip((READ_WRITE, READ_ONLY), suffixes, strict=True)
    }


def service_names(instance: InstanceSpec) -> dict[str, str]:
    """Returns the name of our Service for each endpoint."""
    return {READ_WRITE: f"{instance.name_prefix}-rw", READ_ONLY: f"{instance.name_prefix}-ro"}


def build_services(instance: InstanceSpec) -> list[Json]:
    """Builds aliases of the operator's Services, which follow a failover sooner than pod labels."""
    hosts = operator_hosts(instance)
    return [
        instance.build_manifest(
            SERVICE, name, spec={"type": "ExternalName", "externalName": hosts[endpoint]}
        )
        for endpoint, name in service_names(instance).items()
    ]
