"""Search, filters and order for lists of services. All of it lives in the URL."""

from collections.abc import Mapping
from typing import Any

from django import forms
from django.db.models import Q, QuerySet

from accounts.models import Project
from mirror.models import WORST_FIRST, Service
from ui.badges import SERVICE_BADGES

_ORDERS = {
    "state": ("rank", "namespace", "name"),
    "name": ("name", "namespace"),
    "project": ("namespace", "name"),
    "plan": ("plan_name", "rank", "namespace", "name"),
    "created": ("created_at", "id"),
}


class ServiceFilter(forms.Form):
    q = forms.CharField(label="Search", required=False, max_length=200)
    state = forms.ChoiceField(
        required=False,
        choices=[("", "Any state"), *((each, SERVICE_BADGES[each].word) for each in WORST_FIRST)],
    )
    plan = forms.CharField(required=False, max_length=253)
    organization = forms.CharField(required=False, max_length=63)
    sort = forms.ChoiceField(
        required=False, choices=[(sign + key, key) for key in _ORDERS for sign in ("", "-")]
    )

    def __init__(self, data: Mapping[str, Any], default_sort: str) -> None:
        super().__init__(data)
        self.is_valid()
        self.order: str = self.cleaned_data.get("sort") or default_sort

    @property
    def narrowed(self) -> bool:
        return bool(self.errors) or any(
            value for name, value in self.cleaned_data.items() if name != "sort"
        )

    def apply(self, services: QuerySet[Service]) -> QuerySet[Service]:
        values = self.cleaned_data
        if self.errors:
            return services.none()
        for word in values["q"].split():
            services = services.filter(
                Q(name__icontains=word)
                | Q(display_name__icontains=word)
                | Q(namespace__icontains=word)
                | Q(plan_name__icontains=word)
                | Q(uid=word)
            )
        if values["state"]:
            services = services.filter(phase=values["state"])
        if values["plan"]:
            services = services.filter(plan_name=values["plan"])
        if values["organization"]:
            projects = Project.objects.filter(organization__slug=values["organization"])
            services = services.filter(namespace__in=projects.values("namespace"))
        services = services.order_by(*_ORDERS[self.order.lstrip("-")])
        return services.reverse() if self.order.startswith("-") else services
