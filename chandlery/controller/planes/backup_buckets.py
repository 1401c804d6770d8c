"""Finds the bucket for an engine's backups, on any plane: the tenant's, plan's or plane's."""

from chandlery.adapters.kube.builtin import CONFIG_MAP, SECRET, secret_values
from chandlery.adapters.kube.cluster import Cluster
from chandlery.adapters.s3 import DEFAULT_REGION, S3_ACCESS_KEY_ID, S3_SECRET_ACCESS_KEY, Bucket
from chandlery.contract.kinds.data_plane import BackupStoreSpec
from chandlery.contract.kinds.plan import ObjectStoreSource
from chandlery.contract.meta import Json, get_path
from chandlery.contract.names import SYSTEM_NAMESPACE
from chandlery.controller.planes.interface import DriverError, Engine

CA_CERTIFICATE_KEY = "ca.crt"


def get_tenant_store(engine: Engine) -> Json | None:
    store: Json | None = get_path(engine.configuration.parameters, "backup.store")
    return store


def uses_bucket_claim(engine: Engine) -> bool:
    return engine.plan.backup.object_store_source is ObjectStoreSource.PROJECT_BUCKET_CLAIM


def find_own_bucket(cluster: Cluster, engine: Engine) -> Bucket | None:
    """Returns the tenant's or the plan's bucket, or None if the engine uses its plane's."""
    project, plan = engine.id.namespace, engine.plan.backup
    if custom := get_tenant_store(engine):
        secret = _read_secret(cluster, custom["secretName"], project, custom.get("secretUID"))
        return _build_bucket(custom["endpoint"], custom["bucket"], DEFAULT_REGION, secret)
    if not uses_bucket_claim(engine):
        return None
    # A bound ObjectBucketClaim is answered with a ConfigMap and a Secret of its own name.
    claim = str(plan.object_bucket_claim_name)
    config = (cluster.find(CONFIG_MAP, claim, project) or {}).get("data", {})
    if not (name := config.get("BUCKET_NAME")):
        raise DriverError(f"The project has no bound ObjectBucketClaim named {claim}.")
    region = config.get("BUCKET_REGION") or DEFAULT_REGION
    secret = _read_secret(cluster, claim, project)
    return _build_bucket(str(plan.object_store_endpoint), name, region, secret)


def read_plane_bucket(cluster: Cluster, store: BackupStoreSpec) -> Bucket:
    secret = _read_secret(cluster, store.secret_name, SYSTEM_NAMESPACE)
    return _build_bucket(store.endpoint, store.bucket, store.region, secret)


def _build_bucket(endpoint: str, name: str, region: str, secret: dict[str, str]) -> Bucket:
    Bucket.check_names(endpoint, name)
    keys = secret[S3_ACCESS_KEY_ID], secret[S3_SECRET_ACCESS_KEY]
    return Bucket(endpoint, name, region, *keys, secret.get(CA_CERTIFICATE_KEY, ""))


def _read_secret(
    cluster: Cluster, name: str, namespace: str, uid: str | None = None
) -> dict[str, str]:
    secret = cluster.find(SECRET, name, namespace)
    if secret is None or uid not in (None, secret["metadata"]["uid"]):
        raise DriverError(f"The backup store's Secret {name} is missing, or was recreated.")
    # Keys that were typed into a file often end in a line break.
    values = {key: value.lstrip("\ufeff").strip() for key, value in secret_values(secret).items()}
    keys = (S3_ACCESS_KEY_ID, S3_SECRET_ACCESS_KEY)
    if not all(
        (value := values.get(key)) and value.isascii() and value.isprintable() for key in keys
    ):
        raise DriverError(f"The backup store's Secret {name} needs {' and '.join(keys)}.")
    if not values.get(CA_CERTIFICATE_KEY, "").isascii():
        raise DriverError(f"{CA_CERTIFICATE_KEY} in the Secret {name} is not in PEM format.")
    return values
