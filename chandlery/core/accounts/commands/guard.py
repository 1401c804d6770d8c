"""Provides the locking, authorization and form errors that the account commands share."""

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

# A bare origin stands for the installation itself, which the access policy does not limit.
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
    """A problem whose `field` names a form field, not a path in a spec."""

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
    """Takes the accounts lock, then authorizes the actor by the roles that they have now.

    Their roles may have changed while the request waited for the lock.
    """
    with named_lock():
        if isinstance(by, AuditOrigin):
            yield by
            return
        actor = replace(by, user=User.objects.get(pk=by.user.pk))
        if not (actor.user.is_active or actor.user.is_token):
            raise PermissionDenied("Your account has been deactivated.")
        if organization:
            access_organization(actor, organization.slug, action)
        else:
            authorize(actor, action, namespace)
        yield by.origin
