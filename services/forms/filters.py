"""Search, filters and order for lists of services. All of it lives in the URL."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from django import forms
from django.db.models import Case, Count, F, Q, QuerySet, Value, When
from django.utils import timezone

from chandlery.contract.kinds.service import STALE_AFTER
from chandlery.contract.kinds.service_status import ServicePhase
from chandlery.core.accounts.models import Project
from chandlery.core.mirror.models import DeletedServiceRecord, Service
from chandlery.core.mirror.service_columns import PHASES_WORST_FIRST
from chandlery.core.ui.badges import SERVICE_BADGES, UNKNOWN_BADGE, Badge
from chandlery.core.ui.forms import FilterForm
from services.queries import has_stuck_operation, stuck_operations
from services.retained import ServiceListing

UNKNOWN_STATE = "Unknown"
STATE_BADGES: dict[str, Badge] = {
    UNKNOWN_STATE: UNKNOWN_BADGE,
    **{phase: SERVICE_BADGES[phase] for phase in PHASES_WORST_FIRST},
    ServicePhase.PROVISIONING: replace(
        SERVICE_BADGES[ServicePhase.PROVISIONING], label="Creating or updating"
    ),
}
_ORDERINGS = {
    "state": ("rank", "namespace", "name"),
    "name": ("name", "namespace"),
    "project": ("namespace", "name"),
    "plan": ("plan_name", "rank", "namespace", "name"),
    "created": ("created_at", "id"),
    "since": ("phase_since", "id"),
}
SORT_KEYS = [sign + key for key in _ORDERINGS for sign in ("", "-")]
TROUBLE_LABELS = {
    "stuck": "Stuck operations",
    "backups": "Failing backups",
    "limits": "Nearing a limit",
    "stale": "Stale observations",
    "behind": "Behind the catalog",
}
_TROUBLE_COLUMNS = {
    "backups": "backups_failing",
    "limits": "near_limit",
    "behind": "revision_outdated",
}


def _stale_q() -> Q:
    return Q(observed_at__lt=timezone.now() - STALE_AFTER)


def _display_rank() -> Case | F:
    """Ranks stale services first. Uses the plain rank, which has an index, if none is stale."""
    if not Service.objects.filter(_stale_q()).exists():
        return F("rank")
    return Case(When(_stale_q(), then=Value(-1)), default=F("rank") + 0)


def _filter_by_trouble(services: QuerySet[Service], trouble: str) -> QuerySet[Service]:
    if trouble == "stuck":
        # Few operations are stuck, so the search starts from them.
        uids = stuck_operations().values("service_uid")
        return services.filter(has_stuck_operation(), uid__in=uids)
    condition = _stale_q() if trouble == "stale" else Q(**{_TROUBLE_COLUMNS[trouble]: True})
    return services.filter(condition)


def count_by_trouble(services: QuerySet[Service]) -> dict[str, int]:
    return {key: _filter_by_trouble(services, key).count() for key in TROUBLE_LABELS}


def count_by_state(services: QuerySet[Service], retained: int = 0) -> dict[str, int]:
    """Counts services by state, worst first, leaving out the states that have none."""
    counts = Counter[str]()
    for rank, count in services.values_list("rank").annotate(count=Count("*")).order_by():
        counts[PHASES_WORST_FIRST[rank]] = count
    counts[ServicePhase.RETAINED] += retained
    # Adding 0 keeps SQLite from going through every service, in the order of their ranks.
    unobserved = services.filter(_stale_q()).values_list(F("rank") + 0)
    for rank, count in unobserved.annotate(count=Count("*")).order_by():
        counts.update({PHASES_WORST_FIRST[rank]: -count, UNKNOWN_STATE: count})
    return {state: counts[state] for state in STATE_BADGES if counts[state]}


class ServiceFilterForm(FilterForm):
    q = forms.CharField(label="Search", required=False, max_length=200)
    state = forms.ChoiceField(
        required=False,
        choices=[("", "Any state"), *((key, badge.label) for key, badge in STATE_BADGES.items())],
    )
    trouble = forms.ChoiceField(
        required=False, choices=[("", "Any concern"), *TROUBLE_LABELS.items()]
    )
    plan = forms.CharField(required=False, max_length=253)
    organization = forms.CharField(required=False, max_length=63)
    sort = forms.ChoiceField(required=False, choices=[(key, key) for key in SORT_KEYS])

    def __init__(self, data: Mapping[str, Any], default_sort: str) -> None:
        super().__init__(data)
        self.is_valid()
        self.order: str = self.cleaned_data.get("sort") or default_sort

    def apply(self, services: QuerySet[Service]) -> QuerySet[Service]:
        values = self.cleaned_data
        if self.errors:
            return services.none()
        words = values["q"].split()
        # Looked up first, or every service would be compared with each word as a UID too.
        ids = dict(Service.objects.filter(uid__in=words).values_list("uid", "id"))
        for word in words:
            services = services.filter(
                Q(name__icontains=word)
                | Q(display_name__icontains=word)
                | Q(namespace__icontains=word)
                | Q(plan_name__icontains=word)
                | (Q(id=ids[word]) if word in ids else Q())
            )
        if values["state"] == UNKNOWN_STATE:
            services = services.filter(_stale_q())
        elif values["state"]:
            rank = PHASES_WORST_FIRST.index(values["state"])
            services = services.filter(~_stale_q(), rank=rank)
        if values["trouble"]:
            services = _filter_by_trouble(services, values["trouble"])
        if values["plan"]:
            services = services.filter(plan_name=values["plan"])
        if values["organization"]:
            services = services.filter(namespace__in=self._organization_namespaces())
        keys = _ORDERINGS[self.order.lstrip("-")]
        services = services.order_by(*(_display_rank() if key == "rank" else key for key in keys))
        return services.reverse() if self.order.startswith("-") else services

    def apply_with_retained(
        self, services: QuerySet[Service], records: QuerySet[DeletedServiceRecord]
    ) -> ServiceListing:
        """Applies the filters to services and to retained engines, which always come last."""
        values = self.cleaned_data
        if self.errors or values["trouble"] or values["state"] not in ("", ServicePhase.RETAINED):
            return ServiceListing(self.apply(services), records.none())
        for word in values["q"].split():
            records = records.filter(
                Q(service_name__icontains=word)
                | Q(namespace__icontains=word)
                | Q(manifest__spec__planName__icontains=word)
                | Q(service_uid=word)
            )
        if values["plan"]:
            records = records.filter(manifest__spec__planName=values["plan"])
        if values["organization"]:
            records = records.filter(namespace__in=self._organization_namespaces())
        return ServiceListing(self.apply(services), records)

    def _organization_namespaces(self) -> QuerySet[Project, Any]:
        slug = self.cleaned_data["organization"]
        return Project.objects.filter(organization__slug=slug).values("namespace")
