"""The form that filters a registry's tenants."""

from collections.abc import Iterable, Mapping
from typing import Any

from django import forms
from django.db.models import QuerySet

from chandlery.core.mirror.models import Tenant
from chandlery.core.ui.forms import FilterForm
from console.registries.labels import STATE_BADGES


class TenantFilterForm(FilterForm):
    q = forms.CharField(required=False)
    state = forms.ChoiceField(
        required=False,
        choices=[("", "Any state"), *((key, STATE_BADGES[key].label) for key in Tenant.STATES)],
    )

    def __init__(self, data: Mapping[str, Any], templates: Iterable[str]) -> None:
        super().__init__(data)
        choices = [("", "Any template"), *((name, name) for name in sorted(templates))]
        self.fields["template"] = forms.ChoiceField(required=False, choices=choices)

    def apply(self, tenants: QuerySet[Tenant]) -> QuerySet[Tenant]:
        if not self.is_valid():
            return tenants.none()
        values = self.cleaned_data
        for word in values["q"][:200].lower().split():
            tenants = tenants.filter(name__contains=word)
        if values["state"]:
            tenants = tenants.filter(rank=Tenant.STATES.index(values["state"]))
        return tenants.filter(template_name=values["template"]) if values["template"] else tenants
