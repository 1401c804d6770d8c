"""Finds an engine's backup store, and keeps its keys beside the engine.

That Secret outlives the engine, so that its backups can still be restored and removed.
"""

from contextlib import suppress
from dataclasses import dataclass

from chandlery.adapters.kube.builtin import SECRET, opaque_secret, secret_values
from chandlery.adapters.kube.cluster import Cluster
from chandlery.adapters.kube.errors import NotFoundError
from chandlery.adapters.s3 import S3_ACCESS_KEY_ID, S3_SECRET_ACCESS_KEY, Bucket
from chandlery.contract.kinds.data_plane import KubernetesSettings
from chandlery.contract.names import MANAGER, Label, engines_namespace
from chandlery.controller import passwords
from chandlery.controller.planes import backup_buckets
from chandlery.controller.planes.interface import DriverError, Engine, EngineId
from chandlery.controller.planes.kubernetes.instance_spec import (
    BucketFolder,
    engine_name_prefix,
)

BACKUP_ENCRYPTION_KEY = "backup-key"
"""The Secret's key for encrypting and signing backups. Tenants never see its value."""


@dataclass(frozen=True)
class BackupLocation:
    store: BucketFolder
    family: str
    bucket: Bucket


def _secret_name_and_namespace(engine: EngineId) -> tuple[str, str]:
    return f"{engine_name_prefix(engine)}-store", engines_namespace(engine.namespace)


def get_location(cluster: Cluster, engine: EngineId) -> BackupLocation | None:
    if (secret := cluster.find(SECRET, *_secret_name_and_namespace(engine))) is None:
        return None
    values = secret_values(secret)
    store = BucketFolder.model_validate_json(values["store.json"])
    keys = values[S3_ACCESS_KEY_ID], values[S3_SECRET_ACCESS_KEY]
    bucket = Bucket(store.endpoint, store.bucket, store.region, *keys)
    return BackupLocation(store, values["family"], bucket)


def refresh_location(
    cluster: Cluster, engine: Engine, family: str, plane: KubernetesSettings
) -> None:
    """Stores new access keys, unless the bucket changed: the backups are in the old one."""
    bucket = backup_buckets.find_own_bucket(cluster, engine)
    if bucket is None and plane.backup_store:
        bucket = backup_buckets.read_plane_bucket(cluster, plane.backup_store)
    if bucket is None:
        raise DriverError("The data plane has no backup store.")
    name, namespace = _secret_name_and_namespace(engine.id)
    before = get_location(cluster, engine.id)
    values = secret_values(cluster.find(SECRET, name, namespace) or {})
    if not before or before.bucket.address == bucket.address:
        store = BucketFolder(
            endpoint=bucket.endpoint,
            bucket=bucket.name,
            region=bucket.region,
            root=f"{engine.id.namespace}/{engine.id.name}-{engine.id.uid}",
            secret=name,
        )
        values |= {S3_ACCESS_KEY_ID: bucket.key_id, S3_SECRET_ACCESS_KEY: bucket.secret_key}
        values |= {"store.json": store.model_dump_json(), "family": family, "region": store.region}
    metadata = {"name": name, "namespace": namespace, "labels": {Label.MANAGED_BY: MANAGER}}
    cluster.apply(opaque_secret(metadata, {BACKUP_ENCRYPTION_KEY: passwords.generate()} | values))


def delete_location(cluster: Cluster, engine: EngineId) -> None:
    with suppress(NotFoundError):
        cluster.delete(SECRET, *_secret_name_and_namespace(engine))
