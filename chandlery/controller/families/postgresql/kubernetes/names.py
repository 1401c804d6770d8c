"""The kinds, labels and other names that CloudNativePG 1.30 and its Barman Cloud plugin use."""

from chandlery.contract.meta import ApiType
from chandlery.controller.planes.kubernetes.instance_spec import InstanceSpec

_GROUP = "postgresql.cnpg.io/v1"
CLUSTER = ApiType(_GROUP, "Cluster", "clusters")
POOLER = ApiType(_GROUP, "Pooler", "poolers")
BACKUP = ApiType(_GROUP, "Backup", "backups")
SCHEDULED_BACKUP = ApiType(_GROUP, "ScheduledBackup", "scheduledbackups")
OBJECT_STORE = ApiType("barmancloud.cnpg.io/v1", "ObjectStore", "objectstores")
TLS_ROUTE = ApiType("gateway.networking.k8s.io/v1", "TLSRoute", "tlsroutes")

BARMAN_PLUGIN = "barman-cloud.cloudnative-pg.io"
HIBERNATION = "cnpg.io/hibernation"
"""An annotation, and also the type of the condition that reports its effect."""
CLUSTER_LABEL = "cnpg.io/cluster"
RELOAD_LABELS = {"cnpg.io/reload": "true"}
"""The operator notices changes only to Secrets with this label."""
CONTAINER, PORT, USER_ID = "postgres", 5432, 26


def member_selector(instance: InstanceSpec) -> dict[str, str]:
    return {CLUSTER_LABEL: instance.name, "cnpg.io/podRole": "instance"}


def postgres_image(instance: InstanceSpec) -> str:
    return instance.image("ghcr.io/cloudnative-pg/postgresql", "-standard-trixie")
