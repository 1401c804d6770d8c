"""A client for one bucket in any S3-compatible store."""

import io
import logging
import math
import ssl
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from typing import IO, Any, BinaryIO, cast
from urllib.parse import urlsplit
from xml.etree.ElementTree import ParseError

import urllib3
from minio import Minio
from minio.deleteobjects import DeleteObject
from minio.error import MinioException, S3Error
from minio.helpers import check_bucket_name
from urllib3.connection import HTTPConnection, HTTPSConnection

from chandlery.contract.errors import ChandleryError

S3_ACCESS_KEY_ID, S3_SECRET_ACCESS_KEY = "AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"
DEFAULT_REGION = "us-east-1"
_MAX_READ_BYTES = 2**20
_CONNECT_TIMEOUT_SECONDS, _STALL_TIMEOUT_SECONDS = 3, 20
_SEND_BYTES = 2**17
_MIN_PART_BYTES = 2**23
_PLANNED_PARTS = 8000
"""S3 takes 10,000 parts. The rest is for an object that turns out larger than expected."""
_CAUSES = {
    "NoSuchBucket": "the bucket does not exist",
    "InvalidAccessKeyId": "the access key is unknown",
    "SignatureDoesNotMatch": "the secret key is wrong",
    "AccessDenied": "the keys lack a permission",
    "AuthorizationHeaderMalformed": "the region is wrong",
    "RequestTimeTooSkewed": "its clock and this machine's differ",
    "QuotaExceeded": "the bucket is full",
    "XMinioAdminBucketQuotaExceeded": "the bucket is full",
    "XMinioStorageFull": "the store is full",
}


class ObjectStoreError(ChandleryError):
    reason = "BackupStoreUnavailable"


class MissingObjectError(ObjectStoreError):
    """The store answers, and has no such object."""


class _Retry(urllib3.Retry):
    """Retries without urllib3's warning, which an outage would repeat every few seconds."""

    @classmethod
    def is_not_logging(cls, record: logging.LogRecord) -> bool:
        return not any(isinstance(argument, cls) for argument in record.args or ())


logging.getLogger("urllib3.connectionpool").addFilter(_Retry.is_not_logging)


class _Connection(HTTPConnection):
    def send(self, data: Any) -> None:
        """Sends in slices. urllib3 would allow a whole body only the time for connecting."""
        view = memoryview(data)
        for start in range(0, len(view), _SEND_BYTES):
            super().send(view[start : start + _SEND_BYTES])
            if self.sock:
                self.sock.settimeout(_STALL_TIMEOUT_SECONDS)


class _TlsConnection(_Connection, HTTPSConnection):
    pass


class _Pool(urllib3.HTTPConnectionPool):
    ConnectionCls = _Connection


class _TlsPool(urllib3.HTTPSConnectionPool):
    ConnectionCls = _TlsConnection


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
    ca_certificate: str = field(default="", repr=False)
    """The PEM certificates to trust in place of the system's."""

    @property
    def address(self) -> str:
        """The bucket's URL, which stays the same when its keys change."""
        return f"{self.endpoint.rstrip('/')}/{self.name}"

    @staticmethod
    def check_names(endpoint: str, name: str) -> None:
        if "@" in endpoint:  # The message must not repeat it.
            raise ObjectStoreError("The backup store's endpoint must not contain its keys.")
        if not _is_endpoint(endpoint):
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

    def is_empty(self) -> bool:
        with self._translate_errors() as client:
            return next(iter(client.list_objects(self.name)), None) is None

    def read(self, key: str) -> bytes | None:
        """Returns at most the first MiB of an object, or None if it does not exist."""
        try:
            with self.open(key) as response:
                return response.read(_MAX_READ_BYTES)
        except MissingObjectError:
            return None

    @contextmanager
    def open(self, key: str) -> Iterator[urllib3.BaseHTTPResponse]:
        """Yields an object as a stream. `MissingObjectError` if it does not exist."""
        with self._translate_errors() as client:
            try:
                response = client.get_object(self.name, key)
            except S3Error as error:
                if error.code == "NoSuchKey":
                    raise MissingObjectError(f"The backup store has no {key}.") from error
                raise
            with response:
                yield response

    def upload(
        self, key: str, source: IO[bytes], expected_bytes: int, metadata: Mapping[str, str]
    ) -> None:
        """Writes a stream, in parts if it is large. The object appears only once it is whole."""
        part_bytes = max(_MIN_PART_BYTES, math.ceil(expected_bytes / _PLANNED_PARTS / 2**20) << 20)
        with self._translate_errors() as client:
            client.put_object(
                self.name,
                key,
                cast(BinaryIO, source),
                -1,
                metadata=dict(metadata),
                part_size=part_bytes,
                num_parallel_uploads=1,
            )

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
        pool = urllib3.PoolManager(
            maxsize=8,
            timeout=urllib3.Timeout(connect=_CONNECT_TIMEOUT_SECONDS, read=_STALL_TIMEOUT_SECONDS),
            retries=_Retry(1, redirect=False, respect_retry_after_header=False),
            ca_cert_data=self.ca_certificate or None,
        )
        pool.pool_classes_by_scheme = {"http": _Pool, "https": _TlsPool}
        return Minio(
            url.netloc,
            self.key_id,
            self.secret_key,
            secure=url.scheme == "https",
            region=self.region,
            http_client=pool,
        )

    @contextmanager
    def _translate_errors(self) -> Iterator[Minio]:
        try:
            yield self._client
        except S3Error as error:
            code = str(error.code)[:60]
            cause = f"{_CAUSES[code]} ({code})" if code in _CAUSES else code
            raise ObjectStoreError(f"The backup store refuses {self.name}: {cause}.") from error
        except (MinioException, urllib3.exceptions.HTTPError, ParseError) as error:
            raise ObjectStoreError(
                f"The backup store at {self.endpoint} {_describe_failure(error)}."
            ) from error


def _is_endpoint(text: str) -> bool:
    try:
        url = urllib3.util.parse_url(text)
    except ValueError:
        return False
    extras = (url.path or "").strip("/") or url.query or url.fragment
    return url.scheme in ("http", "https") and bool(url.host) and not extras


def _describe_failure(error: Exception) -> str:
    reason = getattr(error, "reason", error)
    if not isinstance(reason, urllib3.exceptions.SSLError):
        return "does not answer"
    if isinstance(cause := reason.args[0], ssl.SSLCertVerificationError):
        return f"has a certificate that is not accepted: {cause.verify_message.rstrip('.')}"
    return "does not answer over TLS"
