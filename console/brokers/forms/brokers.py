import re
from collections.abc import Mapping
from dataclasses import fields
from typing import Any

from django import forms

from chandlery.contract.kinds.broker import Broker
from chandlery.core.accounts.forms.fields import VERBATIM
from chandlery.core.ui.forms import Form, OptionsField, request_key_field
from console.brokers import wording
from console.brokers.restrictions import Names, Offered
from console.brokers.settings import A_DAY, SECRET_KEYS, Method, Settings
from services.commands.writes import version_of
from services.forms.objects import (
    LONGEST_CREDENTIAL,
    ObjectNameField,
    ask_again,
    bundle_field,
    secret_field,
    seen_field,
)

_METHODS = {
    Method.BASIC: ("Username and password", "HTTP basic authentication, as most brokers ask."),
    Method.BEARER: ("Token", "Sent as a bearer token."),
}
_INTERVALS = (900, 3600, 6 * 3600, A_DAY, 7 * A_DAY)
_ON_REQUEST = "request"
_NAME = re.compile(r'["“]([^"“”]*)["”]|([^\s,"“”]+)')


class NamesField(forms.CharField):
    """With commas or spaces between them. One that holds either is quoted."""

    def __init__(self, label: str) -> None:
        super().__init__(label=label, required=False, widget=forms.TextInput(VERBATIM))

    def clean(self, value: Any) -> Names:
        found = _NAME.findall(super().clean(value))
        names = (" ".join((quoted or bare).split()) for quoted, bare in found)
        return tuple(dict.fromkeys(filter(None, names)))

    def prepare_value(self, value: Any) -> Any:
        if isinstance(value, tuple):
            return ", ".join(f'"{each}"' if set(each) & set(" ,") else each for each in value)
        return value


class BrokerForm(Form):
    """Without a broker, it registers one."""

    name = ObjectNameField("Shown beside its offerings.")
    url = forms.CharField(
        label="URL",
        required=False,
        help_text="Such as https://broker.example.com. With http://, the credentials travel"
        " unencrypted.",
        widget=forms.URLInput(VERBATIM),
    )
    method = OptionsField(_METHODS, Method, label="Sign in with", initial=Method.BASIC)
    username = forms.CharField(
        required=False, max_length=LONGEST_CREDENTIAL, widget=forms.TextInput(VERBATIM)
    )
    password = secret_field()
    token = secret_field()
    ca_bundle = bundle_field()
    relist = forms.ChoiceField(label="Read its catalog", initial=A_DAY)
    only_offerings = NamesField("Only these offerings")
    never_offerings = NamesField("Never these offerings")
    only_plans = NamesField("Only these plans")
    never_plans = NamesField("Never these plans")
    free_only = forms.BooleanField(
        label="Free plans only", required=False, help_text="Those that the broker calls free."
    )

    def __init__(self, data: Mapping[str, Any] | None, broker: Broker | None = None) -> None:
        super().__init__(data, initial=_initial(broker) if broker else None)
        if broker:
            del self.fields["name"]
            self.fields["seen"] = seen_field(version_of(broker))
        else:
            self.fields["request_key"] = request_key_field()
        own = wording.relist_seconds(broker.spec) if broker else None
        relist = self.fields["relist"]
        assert isinstance(relist, forms.ChoiceField)
        relist.choices = [
            (each or _ON_REQUEST, wording.schedule(each))
            for each in (*sorted({*_INTERVALS, own or A_DAY}), None)
        ]

    def clean_token(self) -> str:
        return re.sub(r"(?i)^(authorization:\s*)?bearer\s+", "", self.cleaned_data["token"])

    def to_input(self) -> Settings:
        values = self.cleaned_data
        method = values["method"]
        return Settings(
            url=values["url"],
            method=method,
            credentials={key: values[key] for key in SECRET_KEYS[method] if values[key]},
            ca_bundle=values["ca_bundle"],
            relist_seconds=None if values["relist"] == _ON_REQUEST else int(values["relist"]),
            catalog_filter=Offered(**{each.name: values[each.name] for each in fields(Offered)}),
        )

    def prompt_for_secrets_again(self) -> None:
        ask_again(self, "token" if self.data.get("method") == Method.BEARER else "password")


def _initial(broker: Broker) -> dict[str, Any]:
    spec = broker.spec
    return {
        "url": spec.url,
        "method": Method.from_spec(spec),
        "ca_bundle": spec.ca_bundle,
        "relist": wording.relist_seconds(spec) or _ON_REQUEST,
        **vars(Offered.split_restrictions(spec.catalog_restrictions)[0]),
    }
