from collections.abc import Mapping
from typing import Any

from django import forms

from chandlery.contract.kinds import TenantRegistry
from chandlery.contract.rules.registry.rows import MOST_ROW_CHARACTERS, Row
from chandlery.core.accounts.forms.fields import VERBATIM
from chandlery.core.ui.forms import Form, OptionsField

_EXTRA = "extra_"
_SOURCES = {
    "typed": ("Values that I type", "Nothing is read from the table."),
    "tenant": ("An existing tenant", "Its values may be secret, so this is audited."),
}


def _value(label: str, initial: str = "") -> forms.Field:
    return forms.CharField(
        label=label,
        initial=initial,
        required=False,
        max_length=MOST_ROW_CHARACTERS,
        widget=forms.TextInput(VERBATIM),
    )


class RowForm(Form):
    """The row to preview a template for."""

    source = OptionsField(_SOURCES, str, label="Preview for", initial="typed", required=False)
    tenant = _value("Tenant's name, or row ID")
    uid = _value(".uid", "oak")
    host_or_url = _value(".hostOrUrl", "https://oak.example.com")

    def __init__(self, data: Mapping[str, Any] | None, registry: TenantRegistry | None) -> None:
        super().__init__(data)
        self._extra_variables = list(registry.spec.extra_value_mappings) if registry else []
        for variable in self._extra_variables:
            self.fields[_EXTRA + variable] = _value(f".{variable}")

    def value_fields(self) -> list[forms.BoundField]:
        return [
            self["uid"],
            self["host_or_url"],
            *(self[_EXTRA + each] for each in self._extra_variables),
        ]

    def clean(self) -> None:
        values = self.cleaned_data
        for name in ["tenant"] if values.get("source") == "tenant" else ["uid", "host_or_url"]:
            if values.get(name) == "":
                self.add_error(name, "Enter a value.")

    def to_row(self) -> Row:
        values = self.cleaned_data
        extra = {each: values[_EXTRA + each] for each in self._extra_variables}
        return Row(values["uid"], values["host_or_url"], "1", extra)
