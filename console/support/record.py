"""Reading the audit record: whose rows are whose, and each row for people and for export."""

from collections.abc import Iterable
from dataclasses import dataclass

from django.db.models import Q, QuerySet
from django.db.models.functions import TruncSecond

from chandlery.contract.meta import Json
from chandlery.contract.rules.differences import Change, differences
from chandlery.core.accounts.actor import Actor
from chandlery.core.accounts.models import Organization
from chandlery.core.accounts.policy import Action, access_organization, authorize
from chandlery.core.accounts.queries import namespaces_ever_of, organizations_of, people_named
from chandlery.core.audit.models import Event
from chandlery.core.audit.queries import actors_of
from chandlery.core.mirror.models import Service
from console.support.wording import Words, words_for

_NEWEST_FIRST = ("-at", "-id")
# Each says again what the row next to it says.
_ECHOES = ("service.created", "operation.phase.Accepted", "operation.phase.Cancelled")
_ECHOED = ("operation.decide", "operation.cancel", "operation.reschedule", "operation.consent")


def access_record(actor: Actor, slug: str | None) -> Organization | None:
    """One organization's for its admins, or everything for staff."""
    if slug:
        return access_organization(actor, slug, Action.AUDIT)
    authorize(actor, Action.OVERSEE)
    return None


def events_of(organization: Organization | None) -> QuerySet[Event]:
    """With no organization, all of them."""
    events = Event.objects.order_by(*_NEWEST_FIRST)
    if organization is None:
        return events
    theirs = Q(namespace__in=namespaces_ever_of(organization))
    return events.filter(theirs | Q(organization=organization.slug))


def timeline_of(service: Service) -> QuerySet[Event]:
    # Anyone can write another project's UID into their own object, so the namespace counts too.
    events = Event.objects.filter(namespace=service.namespace, service_uid=service.uid)
    echoes = Q(action__in=_ECHOES) | Q(action__in=_ECHOED, outcome=Event.Outcome.DONE)
    # The cluster gives whole seconds, which would put an effect before the command that caused it.
    return events.exclude(echoes).order_by(TruncSecond("at").desc(), "-id")


def story_of(service: Service) -> QuerySet[Event]:
    """For the project's members: what happened to it, without who looked or what staff noted."""
    told = Q(action__regex=r"^(service|operation|backup|login|binding|policy)\.")
    events = timeline_of(service).filter(told, outcome=Event.Outcome.DONE)
    return events.exclude(action="service.bundle")


@dataclass(frozen=True)
class Entry:
    event: Event
    who: str
    description: Words
    organization: str

    @property
    def changes(self) -> list[Change]:
        before, after = (_as_fields(self.event.detail.get(key)) for key in ("before", "after"))
        return list(differences(before, after))


def _as_fields(value: object) -> Json:
    return value if isinstance(value, dict) else {} if value is None else {"value": value}


def read_entries(events: Iterable[Event]) -> list[Entry]:
    events = list(events)
    actors = actors_of(events)
    emails = {subject: person.email for subject, person in people_named(actors).items()}
    # A project never changes its organization, so its rows need not store one.
    owners = organizations_of(each.namespace for each in events)
    return [
        Entry(
            event,
            emails.get(actor, actor),
            words_for(event),
            event.organization or owners.get(event.namespace, ""),
        )
        for event, actor in zip(events, actors, strict=True)
    ]


def as_json(entry: Entry) -> Json:
    event = entry.event
    return {
        "at": f"{event.at:%Y-%m-%dT%H:%M:%SZ}",
        "who": entry.who,
        "door": event.door,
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
