"""Sets and removes the local data plane's backup store in the cluster."""

from contextlib import suppress

from chandlery.adapters.kube.builtin import SECRET, opaque_secret
from chandlery.adapters.kube.cluster import Cluster
from chandlery.adapters.kube.errors import NotFoundError
from chandlery.adapters.s3 import S3_ACCESS_KEY_ID, S3_SECRET_ACCESS_KEY, Bucket
from chandlery.contract.errors import ChandleryError
from chandlery.contract.kinds import ServiceDataPlane
from chandlery.contract.kinds.data_plane import BackupStoreSpec
from chandlery.contract.names import SYSTEM_NAMESPACE
from chandlery.controller.planes.backup_buckets import CA_CERTIFICATE_KEY

_SECRET_NAME = "local-backup-store"  # noqa: S105


def find_local_plane(cluster: Cluster, name: str | None = None) -> ServiceDataPlane:
    planes = map(ServiceDataPlane.parse, cluster.items(ServiceDataPlane.API))
    local = [plane for plane in planes if plane.spec.driver == "local"]
    found = [plane for plane in local if name in (None, plane.name)]
    if len(found) != 1:
        raise ChandleryError(
            "The catalog does not have this installation's data plane. Publish it again with"
            " `chandlery catalog apply`."
        )
    return found[0]


def build_store_spec(bucket: Bucket) -> BackupStoreSpec:
    return BackupStoreSpec(
        endpoint=bucket.endpoint, bucket=bucket.name, region=bucket.region, secret_name=_SECRET_NAME
    )


def set_plane_store(cluster: Cluster, bucket: Bucket, plane_name: str | None = None) -> None:
    plane, spec = find_local_plane(cluster, plane_name), build_store_spec(bucket)
    values = {
        S3_ACCESS_KEY_ID: bucket.key_id,
        S3_SECRET_ACCESS_KEY: bucket.secret_key,
        CA_CERTIFICATE_KEY: bucket.ca_certificate,
    }
    cluster.apply(opaque_secret({"name": _SECRET_NAME, "namespace": SYSTEM_NAMESPACE}, values))
    # A patch owns the field apart from the catalog, so applying a catalog without it keeps it.
    changes = {"spec": {"local": {"backupStore": spec.to_json()}}}
    cluster.patch(ServiceDataPlane.API, plane.name, "", changes)


def remove_plane_store(cluster: Cluster, plane_name: str | None = None) -> None:
    plane = find_local_plane(cluster, plane_name)
    cluster.patch(ServiceDataPlane.API, plane.name, "", {"spec": {"local": {"backupStore": None}}})
    with suppress(NotFoundError):
        cluster.delete(SECRET, _SECRET_NAME, SYSTEM_NAMESPACE)
