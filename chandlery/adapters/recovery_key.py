"""The recovery key, which is an age identity, and encryption with it.

Each object is encrypted to two recipients. One is the recovery key, so that the `age` tool opens
it. The other is derived from that key and the object's name, and is the only one that we decrypt
with. Nobody else knows that recipient, so an object that was forged or renamed does not open.

An object in a project's own bucket has that project's key as a third recipient. Whoever can open an
age file can also replace its content, so those objects are signed as well.
"""

import hmac
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import IO, Any, Self

import bech32
import pyrage

from chandlery.adapters.home import Home
from chandlery.contract.errors import ChandleryError

_STATE_KEY = "recovery-key"
_IDENTITY_PREFIX = "age-secret-key-"


class DecryptionError(ChandleryError):
    reason = "BackupDamaged"

    @classmethod
    def for_object(cls, name: str) -> Self:
        return cls(f"{name} in the backup store is damaged, or this installation did not write it.")


@dataclass(frozen=True)
class RecoveryKey:
    text: str = field(repr=False)

    @classmethod
    def generate(cls) -> Self:
        return cls(str(pyrage.x25519.Identity.generate()))

    @classmethod
    def parse(cls, text: str) -> Self:
        """Reads a key as it was typed or saved, with or without the comments of an age key file."""
        lines = (line.strip() for line in text.lstrip("\ufeff").splitlines())
        typed = "".join("".join(line.split()) for line in lines if not line.startswith("#"))
        try:
            return cls(str(pyrage.x25519.Identity.from_str(typed.upper())))
        except pyrage.IdentityError:
            raise ChandleryError(
                "This is not a recovery key. A key starts with AGE-SECRET-KEY-1 and has 74"
                " characters. Check it for typing errors."
            ) from None

    @classmethod
    def of_home(cls, home: Home) -> Self:
        """Returns the home's key, which is generated on first use."""
        known = home.read_state().get(_STATE_KEY)
        return cls(known or home.get_or_create(_STATE_KEY, lambda: cls.generate().text))

    @property
    def installation_id(self) -> str:
        """A public name for the installation, which reveals nothing of the key."""
        return self._derive("installation").hex()[:20]

    def project_key(self, project: str) -> str:
        """Returns a project's age identity, which reveals nothing of this key or another's."""
        return str(self._derive_identity(f"project {project}"))

    def start_signature(self, name: str) -> hmac.HMAC:
        """Returns the HMAC that signs an object, once it has been given the object's content."""
        return hmac.new(self._derive(f"signature {name}"), digestmod="sha256")

    def encrypt(
        self, name: str, source: IO[bytes], target: IO[bytes], project: str | None = None
    ) -> None:
        keys = [self.text, self.project_key(project)] if project else [self.text]
        identities = *map(pyrage.x25519.Identity.from_str, keys), self._identity_for(name)
        _run(pyrage.encrypt_io, source, target, [each.to_public() for each in identities])

    def decrypt(self, name: str, source: IO[bytes], target: IO[bytes]) -> None:
        """Writes only authenticated bytes, but they are complete only if this returns."""
        if not _run(pyrage.decrypt_io, source, target, [self._identity_for(name)]):
            raise DecryptionError.for_object(name)

    def _derive(self, purpose: str) -> bytes:
        return hmac.digest(self.text.encode(), purpose.encode(errors="surrogateescape"), "sha256")

    def _identity_for(self, name: str) -> Any:
        return self._derive_identity(f"object {name}")

    def _derive_identity(self, purpose: str) -> Any:
        words = bech32.convertbits(self._derive(purpose), 8, 5) or []
        encoded = bech32.bech32_encode(_IDENTITY_PREFIX, words)
        return pyrage.x25519.Identity.from_str(encoded.upper())


class _Streams:
    """Keeps the streams' own errors, which pyrage rewords, or drops on its last write."""

    def __init__(self, source: IO[bytes], target: IO[bytes]) -> None:
        self._source, self._target = source, target
        self.error: BaseException | None = None

    def read(self, size: int) -> bytes:
        return bytes(self._call(self._source.read, size))

    def write(self, data: bytes) -> int:
        return int(self._call(self._target.write, data))

    def flush(self) -> None:
        self._call(self._target.flush)

    def _call(self, method: Callable[..., Any], *arguments: Any) -> Any:
        try:
            return method(*arguments)
        except BaseException as error:
            self.error = self.error or error
            raise


def _run(cipher: Any, source: IO[bytes], target: IO[bytes], keys: list[Any]) -> bool:
    """Runs one of pyrage's functions. Returns False if the source could not be decrypted."""
    streams = _Streams(source, target)
    try:
        cipher(streams, streams, keys)
    except Exception as error:
        if streams.error is None:
            if cipher is pyrage.decrypt_io and isinstance(error, pyrage.DecryptError | OSError):
                return False
            raise
    if streams.error:
        raise streams.error
    return True
