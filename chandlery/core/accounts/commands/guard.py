"""What every change here passes through: one lock, the policy, and refusals in plain words."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from enum import StrEnum

from django.conf import settings
from django.core.exceptions import PermissionDenied

from chandlery.adapters.kube.direct import DirectWriter
from chandlery.adapters.kube.results import WriteResult
from chandlery.contract.errors import Problem, Refused
from chandlery.core.accounts.actor import Actor
from chandlery.core.accounts.commands.lock import one_at_a_time
from chandlery.core.accounts.models import Organization, User
from chandlery.core.accounts.policy import Action, access_organization, authorize
from chandlery.core.audit.models import Event
from chandlery.core.audit.record import Entry, Origin
from chandlery.core.mirror.connection import cluster

# A bare origin is the installation's own doing, which no policy limits.
By = Actor | Origin


class Rule(StrEnum):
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


def refused(reason: str, message: str, field: str = "") -> Refused:
    return Refused(_FormProblem(reason, message, field))


def operator() -> Origin:
    return Origin("operator", Event.Source.COMMAND_LINE)


def writer() -> DirectWriter:
    return DirectWriter(cluster(), settings.PUBLIC_API)


def note(entry: Entry, removal: WriteResult | None) -> None:
    if removal:
        entry.record_write(removal)


@contextmanager
def authorized(
    by: By, action: Action, organization: Organization | None = None, namespace: str = ""
) -> Iterator[Origin]:
    """Judges the actor as they are once it is their turn, not as their request found them."""
    with one_at_a_time():
        if isinstance(by, Origin):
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
