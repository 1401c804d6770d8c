"""One installation's encrypted objects in a bucket."""

import io
import os
import secrets
import shutil
import stat
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import IO, cast
from urllib.parse import quote, unquote

from chandlery.adapters.files import SystemAccount
from chandlery.adapters.pipes import read_output
from chandlery.adapters.recovery_key import RecoveryKey
from chandlery.adapters.s3 import Bucket, BucketObject, MissingObjectError, ObjectStoreError
from chandlery.adapters.untrusted_folder import UntrustedFolder

_SUFFIX = ".age"
_MODIFIED_HEADER = "x-amz-meta-modified"
_BUFFER_BYTES = 2**20
_TAR_BYTES_PER_FILE = 2048


@dataclass(frozen=True)
class EncryptedStore:
    """Names are paths with slashes. An object appears only once it is whole.

    Reading raises `MissingObjectError`, `DecryptionError`, or another `ObjectStoreError`.
    """

    bucket: Bucket
    key: RecoveryKey

    @property
    def prefix(self) -> str:
        """The installation's folder in the bucket, which follows from the recovery key alone."""
        return f"chandlery-{self.key.installation_id}"

    def put(self, name: str, source: IO[bytes], expected_bytes: int = 0) -> None:
        """Uploads a stream. One of more than 64 GiB needs `expected_bytes`."""
        self._upload(name, source, expected_bytes, {})

    def put_bytes(self, name: str, content: bytes) -> None:
        self.put(name, io.BytesIO(content))

    def put_file(self, name: str, file: IO[bytes]) -> None:
        """Uploads an open file with its modification time."""
        info = os.fstat(file.fileno())
        self._upload(name, file, info.st_size, {_MODIFIED_HEADER: repr(info.st_mtime)})

    def put_output(
        self, name: str, write: Callable[[IO[bytes]], object], expected_bytes: int = 0
    ) -> None:
        """Uploads what `write` writes. If it raises an error, nothing is stored."""
        with read_output(write) as source:
            self.put(name, source, expected_bytes)

    def put_folder(self, name: str, path: Path) -> None:
        """Uploads a folder's files and folders as one tar file. Links are left out."""
        folder = UntrustedFolder(path)
        sizes = (info.st_size * stat.S_ISREG(info.st_mode) for _, info in folder.walk())
        self.put_output(name, folder.pack, sum(size + _TAR_BYTES_PER_FILE for size in sizes))

    def get(self, name: str, target: IO[bytes]) -> float | None:
        """Downloads an object. Returns the time that `put_file` gave it, which is unverified."""
        with self.bucket.open(self._key(name)) as response:
            # Keeps the buffer from reading a response that closed itself at its end.
            response.auto_close = False  # type: ignore[attr-defined]
            source = io.BufferedReader(cast(io.RawIOBase, response), _BUFFER_BYTES)
            self.key.decrypt(name, source, target)
        with suppress(ValueError):
            if 0 < (modified_at := float(response.headers.get(_MODIFIED_HEADER, ""))) < 2**33:
                return modified_at
        return None

    def get_bytes(self, name: str) -> bytes | None:
        """Returns a small object, or None if it does not exist."""
        try:
            self.get(name, content := io.BytesIO())
        except MissingObjectError:
            return None
        return content.getvalue()

    @contextmanager
    def open(self, name: str) -> Iterator[IO[bytes]]:
        """Yields an object as a stream. What was read is complete only if the block ends well."""
        with read_output(lambda output: self.get(name, output)) as source:
            yield source
            while source.read(_BUFFER_BYTES):
                pass

    def verify(self, name: str) -> None:
        with self.open(name):
            pass

    def get_folder(self, name: str, path: Path, owner: SystemAccount | None = None) -> None:
        """Creates a folder from `put_folder`'s object. It appears only once it is whole."""
        partial = path.with_name(f".{secrets.token_hex(8)}.partial")
        try:
            with self.open(name) as source:
                UntrustedFolder(partial, owner).unpack(source)
            partial.rename(path)
        finally:
            shutil.rmtree(partial, ignore_errors=True)

    def list_objects(self, folder: str) -> Iterator[BucketObject]:
        """Yields everything beneath a folder, with its name as `key`. A listing is unverified."""
        for item in self.bucket.list_objects(self._key(folder).removesuffix(_SUFFIX)):
            path = item.key.removeprefix(f"{self.prefix}/").removesuffix(_SUFFIX)
            name = unquote(path, errors="surrogateescape")
            if self._key(name) == item.key and name.startswith(f"{folder}/"):
                yield replace(item, key=name)

    def delete(self, names: Iterable[str]) -> None:
        self.bucket.remove(map(self._key, names))

    def check_access(self) -> None:
        """Writes, lists, reads and deletes an object. `ObjectStoreError` if any of that fails."""
        name, content = f"checks/{secrets.token_hex(8)}", secrets.token_bytes(32)
        self.put_bytes(name, content)
        listed = {item.key for item in self.list_objects("checks")}
        is_kept = name in listed and self.get_bytes(name) == content
        self.delete([name])
        if not is_kept:
            raise ObjectStoreError(
                f"The backup store at {self.bucket.endpoint} does not return what it was given."
            )

    def _key(self, name: str) -> str:
        return f"{self.prefix}/{quote(name, errors='surrogateescape')}{_SUFFIX}"

    def _upload(
        self, name: str, source: IO[bytes], expected_bytes: int, metadata: dict[str, str]
    ) -> None:
        with read_output(lambda output: self.key.encrypt(name, source, output)) as encrypted:
            self.bucket.upload(self._key(name), encrypted, expected_bytes, metadata)
