"""The form that registers or edits a broker."""

import re
from collections.abc import Mapping
from dataclasses import fields
from typing import Any

from django import forms

from chandlery.contract.kinds.broker import Broker
from chandlery.core.accounts.forms.fields import VERBATIM_INPUT_ATTRS
from chandlery.core.resources.forms import (
    MAX_CREDENTIAL_LENGTH,
    ObjectNameField,
    ca_bundle_field,
    expected_version_field,
    require_secret_again,
    secret_field,
)
from chandlery.core.resources.writes import spec_version
from chandlery.core.ui.forms import Form, OptionsField, request_key_field
from console.brokers import labels
from console.brokers.restrictions import CatalogFilter, NameList
from console.brokers.specs import DAY_SECONDS, SECRET_KEYS, BrokerAuthMethod, BrokerInput

_AUTH_METHOD_OPTIONS = {
    BrokerAuthMethod.BASIC: (
        "Username and password",
        "HTTP basic authentication, as most brokers ask.",
    ),
    BrokerAuthMethod.BEARER: ("Token", "Sent as a bearer token."),
}
_RELIST_INTERVALS_SECONDS = (900, 3600, 6 * 3600, DAY_SECONDS, 7 * DAY_SECONDS)
_RELIST_ON_REQUEST = "request"
_NAME_PATTERN = re.compile(r'["“]([^"“”]*)["”]|([^\s,"“”]+)')


class NameListField(forms.CharField):
    """A list of names separated by commas or spaces. A name that contains either is quoted."""

    def __init__(self, label: str) -> None:
        super().__init__(label=label, required=False, widget=forms.TextInput(VERBATIM_INPUT_ATTRS))

    def clean(self, value: Any) -> NameList:
        matches = _NAME_PATTERN.findall(super().clean(value))
        names = (" ".join((quoted or bare).split()) for quoted, bare in matches)
        return tuple(dict.fromkeys(filter(None, names)))

    def prepare_value(self, value: Any) -> Any:
        if isinstance(value, tuple):
            return ", ".join(f'"{name}"' if set(name) & set(" ,") else name for name in value)
        return value


class BrokerForm(Form):
    """Edits a broker, or registers one if none is passed."""

    name = ObjectNameField("Shown beside its offerings.")
    url = forms.CharField(
        label="URL",
        required=False,
        help_text="Such as https://broker.example.com. With http://, the credentials travel"
        " unencrypted.",
        widget=forms.URLInput(VERBATIM_INPUT_ATTRS),
    )
    method = OptionsField(
        _AUTH_METHOD_OPTIONS, BrokerAuthMethod, label="Sign in with", initial=BrokerAuthMethod.BASIC
    )
    username = forms.CharField(
        required=False,
        max_length=MAX_CREDENTIAL_LENGTH,
        widget=forms.TextInput(VERBATIM_INPUT_ATTRS),
    )
    password = secret_field()
    token = secret_field()
    ca_bundle = ca_bundle_field()
    relist = forms.ChoiceField(label="Read its catalog", initial=DAY_SECONDS)
    only_offerings = NameListField("Only these offerings")
    never_offerings = NameListField("Never these offerings")
    only_plans = NameListField("Only these plans")
    never_plans = NameListField("Never these plans")
    free_only = forms.BooleanField(
        label="Free plans only", required=False, help_text="Those that the broker calls free."
    )

    def __init__(self, data: Mapping[str, Any] | None, broker: Broker | None = None) -> None:
        super().__init__(data, initial=_build_initial(broker) if broker else None)
        if broker:
            del self.fields["name"]
            self.fields["seen"] = expected_version_field(spec_version(broker))
        else:
            self.fields["request_key"] = request_key_field()
        current = labels.get_relist_seconds(broker.spec) if broker else None
        relist = self.fields["relist"]
        assert isinstance(relist, forms.ChoiceField)
        relist.choices = [
            (seconds or _RELIST_ON_REQUEST, labels.format_relist_interval(seconds))
            for seconds in (*sorted({*_RELIST_INTERVALS_SECONDS, current or DAY_SECONDS}), None)
        ]

    def clean_token(self) -> str:
        return re.sub(r"(?i)^(authorization:\s*)?bearer\s+", "", self.cleaned_data["token"])

    def to_input(self) -> BrokerInput:
        values = self.cleaned_data
        method = values["method"]
        relist = values["relist"]
        restrictions = {field.name: values[field.name] for field in fields(CatalogFilter)}
        return BrokerInput(
            url=values["url"],
            method=method,
            credentials={key: values[key] for key in SECRET_KEYS[method] if values[key]},
            ca_bundle=values["ca_bundle"],
            relist_seconds=None if relist == _RELIST_ON_REQUEST else int(relist),
            catalog_filter=CatalogFilter(**restrictions),
        )

    def prompt_for_secrets_again(self) -> None:
        is_bearer = self.data.get("method") == BrokerAuthMethod.BEARER
        require_secret_again(self, "token" if is_bearer else "password")


def _build_initial(broker: Broker) -> dict[str, Any]:
    spec = broker.spec
    return {
        "url": spec.url,
        "method": BrokerAuthMethod.from_spec(spec),
        "ca_bundle": spec.ca_bundle,
        "relist": labels.get_relist_seconds(spec) or _RELIST_ON_REQUEST,
        **vars(CatalogFilter.split_restrictions(spec.catalog_restrictions)[0]),
    }
