"""Generates, hashes and authenticates the secrets of API tokens."""

import hashlib
import re
import secrets
from datetime import timedelta

from django.utils import timezone

from chandlery.core.accounts.actor import Actor
from chandlery.core.accounts.models import Token
from chandlery.core.audit.models import AuditEvent

PREFIX_LENGTH = 12
_SECRET_PATTERN = re.compile(r"chy_[0-9a-f]{48}")
# A busy script would otherwise write on every request.
_LAST_USED_UPDATE_INTERVAL = timedelta(minutes=1)


def new_secret() -> str:
    return f"chy_{secrets.token_hex(24)}"


def hash_secret(secret: str) -> str:
    """Hashes a secret. It is long and random, so it needs neither a salt nor a slow hash."""
    return hashlib.sha256(secret.encode()).hexdigest()


def authenticate(secret: str) -> Actor | None:
    """Returns the token's actor, or None if it is unknown, revoked or expired.

    The access policy applies its scopes later.
    """
    if not _SECRET_PATTERN.fullmatch(secret):
        return None
    now = timezone.now()
    live = Token.objects.filter(secret_hash=hash_secret(secret), expires_at__gt=now)
    token = live.select_related("user", "project__organization").first()
    if token is None or not (token.project or token.user.is_active):
        return None
    if token.last_used_at is None or now - token.last_used_at >= _LAST_USED_UPDATE_INTERVAL:
        live.update(last_used_at=now)
    return Actor(token.user, AuditEvent.Source.API, token=token)
