"""What every change here passes through: one lock, the policy, and refusals in plain words."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from enum import StrEnum

from django.conf import settings
from django.core.exceptions import PermissionDenied

from chandlery.adapters.kube.direct_writer import DirectWriter
from chandlery.adapters.kube.results import WriteResult
from chandlery.contract.errors import Problem, RefusedError
from chandlery.contract.reasons import Reason
from chandlery.core.accounts.actor import Actor
from chandlery.core.accounts.models import Organization, User
from chandlery.core.accounts.policy import Action, access_organization, authorize
from chandlery.core.audit.models import AuditEvent
from chandlery.core.audit.record import AuditEntry, AuditOrigin
from chandlery.core.db.locks import named_lock
from chandlery.core.mirror.connection import get_cluster

# A bare origin is the installation's own doing, which no policy limits.
ActorOrOrigin = Actor | AuditOrigin


class AccountReason(StrEnum):
    LAST_PROVIDER = "LastProvider"
    LAST_ADMIN = "LastAdmin"
    STAFF_ARE_NOT_TENANTS = "StaffAreNotTenants"
    DEACTIVATED = "Deactivated"
    OWN_ACCOUNT = "OwnAccount"
    NOT_INVITED = "NotInvited"
    CHANGED = "Changed"


class _FormProblem(Problem):
    """Its field is a form's, and no path in a spec."""

    def __str__(self) -> str:
        return self.message


def form_refusal(reason: str, message: str, field: str = "") -> RefusedError:
    return RefusedError(_FormProblem(reason, message, field))


def check_typed_name(name: str, typed: str) -> None:
    """Refuses a deletion unless the person has typed the name of what is deleted."""
    if typed != name:
        message = f"Type {name} to confirm."
        raise form_refusal(Reason.DELETION_CONFIRMATION_NEEDED, message, "confirmation")


def command_line_origin() -> AuditOrigin:
    return AuditOrigin("operator", AuditEvent.Source.COMMAND_LINE)


def get_direct_writer() -> DirectWriter:
    return DirectWriter(get_cluster(), settings.PUBLIC_API)


def record_removal(entry: AuditEntry, removal: WriteResult | None) -> None:
    if removal:
        entry.record_write(removal)


@contextmanager
def lock_and_authorize(
    by: ActorOrOrigin, action: Action, organization: Organization | None = None, namespace: str = ""
) -> Iterator[AuditOrigin]:
    """Judges the actor as they are once it is their turn, not as their request found them."""
    with named_lock():
        if isinstance(by, AuditOrigin):
            yield by
            return
        now = replace(by, user=User.objects.get(pk=by.user.pk))
        if not (now.user.is_active or now.user.is_token):
            raise PermissionDenied("Your account has been deactivated.")
        if organization:
            access_organization(now, organization.slug, action)
        else:
            authorize(now, action, namespace)
        yield by.origin
