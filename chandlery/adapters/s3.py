"""A client for one bucket in any S3-compatible store."""

import io
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from urllib.parse import urlsplit

import urllib3
from minio import Minio
from minio.deleteobjects import DeleteObject
from minio.error import MinioException, S3Error
from minio.helpers import check_bucket_name

from chandlery.contract.errors import ChandleryError

_MAX_READ_BYTES = 2**20
_POOL = urllib3.PoolManager(
    timeout=urllib3.Timeout(connect=3, read=20), retries=urllib3.Retry(1, redirect=False)
)


class ObjectStoreError(ChandleryError):
    reason = "BackupStoreUnavailable"


@dataclass(frozen=True)
class BucketObject:
    key: str
    size: int
    written_at: datetime


@dataclass(frozen=True)
class Bucket:
    endpoint: str
    name: str
    region: str
    key_id: str
    secret_key: str = field(repr=False)

    @staticmethod
    def check_names(endpoint: str, name: str) -> None:
        url = urlsplit(endpoint)
        if url.scheme not in ("http", "https") or not url.hostname or url.path.strip("/"):
            raise ObjectStoreError(
                f"The backup store's endpoint, {endpoint}, must be http(s)://host."
            )
        try:
            check_bucket_name(name, strict=True)
        except ValueError as error:
            raise ObjectStoreError(f"“{name[:70]}” cannot be a bucket's name.") from error

    def list_objects(self, folder: str, after: str | None = None) -> Iterator[BucketObject]:
        """Yields the objects in a folder, ordered by key."""
        with self._translate_errors() as client:
            for item in client.list_objects(self.name, f"{folder}/", True, after):
                if item.object_name and item.last_modified:
                    yield BucketObject(item.object_name, item.size or 0, item.last_modified)

    def read(self, key: str) -> bytes | None:
        """Returns at most the first MiB of an object, or None if it does not exist."""
        with self._translate_errors() as client:
            try:
                response = client.get_object(self.name, key)
            except S3Error as error:
                if error.code == "NoSuchKey":
                    return None
                raise
            with response:
                return response.read(_MAX_READ_BYTES)

    def write(self, key: str, content: bytes) -> None:
        with self._translate_errors() as client:
            client.put_object(self.name, key, io.BytesIO(content), len(content))

    def remove(self, keys: Iterable[str]) -> None:
        with self._translate_errors() as client:
            for failure in client.remove_objects(self.name, map(DeleteObject, keys)):
                raise ObjectStoreError(
                    f"The backup store did not delete {failure.name}: {failure.code}."
                )

    @cached_property
    def _client(self) -> Minio:
        url = urlsplit(self.endpoint)
        return Minio(
            url.netloc,
            self.key_id,
            self.secret_key,
            secure=url.scheme == "https",
            region=self.region,
            http_client=_POOL,
        )

    @contextmanager
    def _translate_errors(self) -> Iterator[Minio]:
        try:
            yield self._client
        except S3Error as error:
            raise ObjectStoreError(
                f"The backup store refuses {self.name}: {error.code}."
            ) from error
        except (MinioException, urllib3.exceptions.HTTPError) as error:
            raise ObjectStoreError(
                f"The backup store at {self.endpoint} does not answer."
            ) from error
