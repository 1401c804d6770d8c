"""Queries the audit record, and prepares its rows for pages and for export."""

from collections.abc import Iterable
from dataclasses import dataclass

from django.db.models import Q, QuerySet
from django.db.models.functions import TruncSecond

from chandlery.contract.meta import Json
from chandlery.contract.rules.diffs import FieldChange, diff_fields
from chandlery.core.accounts.actor import Actor
from chandlery.core.accounts.models import Organization
from chandlery.core.accounts.policy import Action, access_organization, authorize
from chandlery.core.accounts.queries import (
    current_and_retired_namespaces,
    organization_slugs_by_namespace,
    users_by_subject,
)
from chandlery.core.audit.models import AuditEvent
from chandlery.core.audit.queries import resolve_actors
from chandlery.core.mirror.models import Service
from console.support.audit_labels import AuditEventDescription, describe_event

_NEWEST_FIRST = ("-at", "-id")
# These only repeat what an adjacent row says.
# A download that was cut short is shown, since its client cannot be told the cause.
_READ_ACTIONS = ("service.bundle", "service.download", "service.download.completed")
_REDUNDANT_ACTIONS = ("service.created", "operation.phase.Accepted", "operation.phase.Cancelled")
_REDUNDANT_WHEN_DONE_ACTIONS = (
    "operation.decide",
    "operation.cancel",
    "operation.reschedule",
    "operation.consent",
)


def access_audit_log(actor: Actor, slug: str | None) -> Organization | None:
    """Authorizes an organization's admins to read its record, or staff to read everything."""
    if slug:
        return access_organization(actor, slug, Action.AUDIT)
    authorize(actor, Action.OVERSEE)
    return None


def list_organization_events(organization: Organization | None) -> QuerySet[AuditEvent]:
    """Returns an organization's events, or all events for None."""
    events = AuditEvent.objects.order_by(*_NEWEST_FIRST)
    if organization is None:
        return events
    in_projects = Q(namespace__in=current_and_retired_namespaces(organization))
    return events.filter(in_projects | Q(organization=organization.slug))


def list_service_events(service: Service) -> QuerySet[AuditEvent]:
    # Anyone can write another project's UID into their own object, so the namespace counts too.
    events = AuditEvent.objects.filter(namespace=service.namespace, service_uid=service.uid)
    redundant = Q(action__in=_REDUNDANT_ACTIONS) | Q(
        action__in=_REDUNDANT_WHEN_DONE_ACTIONS, outcome=AuditEvent.Outcome.DONE
    )
    # The cluster gives whole seconds, which would put an effect before the command that caused it.
    return events.exclude(redundant).order_by(TruncSecond("at").desc(), "-id")


def list_member_visible_events(service: Service) -> QuerySet[AuditEvent]:
    """Returns the events that project members may see: no reads and no staff notes."""
    visible = Q(action__regex=r"^(service|operation|backup|login|binding|policy)\.")
    events = list_service_events(service).filter(visible, outcome=AuditEvent.Outcome.DONE)
    return events.exclude(action__in=_READ_ACTIONS)


@dataclass(frozen=True)
class AuditLogRow:
    event: AuditEvent
    who: str
    description: AuditEventDescription
    organization: str

    @property
    def changes(self) -> list[FieldChange]:
        before, after = (_to_dict(self.event.detail.get(key)) for key in ("before", "after"))
        return list(diff_fields(before, after))


def _to_dict(value: object) -> Json:
    return value if isinstance(value, dict) else {} if value is None else {"value": value}


def build_audit_rows(events: Iterable[AuditEvent]) -> list[AuditLogRow]:
    events = list(events)
    actors = resolve_actors(events)
    emails = {subject: person.email for subject, person in users_by_subject(actors).items()}
    # A project never changes its organization, so its rows need not store one.
    owners = organization_slugs_by_namespace(event.namespace for event in events)
    return [
        AuditLogRow(
            event,
            emails.get(actor, actor),
            describe_event(event),
            event.organization or owners.get(event.namespace, ""),
        )
        for event, actor in zip(events, actors, strict=True)
    ]


def serialize_audit_row(entry: AuditLogRow) -> Json:
    event = entry.event
    return {
        "at": f"{event.at:%Y-%m-%dT%H:%M:%SZ}",
        "who": entry.who,
        "door": event.source,
        "action": event.action,
        "outcome": event.outcome,
        "organization": entry.organization,
        "project": event.namespace,
        "name": event.name,
        "uid": event.uid,
        "request_id": event.request_id,
        "before": event.detail.get("before"),
        "after": event.detail.get("after"),
        "detail": {
            key: value for key, value in event.detail.items() if key not in ("before", "after")
        },
    }
