"""Issues and redeems the one-time link that creates the first provider."""

import secrets

from chandlery.contract.names import digest
from chandlery.contract.reasons import Reason
from chandlery.core.accounts.commands.guard import form_refusal
from chandlery.core.accounts.commands.users import create_user
from chandlery.core.accounts.models import SetupLink, StaffRole, User
from chandlery.core.accounts.queries import active_providers
from chandlery.core.audit.record import AuditOrigin
from chandlery.core.db.locks import named_lock


@named_lock()
def new_setup_token() -> str | None:
    """Replaces the setup link and returns its token, or None if there is already a provider."""
    SetupLink.objects.all().delete()
    if active_providers().exists():
        return None
    token = secrets.token_urlsafe(24)
    SetupLink.objects.create(token_hash=digest(token, 64))
    return token


def is_setup_token(token: str) -> bool:
    return (
        SetupLink.objects.filter(token_hash=digest(token, 64)).exists()
        and not active_providers().exists()
    )


def create_first_provider(origin: AuditOrigin, token: str, password: str, name: str) -> User:
    with named_lock():
        if not is_setup_token(token):
            raise form_refusal(Reason.INVALID_INPUT, "This link has been used.")
        user = create_user(origin, origin.actor_name, password, name, StaffRole.PROVIDER)
        SetupLink.objects.all().delete()
    return user
