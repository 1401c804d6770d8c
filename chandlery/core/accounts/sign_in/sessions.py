"""Stores Django's sessions so that a database dump cannot be used to hijack them.

A row's key is a hash of the cookie. Its data is encrypted, since it holds the secret of a second
factor while that is being set up.
"""

from typing import Any

from django.contrib.sessions.backends import db
from django.contrib.sessions.base_session import AbstractBaseSession
from django.utils import timezone

from chandlery.contract.names import digest
from chandlery.core.accounts.encryption import DecryptionError, decrypt, encrypt

_COLUMN_LENGTH = 40


def hash_session_key(session_key: str) -> str:
    return digest(session_key, _COLUMN_LENGTH)


class SessionStore(db.SessionStore):
    def load(self) -> dict[str, Any]:
        live = self.model.objects.filter(expire_date__gt=timezone.now())
        if row := live.filter(session_key=hash_session_key(self.session_key or "")).first():
            return self.decode(row.session_data)
        self._session_key = None
        return {}

    def exists(self, session_key: str) -> bool:
        return super().exists(hash_session_key(session_key))

    def create_model_instance(self, data: dict[str, Any]) -> AbstractBaseSession:
        row = super().create_model_instance(data)
        row.session_key = hash_session_key(row.session_key)
        return row

    def delete(self, session_key: str | None = None) -> None:
        if key := session_key or self.session_key:
            super().delete(hash_session_key(key))

    def encode(self, session_dict: dict[str, Any]) -> str:
        return encrypt(super().encode(session_dict))

    def decode(self, session_data: str | bytes) -> dict[str, Any]:
        try:
            return super().decode(decrypt(str(session_data)))
        except DecryptionError:
            return {}  # The person signs in again.
