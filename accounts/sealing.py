"""Secrets that SQL must hold in a form that we can read back, encrypted under Django's key."""

import base64
from typing import Any

from cryptography.fernet import Fernet, InvalidToken
from django.db import models
from django.utils.crypto import salted_hmac

_MARK = "sealed:"


def _cipher(key: str | None) -> Fernet:
    derived = salted_hmac("accounts.sealing", "", key, algorithm="sha256").digest()
    return Fernet(base64.urlsafe_b64encode(derived))


def is_sealed(text: str) -> bool:
    return text.startswith(_MARK)


def sealed(text: str) -> str:
    if not text or is_sealed(text):
        return text
    return _MARK + _cipher(None).encrypt(text.encode()).decode()


def unsealed(stored: str, key: str | None = None) -> str:
    """What was stored plain, or under another key, comes back as it is."""
    try:
        token = stored.removeprefix(_MARK)
        return _cipher(key).decrypt(token).decode() if is_sealed(stored) else stored
    except InvalidToken:
        return stored


class SealedField(models.TextField):  # type: ignore[type-arg]
    """It cannot be searched."""

    def from_db_value(self, value: str | None, *_: Any) -> str | None:
        return value and unsealed(value)

    def get_prep_value(self, value: Any) -> str:
        return sealed(super().get_prep_value(value))
