"""One installation's encrypted objects in a bucket."""

import hmac
import io
import os
import secrets
import shutil
import stat
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import IO, Any, cast
from urllib.parse import quote, unquote

from chandlery.adapters.files import SystemAccount
from chandlery.adapters.pipes import read_output
from chandlery.adapters.recovery_key import DecryptionError, RecoveryKey
from chandlery.adapters.s3 import Bucket, BucketObject, MissingObjectError, ObjectStoreError
from chandlery.adapters.untrusted_folder import UntrustedFolder

_SUFFIX = ".age"
_MODIFIED_HEADER = "x-amz-meta-modified"
_SIGNATURE_HEADER = "x-amz-meta-signature"
_BUFFER_BYTES = 2**20
_TAR_BYTES_PER_FILE = 2048


_Writer = Callable[[IO[bytes]], object]


class _SigningWriter(io.RawIOBase):
    """Adds what is written to a signature, and passes it on."""

    def __init__(self, signature: hmac.HMAC, target: IO[bytes] | None = None) -> None:
        self._signature, self._target = signature, target

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        self._signature.update(data)
        if self._target:
            self._target.write(data)
        return len(data)


@dataclass(frozen=True)
class EncryptedStore:
    """Names are paths with slashes. An object appears only once it is whole.

    Reading raises `MissingObjectError`, `DecryptionError`, or another `ObjectStoreError`.
    """

    bucket: Bucket
    key: RecoveryKey
    project: str | None = None
    """The project whose key also opens the objects. They are then signed, and so read twice."""

    @property
    def prefix(self) -> str:
        """The installation's folder in the bucket, which follows from the recovery key alone."""
        return f"chandlery-{self.key.installation_id}"

    def put_bytes(self, name: str, content: bytes) -> None:
        self.put_output(name, lambda output: output.write(content))

    def put_file(self, name: str, file: IO[bytes]) -> None:
        """Uploads an open file with its modification time."""
        info = os.fstat(file.fileno())

        def write(output: IO[bytes]) -> None:
            file.seek(0)
            shutil.copyfileobj(file, output, _BUFFER_BYTES)

        self._upload(name, write, info.st_size, {_MODIFIED_HEADER: repr(info.st_mtime)})

    def put_output(self, name: str, write: _Writer, expected_bytes: int = 0) -> None:
        """Uploads what `write` writes. If it raises an error, nothing is stored.

        More than 64 GiB needs `expected_bytes`.
        """
        self._upload(name, write, expected_bytes, {})

    def put_folder(self, name: str, path: Path, select: Callable[[str], bool] = bool) -> None:
        """Uploads a folder's selected files and folders as one tar file. Links are left out."""
        folder = UntrustedFolder(path)
        entries = (info for entry, info in folder.walk() if select(entry))
        size = sum(x.st_size * stat.S_ISREG(x.st_mode) + _TAR_BYTES_PER_FILE for x in entries)
        self.put_output(name, partial(folder.pack, select=select), size)

    def get(self, name: str, target: IO[bytes]) -> float | None:
        """Downloads an object. Returns the time that `put_file` gave it, which is unverified."""
        with self.bucket.open(self._key(name)) as response:
            # Keeps the buffer from reading a response that closed itself at its end.
            response.auto_close = False  # type: ignore[attr-defined]
            source = io.BufferedReader(cast(io.RawIOBase, response), _BUFFER_BYTES)
            if self.project:
                signature = self._sign(name, partial(self.key.decrypt, name, source), target)
                claimed = response.headers.get(_SIGNATURE_HEADER, "")
                if not hmac.compare_digest(signature.encode(), claimed.encode()):
                    raise DecryptionError.for_object(name)
            else:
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
        unfinished = path.with_name(f".{secrets.token_hex(8)}.partial")
        try:
            with self._open_authenticated(name, path.parent) as source:
                UntrustedFolder(unfinished, owner).unpack(source)
            unfinished.rename(path)
        finally:
            shutil.rmtree(unfinished, ignore_errors=True)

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

    @contextmanager
    def _open_authenticated(self, name: str, scratch_folder: Path) -> Iterator[IO[bytes]]:
        """Yields only bytes that we wrote. A signature tells that only at the object's end."""
        if not self.project:
            with self.open(name) as source:
                yield source
            return
        with tempfile.TemporaryFile(dir=scratch_folder) as file:
            self.get(name, file)
            file.seek(0)
            yield file

    def _sign(self, name: str, write: _Writer, target: IO[bytes] | None = None) -> str:
        signature = self.key.start_signature(name)
        write(cast(IO[bytes], _SigningWriter(signature, target)))
        return signature.hexdigest()

    def _upload(
        self, name: str, write: _Writer, expected_bytes: int, metadata: dict[str, str]
    ) -> None:
        def write_signed(output: IO[bytes]) -> None:
            if self._sign(name, write, output) != metadata[_SIGNATURE_HEADER]:
                raise ObjectStoreError(f"{name} changed while it was being copied.")

        if self.project:
            metadata = metadata | {_SIGNATURE_HEADER: self._sign(name, write)}
        with (
            read_output(write_signed if self.project else write) as source,
            read_output(partial(self.key.encrypt, name, source, project=self.project)) as encrypted,
        ):
            self.bucket.upload(self._key(name), encrypted, expected_bytes, metadata)
