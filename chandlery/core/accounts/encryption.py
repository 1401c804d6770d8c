"""Encrypts the secrets that are stored in SQL and must be read back.

New values are encrypted with Django's SECRET_KEY. Stored ones are decrypted with that or with any
of SECRET_KEY_FALLBACKS.
"""

import base64
from collections.abc import Sequence

from cryptography.fernet import Fernet, InvalidToken, MultiFernet
from django.conf import settings
from django.utils.crypto import salted_hmac

from chandlery.contract.errors import ChandleryError

_PREFIX = "sealed:"


class DecryptionError(ChandleryError):
    reason = "DecryptionFailed"

    def __init__(self, what: str) -> None:
        super().__init__(
            f"{what} cannot be decrypted: the console's secret key has changed, or the stored value"
            " is damaged. Whoever runs the console can add the previous key to"
            " CHANDLERY_SECRET_KEY_FALLBACKS."
        )


def encrypt(text: str) -> str:
    return _PREFIX + _build_cipher().encrypt(text.encode()).decode()


def decrypt(stored: str, what: str = "A stored secret", extra_keys: Sequence[str] = ()) -> str:
    """Decrypts a stored value, or raises a `DecryptionError` that calls it `what`."""
    try:
        return _build_cipher(extra_keys).decrypt(stored.removeprefix(_PREFIX).encode()).decode()
    except InvalidToken:
        raise DecryptionError(what) from None


def _build_cipher(extra_keys: Sequence[str] = ()) -> MultiFernet:
    keys = (settings.SECRET_KEY, *settings.SECRET_KEY_FALLBACKS, *extra_keys)
    derived = (salted_hmac("accounts.sealing", "", key, algorithm="sha256") for key in keys)
    return MultiFernet([Fernet(base64.urlsafe_b64encode(key.digest())) for key in derived])
