"""Finds an engine's backup store, and keeps its keys beside the engine.

That Secret outlives the engine, so that its backups can still be restored and removed.
"""

from contextlib import suppress
from dataclasses import dataclass

from chandlery.adapters.kube.builtin import CONFIG_MAP, SECRET, opaque_secret, secret_values
from chandlery.adapters.kube.cluster import Cluster
from chandlery.adapters.kube.errors import NotFound
from chandlery.adapters.s3 import Bucket
from chandlery.contract.kinds.data_plane import KubernetesSettings
from chandlery.contract.kinds.plan import ObjectStoreSource
from chandlery.contract.meta import value_at
from chandlery.contract.names import MANAGER, SYSTEM_NAMESPACE, Label, companion_namespace
from chandlery.controller import passwords
from chandlery.controller.planes.interface import DriverError, Engine, EngineId
from chandlery.controller.planes.kubernetes.site import KEY_ID, SECRET_KEY, Store, stem_of

_ANY_REGION = "us-east-1"
BACKUP_KEY = "backup-key"
"""In the store's Secret: what a family may encrypt and sign backups with. No tenant knows it."""


@dataclass(frozen=True)
class Kept:
    store: Store
    family: str
    bucket: Bucket


def _place(engine: EngineId) -> tuple[str, str]:
    return f"{stem_of(engine)}-store", companion_namespace(engine.namespace)


def kept(cluster: Cluster, engine: EngineId) -> Kept | None:
    if (secret := cluster.find(SECRET, *_place(engine))) is None:
        return None
    values = secret_values(secret)
    store = Store.model_validate_json(values["store.json"])
    keys = values[KEY_ID], values[SECRET_KEY]
    return Kept(store, values["family"], Bucket(store.endpoint, store.bucket, store.region, *keys))


def renew(cluster: Cluster, engine: Engine, family: str, plane: KubernetesSettings) -> None:
    """New keys are taken over. A new place is not: the engine's backups are in the old one."""
    store, keys = _find(cluster, engine, plane)
    name, namespace = _place(engine.id)
    before, values = (
        kept(cluster, engine.id),
        secret_values(cluster.find(SECRET, name, namespace) or {}),
    )
    if not before or (before.store.endpoint, before.store.bucket) == (store.endpoint, store.bucket):
        values |= keys
        values |= {"store.json": store.model_dump_json(), "family": family, "region": store.region}
    metadata = {"name": name, "namespace": namespace, "labels": {Label.MANAGED_BY: MANAGER}}
    cluster.apply(opaque_secret(metadata, {BACKUP_KEY: passwords.generate()} | values))


def forget(cluster: Cluster, engine: EngineId) -> None:
    with suppress(NotFound):
        cluster.delete(SECRET, *_place(engine))


def _find(
    cluster: Cluster, engine: Engine, plane: KubernetesSettings
) -> tuple[Store, dict[str, str]]:
    project, plan, region = engine.id.namespace, engine.plan.backup, _ANY_REGION
    if own := value_at(engine.configuration.parameters, "backup.store"):
        endpoint, bucket = own["endpoint"], own["bucket"]
        keys = _keys(cluster, own["secretName"], project, own.get("secretUID"))
    elif plan.object_store_source is ObjectStoreSource.PROJECT_BUCKET_CLAIM:
        # A bound ObjectBucketClaim is answered with a ConfigMap and a Secret of its own name.
        endpoint, claim = plan.object_store_endpoint, str(plan.object_bucket_claim_name)
        answer = (cluster.find(CONFIG_MAP, claim, project) or {}).get("data", {})
        if not (bucket := answer.get("BUCKET_NAME")):
            raise DriverError(f"The project has no bound ObjectBucketClaim named {claim}.")
        keys, region = _keys(cluster, claim, project), answer.get("BUCKET_REGION") or region
    elif shared := plane.backup_store:
        endpoint, bucket, region = shared.endpoint, shared.bucket, shared.region
        keys = _keys(cluster, shared.secret_name, SYSTEM_NAMESPACE)
    else:
        raise DriverError("The data plane has no backup store.")
    root, secret = f"{project}/{engine.id.name}-{engine.id.uid}", _place(engine.id)[0]
    Bucket.check_names(endpoint, bucket)
    return Store(endpoint=endpoint, bucket=bucket, region=region, root=root, secret=secret), keys


def _keys(cluster: Cluster, name: str, namespace: str, uid: str | None = None) -> dict[str, str]:
    secret = cluster.find(SECRET, name, namespace)
    if secret is None or uid not in (None, secret["metadata"]["uid"]):
        raise DriverError(f"The backup store's Secret {name} is missing, or was made anew.")
    # Keys that were typed into a file often end in a line break.
    values = {key: secret_values(secret).get(key, "").strip() for key in (KEY_ID, SECRET_KEY)}
    if not all(each and each.isascii() and each.isprintable() for each in values.values()):
        raise DriverError(f"The backup store's Secret {name} needs {KEY_ID} and {SECRET_KEY}.")
    return values
