"""Finds an engine's backup store, and keeps its keys beside the engine.

That Secret outlives the engine, so that its backups can still be restored and removed.
"""

from contextlib import suppress
from dataclasses import dataclass

from chandlery.adapters.kube.builtin import CONFIG_MAP, SECRET, opaque_secret, secret_values
from chandlery.adapters.kube.cluster import Cluster
from chandlery.adapters.kube.errors import NotFoundError
from chandlery.adapters.s3 import Bucket
from chandlery.contract.kinds.data_plane import KubernetesSettings
from chandlery.contract.kinds.plan import ObjectStoreSource
from chandlery.contract.meta import get_path
from chandlery.contract.names import MANAGER, SYSTEM_NAMESPACE, Label, engines_namespace
from chandlery.controller import passwords
from chandlery.controller.planes.interface import DriverError, Engine, EngineId
from chandlery.controller.planes.kubernetes.instance_spec import (
    S3_ACCESS_KEY_ID,
    S3_SECRET_ACCESS_KEY,
    BucketFolder,
    engine_name_prefix,
)

_DEFAULT_REGION = "us-east-1"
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
    store, keys = _resolve_store(cluster, engine, plane)
    name, namespace = _secret_name_and_namespace(engine.id)
    before = get_location(cluster, engine.id)
    values = secret_values(cluster.find(SECRET, name, namespace) or {})
    if not before or (before.store.endpoint, before.store.bucket) == (store.endpoint, store.bucket):
        values |= keys
        values |= {"store.json": store.model_dump_json(), "family": family, "region": store.region}
    metadata = {"name": name, "namespace": namespace, "labels": {Label.MANAGED_BY: MANAGER}}
    cluster.apply(opaque_secret(metadata, {BACKUP_ENCRYPTION_KEY: passwords.generate()} | values))


def delete_location(cluster: Cluster, engine: EngineId) -> None:
    with suppress(NotFoundError):
        cluster.delete(SECRET, *_secret_name_and_namespace(engine))


def _resolve_store(
    cluster: Cluster, engine: Engine, plane: KubernetesSettings
) -> tuple[BucketFolder, dict[str, str]]:
    project, plan, region = engine.id.namespace, engine.plan.backup, _DEFAULT_REGION
    if custom := get_path(engine.configuration.parameters, "backup.store"):
        endpoint, bucket = custom["endpoint"], custom["bucket"]
        keys = _read_access_keys(cluster, custom["secretName"], project, custom.get("secretUID"))
    elif plan.object_store_source is ObjectStoreSource.PROJECT_BUCKET_CLAIM:
        # A bound ObjectBucketClaim is answered with a ConfigMap and a Secret of its own name.
        endpoint, claim = plan.object_store_endpoint, str(plan.object_bucket_claim_name)
        config = (cluster.find(CONFIG_MAP, claim, project) or {}).get("data", {})
        if not (bucket := config.get("BUCKET_NAME")):
            raise DriverError(f"The project has no bound ObjectBucketClaim named {claim}.")
        keys = _read_access_keys(cluster, claim, project)
        region = config.get("BUCKET_REGION") or region
    elif shared := plane.backup_store:
        endpoint, bucket, region = shared.endpoint, shared.bucket, shared.region
        keys = _read_access_keys(cluster, shared.secret_name, SYSTEM_NAMESPACE)
    else:
        raise DriverError("The data plane has no backup store.")
    root = f"{project}/{engine.id.name}-{engine.id.uid}"
    secret = _secret_name_and_namespace(engine.id)[0]
    Bucket.check_names(endpoint, bucket)
    store = BucketFolder(endpoint=endpoint, bucket=bucket, region=region, root=root, secret=secret)
    return store, keys


def _read_access_keys(
    cluster: Cluster, name: str, namespace: str, uid: str | None = None
) -> dict[str, str]:
    secret = cluster.find(SECRET, name, namespace)
    if secret is None or uid not in (None, secret["metadata"]["uid"]):
        raise DriverError(f"The backup store's Secret {name} is missing, or was recreated.")
    # Keys that were typed into a file often end in a line break.
    keys = (S3_ACCESS_KEY_ID, S3_SECRET_ACCESS_KEY)
    values = {key: secret_values(secret).get(key, "").strip() for key in keys}
    if not all(value and value.isascii() and value.isprintable() for value in values.values()):
        raise DriverError(f"The backup store's Secret {name} needs {' and '.join(keys)}.")
    return values
