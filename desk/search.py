"""Finds services from whatever a ticket holds, pasted as it is."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from django.db.models import Q, QuerySet

from accounts.models import Membership, Project
from audit.models import Event
from mirror.models import Backup, Operation, Service

MOST_FOUND = 50
# As many as the longest search can hold.
_MOST_CLUES = 250
_SHORTEST_PART = 2
_EMAIL = re.compile(r"[\w.+'-]+@[\w-]+(?:\.[\w-]+)+")
_CLUE = re.compile(r"[^\W_](?:[\w.-]*[^\W_])?(?::\d+)?")
# As libpq and its error messages write it: host=… port=…, or at "…" (…), port ….
_HOST_AND_PORT = re.compile(r"""(?:host=|server at ")([\w.-]+)\b[^=]{0,40}?\bport[= ](\d+)""")


@dataclass(frozen=True)
class Found:
    services: dict[Service, str] = field(default_factory=dict)
    """Each with how it was found. The surest come first."""
    in_audit: list[str] = field(default_factory=list)
    """IDs that the audit record knows, such as a deleted service's."""


def search(text: str) -> Found:
    text = text.lower()
    addresses = [":".join(each) for each in _HOST_AND_PORT.findall(text)]
    projects = [
        f"{organization}-{name}"
        for organization, name in re.findall(r"([\w-]+) ?/ ?([\w-]+)", text)
    ]
    clues = list(dict.fromkeys([*addresses, *_CLUE.findall(text), *projects]))[:_MOST_CLUES]
    found = Found(in_audit=_known_to_audit(clues))
    # Each kind of match is tried only if the surer ones found nothing.
    for matches in (_by_id(clues), _by_name(text, clues), _by_part(text)):
        for why, services in matches:
            for service in services.order_by("rank", "namespace", "name")[: MOST_FOUND + 1]:
                found.services.setdefault(service, why)
        if found.services:
            break
    return found


def _any_of(tests: list[Q]) -> QuerySet[Service]:
    return Service.objects.filter(Q(*tests, _connector=Q.OR)) if tests else Service.objects.none()


def _owners(rows: QuerySet[Operation] | QuerySet[Backup] | QuerySet[Event]) -> QuerySet[Service]:
    pairs = rows.exclude(service_uid="").values_list("namespace", "service_uid").distinct()
    return _any_of([Q(namespace=namespace, uid=uid) for namespace, uid in pairs[: MOST_FOUND + 1]])


def _request_ids(clues: list[str]) -> list[str]:
    return [each.replace("-", "") for each in clues]


def _by_id(clues: list[str]) -> Iterator[tuple[str, QuerySet[Service]]]:
    yield "Its UID", Service.objects.filter(uid__in=clues)
    yield (
        "Its host and port",
        _any_of([Q(addresses__contains=f" {each} ") for each in clues if ":" in each]),
    )
    yield "The UID of one of its operations", _owners(Operation.objects.filter(uid__in=clues))
    yield "A request to it", _owners(Event.objects.filter(request_id__in=_request_ids(clues)))
    yield "Its history", _owners(Event.objects.filter(uid__in=clues))


def _by_name(text: str, clues: list[str]) -> Iterator[tuple[str, QuerySet[Service]]]:
    named = Service.objects.filter(Q(name__in=clues) | Q(display_name__iexact=text.strip()))
    emails = _EMAIL.findall(text)[:_MOST_CLUES]
    theirs = Project.objects.filter(
        Q(id__in=Membership.objects.filter(user__email__in=emails).values("project"))
        | Q(organization__admins__email__in=emails)
    ).values("namespace")
    # A name is unique only within a project, so one that is mentioned beside it settles which.
    settled = named.filter(Q(namespace__in=clues) | Q(namespace__in=theirs))
    if settled.exists():
        yield "Its name and project", settled
        return
    yield "Its name", named
    yield "One of its operations", _owners(Operation.objects.filter(name__in=clues))
    yield "One of its backups", _owners(Backup.objects.filter(name__in=clues))
    yield "A member's email", Service.objects.filter(namespace__in=theirs)
    yield "Its project", Service.objects.filter(namespace__in=clues)
    # The host in a ticket may be an address, or a tunnel's.
    ends = [each.rpartition(":")[2] for each in clues]
    yield (
        "Its host or port",
        _any_of(
            [Q(addresses__contains=f":{each} " if each.isdigit() else f" {each}:") for each in ends]
        ),
    )


def _by_part(text: str) -> Iterator[tuple[str, QuerySet[Service]]]:
    if len(part := text.strip()) >= _SHORTEST_PART:
        alike = (
            Q(name__contains=part) | Q(display_name__icontains=part) | Q(namespace__contains=part)
        )
        yield "Part of its name or project", Service.objects.filter(alike | Q(uid__startswith=part))


def _known_to_audit(clues: list[str]) -> list[str]:
    known = {
        *Event.objects.filter(uid__in=clues).values_list("uid", flat=True).distinct(),
        *Event.objects.filter(request_id__in=_request_ids(clues))
        .values_list("request_id", flat=True)
        .distinct(),
    }
    return sorted(known)
