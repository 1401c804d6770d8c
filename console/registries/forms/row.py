"""The form that chooses the row for a template's preview."""

from collections.abc import Mapping
from typing import Any

from django import forms

from chandlery.contract.kinds import TenantRegistry
from chandlery.contract.rules.registry.rows import MAX_ROW_CHARACTERS, RegistryRow
from chandlery.core.accounts.forms.fields import VERBATIM_INPUT_ATTRS
from chandlery.core.ui.forms import Form, OptionsField

_EXTRA_FIELD_PREFIX = "extra_"
_SOURCE_OPTIONS = {
    "typed": ("Values that I type", "Nothing is read from the table."),
    "tenant": ("An existing tenant", "A row's values may be secret, so this is audited."),
}


def _value_field(label: str, initial: str = "") -> forms.Field:
    return forms.CharField(
        label=label,
        initial=initial,
        required=False,
        max_length=MAX_ROW_CHARACTERS,
        widget=forms.TextInput(VERBATIM_INPUT_ATTRS),
    )


class PreviewRowForm(Form):
    source = OptionsField(
        _SOURCE_OPTIONS, str, label="Preview for", initial="typed", required=False
    )
    tenant = _value_field("Tenant's name, or row ID")
    uid = _value_field(".uid", "oak")
    host_or_url = _value_field(".hostOrUrl", "https://oak.example.com")

    def __init__(self, data: Mapping[str, Any] | None, registry: TenantRegistry | None) -> None:
        super().__init__(data)
        self._extra_variables = list(registry.spec.extra_value_mappings) if registry else []
        for variable in self._extra_variables:
            self.fields[_EXTRA_FIELD_PREFIX + variable] = _value_field(f".{variable}")

    def value_fields(self) -> list[forms.BoundField]:
        extras = (_EXTRA_FIELD_PREFIX + name for name in self._extra_variables)
        return [self[name] for name in ("uid", "host_or_url", *extras)]

    def clean(self) -> None:
        values = self.cleaned_data
        for name in ["tenant"] if values.get("source") == "tenant" else ["uid", "host_or_url"]:
            if values.get(name) == "":
                self.add_error(name, "Enter a value.")

    def to_row(self) -> RegistryRow:
        values = self.cleaned_data
        extra = {name: values[_EXTRA_FIELD_PREFIX + name] for name in self._extra_variables}
        return RegistryRow(values["uid"], values["host_or_url"], "1", extra)
