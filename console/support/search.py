"""Finds services from whatever a ticket holds, pasted as it is."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from django.db.models import Q, QuerySet

from chandlery.core.accounts.models import Membership, Project
from chandlery.core.audit.models import AuditEvent
from chandlery.core.mirror.models import Backup, Operation, Service
from chandlery.core.ui.paging import fetch_in_order
from chandlery.core.ui.search import all_words_filter
from console.support.forms import MAX_SEARCH_WORDS

MAX_RESULTS = 50
# As many as the longest search can hold.
_MAX_TERMS = 250
_MIN_SUBSTRING_LENGTH = 2

_EMAIL_PATTERN = re.compile(r"[\w.+'-]+@[\w-]+(?:\.[\w-]+)+")
_TERM_PATTERN = re.compile(r"[^\W_](?:[\w.-]*[^\W_])?(?::\d+)?")
_UID_PREFIX_PATTERN = re.compile(r"[0-9a-f][0-9a-f-]{3,}")
# As libpq and its error messages write it: host=… port=…, or at "…" (…), port ….
_HOST_AND_PORT_PATTERN = re.compile(
    r"""(?:host=|server at ")([\w.-]+)\b[^=]{0,40}?\bport[= ](\d+)"""
)


@dataclass(frozen=True)
class SearchResult:
    services: dict[Service, str] = field(default_factory=dict)
    """Each service with how it matched, the most certain first."""
    audit_ids: list[str] = field(default_factory=list)
    """IDs that the audit record knows, such as a deleted service's."""


def search_services(text: str) -> SearchResult:
    text = text.lower()
    addresses = [":".join(pair) for pair in _HOST_AND_PORT_PATTERN.findall(text)]
    projects = ["-".join(pair) for pair in re.findall(r"([\w-]+) ?/ ?([\w-]+)", text)]
    terms = list(dict.fromkeys([*addresses, *_TERM_PATTERN.findall(text), *projects]))[:_MAX_TERMS]
    result = SearchResult(audit_ids=_find_audit_ids(terms))
    # An ID names one service. A name does not hide the services with longer ones.
    for matches in (_match_by_id(terms), _match_by_words(text, terms)):
        for why, services in matches:
            for service in _load_top_services(services):
                result.services.setdefault(service, why)
        if result.services:
            break
    return result


def _load_top_services(services: QuerySet[Service]) -> list[Service]:
    """Loads the services in the worst state, after finding their IDs in an index."""
    ids = services.order_by("rank", "namespace", "name").values_list("pk", flat=True)
    return fetch_in_order(services, ids[: MAX_RESULTS + 1])


def _filter_matching_any(tests: list[Q]) -> QuerySet[Service]:
    return Service.objects.filter(Q(*tests, _connector=Q.OR)) if tests else Service.objects.none()


def _get_owning_services(
    rows: QuerySet[Operation] | QuerySet[Backup] | QuerySet[AuditEvent],
) -> QuerySet[Service]:
    pairs = rows.exclude(service_uid="").values_list("namespace", "service_uid").distinct()
    tests = [Q(namespace=namespace, uid=uid) for namespace, uid in pairs[: MAX_RESULTS + 1]]
    return _filter_matching_any(tests)


def _to_request_ids(terms: list[str]) -> list[str]:
    return [term.replace("-", "") for term in terms]


def _match_by_id(terms: list[str]) -> Iterator[tuple[str, QuerySet[Service]]]:
    yield "The UID", Service.objects.filter(uid__in=terms)
    addresses = [Q(addresses__contains=f" {term} ") for term in terms if ":" in term]
    yield "The host and port", _filter_matching_any(addresses)
    operations = Operation.objects.filter(uid__in=terms)
    yield "The UID of one of its operations", _get_owning_services(operations)
    requests = AuditEvent.objects.filter(request_id__in=_to_request_ids(terms))
    yield "A request to it", _get_owning_services(requests)
    yield "The history", _get_owning_services(AuditEvent.objects.filter(uid__in=terms))


def _match_by_words(text: str, terms: list[str]) -> Iterator[tuple[str, QuerySet[Service]]]:
    named = Service.objects.filter(Q(name__in=terms) | Q(display_name__iexact=text.strip()))
    emails = _EMAIL_PATTERN.findall(text)[:_MAX_TERMS]
    namespaces = Project.objects.filter(
        Q(id__in=Membership.objects.filter(user__email__in=emails).values("project"))
        | Q(organization__admins__email__in=emails)
    ).values("namespace")
    # A name is unique only within a project, so a project mentioned beside it narrows the match.
    in_project = named.filter(Q(namespace__in=terms) | Q(namespace__in=namespaces))
    words = text.replace("/", " ").split()
    similar = _filter_with_all_words(words)
    if in_project.exists():
        yield "The name and project", in_project
    elif len(words) > 1 and similar.exists():
        # The words narrow each other, so one of them alone finds nothing more.
        yield "The name", named & similar
    else:
        yield "The name", named
        of_members = Service.objects.filter(namespace__in=namespaces)
        yield from _match_by_related_objects(terms, of_members)
    yield "Part of its name or project", similar
    if len(words) == 1 and _UID_PREFIX_PATTERN.fullmatch(words[0]):
        yield "The start of its UID", Service.objects.filter(uid__startswith=words[0])


def _match_by_related_objects(
    terms: list[str], of_members: QuerySet[Service]
) -> Iterator[tuple[str, QuerySet[Service]]]:
    yield "One of its operations", _get_owning_services(Operation.objects.filter(name__in=terms))
    yield "One of its backups", _get_owning_services(Backup.objects.filter(name__in=terms))
    yield "A member's email", of_members
    yield "The project", Service.objects.filter(namespace__in=terms)
    # The host in a ticket may be an address, or a tunnel's.
    ends = [term.rpartition(":")[2] for term in terms]
    tests = [Q(addresses__contains=f":{end} " if end.isdigit() else f" {end}:") for end in ends]
    yield "The host or port", _filter_matching_any(tests)


def _filter_with_all_words(words: list[str]) -> QuerySet[Service]:
    if len("".join(words)) < _MIN_SUBSTRING_LENGTH or len(words) > MAX_SEARCH_WORDS:
        return Service.objects.none()
    return Service.objects.filter(all_words_filter(words, "name", "display_name", "namespace"))


def _find_audit_ids(terms: list[str]) -> list[str]:
    uids = AuditEvent.objects.filter(uid__in=terms).values_list("uid", flat=True)
    requests = AuditEvent.objects.filter(request_id__in=_to_request_ids(terms))
    return sorted({*uids.distinct(), *requests.values_list("request_id", flat=True).distinct()})
