"""The form that creates or edits a registry."""

import re
from collections.abc import Mapping
from typing import Any

from django import forms

from chandlery.contract.kinds import TenantRegistry
from chandlery.contract.kinds.tenant_registry import RegistrySpec, RemovalLimit
from chandlery.contract.meta import Json
from chandlery.contract.names import DNS_SUBDOMAIN
from chandlery.core.accounts.forms.fields import VERBATIM_INPUT_ATTRS
from chandlery.core.resources.forms import (
    ObjectNameField,
    ca_bundle_field,
    expected_version_field,
    secret_field,
)
from chandlery.core.resources.writes import spec_version
from chandlery.core.ui.forms import CountField, Form, OptionsField, request_key_field
from console.registries.forms.fields import IdentifierField, IntervalField, MappingsField
from console.registries.labels import ENGINE_LABELS, TLS_MODE_LABELS
from console.registries.specs import RegistryAuthMethod, RegistryInput

_AUTH_METHOD_OPTIONS = {
    RegistryAuthMethod.PASSWORD: ("A password", "Stored in a Secret of its own, and never shown."),
    RegistryAuthMethod.SECRET: ("An existing Secret", "One key of a Secret in this project."),
    RegistryAuthMethod.NONE: ("No password", "The server lets this login in without one."),
}
_DEFAULT_PORTS = {"mysql": 3306, "mariadb": 3306, "postgresql": 5432}
_DEFAULT_REMOVAL_LIMIT = RemovalLimit()


def _text_field(label: str, max_length: int, **options: Any) -> forms.Field:
    return forms.CharField(
        label=label, max_length=max_length, widget=forms.TextInput(VERBATIM_INPUT_ATTRS), **options
    )


class RegistryForm(Form):
    """Edits a registry, or creates one if none is passed."""

    name = ObjectNameField("Templates refer to it.")
    engine = forms.ChoiceField(choices=list(ENGINE_LABELS.items()))
    host = _text_field("Host", 253, help_text="Public, or in a network that your provider allows.")
    port = CountField(
        required=False,
        min_value=1,
        max_value=65535,
        help_text="Empty: 3306, or 5432 for PostgreSQL.",
    )
    tls = forms.ChoiceField(label="TLS", choices=list(TLS_MODE_LABELS.items()))
    ca_bundle = ca_bundle_field()
    keep_bundle = forms.BooleanField(
        label="Keep the current CA bundle",
        required=False,
        initial=True,
        help_text="One that you paste above replaces it.",
    )
    username = _text_field("Username", 128, help_text="This login needs only to read the table.")
    sign_in = OptionsField(
        _AUTH_METHOD_OPTIONS,
        RegistryAuthMethod,
        label="Sign in with",
        initial=RegistryAuthMethod.PASSWORD,
    )
    password = secret_field()
    secret_name = _text_field("Secret", 253, required=False)
    secret_key = _text_field("Key", 253, required=False, initial="password")
    database = IdentifierField("Database")
    schema = IdentifierField("Schema", "Empty: the login's search path.", required=False)
    table = IdentifierField("Table or view")
    uid = IdentifierField("ID column", "Becomes .uid. Lowercase letters, digits and hyphens.")
    host_or_url = IdentifierField("Host or URL column", "Becomes .hostOrUrl and .host.")
    activate = IdentifierField(
        "Active column", "A row counts if this is 1, true or yes, and it has a host."
    )
    extras = MappingsField(
        label="More variables",
        required=False,
        max_length=10_000,
        help_text="Optional. One on each line, as variable: column.",
        widget=forms.Textarea(
            VERBATIM_INPUT_ATTRS
            | {"rows": 3, "data-code": "", "placeholder": "plan: subscription_plan"}
        ),
    )
    interval = IntervalField(
        label="Read the table every",
        initial="30s",
        max_length=40,
        help_text="Such as 30s, 5m or 1h.",
    )
    limit_percent = CountField(
        label="More than this share",
        min_value=0,
        max_value=100,
        initial=_DEFAULT_REMOVAL_LIMIT.percent,
    )
    limit_count = CountField(
        label="And more than",
        min_value=0,
        max_value=2**31 - 1,
        initial=_DEFAULT_REMOVAL_LIMIT.count,
    )

    def __init__(
        self, data: Mapping[str, Any] | None, registry: TenantRegistry | None = None
    ) -> None:
        super().__init__(data, initial=_build_initial(registry) if registry else None)
        if not (registry and registry.spec.source.table.ca_ref):
            del self.fields["keep_bundle"]
        if registry:
            del self.fields["name"]
            self.fields["seen"] = expected_version_field(spec_version(registry))
            extras = self.fields["extras"]
            assert isinstance(extras, MappingsField)
            extras.existing_variables = registry.spec.extra_value_mappings
        else:
            self.fields["request_key"] = request_key_field()

    def clean_table(self) -> str:
        table: str = self.cleaned_data["table"]
        if "." in table and table != self.initial.get("table"):
            raise forms.ValidationError("Enter the table's name, without its database or schema.")
        return table

    def clean(self) -> None:
        values = self.cleaned_data
        if values.get("sign_in") is RegistryAuthMethod.SECRET:
            if "secret_name" in values and not re.fullmatch(DNS_SUBDOMAIN, values["secret_name"]):
                self.add_error("secret_name", "Enter the name of a Secret, in lowercase.")
            if values.get("secret_key") == "":
                self.add_error("secret_key", "Enter the key that holds the password.")

    def to_input(self) -> RegistryInput:
        values = self.cleaned_data
        engine, sign_in = values["engine"], values["sign_in"]
        table = {key: values[key] for key in ("host", "username", "database", "table", "tls")}
        table["port"] = values["port"] or _DEFAULT_PORTS[engine]
        table["schema"] = values["schema"] or None
        if sign_in is RegistryAuthMethod.SECRET:
            table["passwordRef"] = {"name": values["secret_name"], "key": values["secret_key"]}
        block = "postgresql" if engine == "postgresql" else "mysql"
        spec = {
            "source": {"type": engine, "syncInterval": values["interval"], block: table},
            "valueMappings": {key: values[key] for key in ("uid", "host_or_url", "activate")},
            "extraValueMappings": values["extras"],
            "removalLimit": {"percent": values["limit_percent"], "count": values["limit_count"]},
        }
        return RegistryInput(
            RegistrySpec.model_validate(spec),
            sign_in,
            values["password"],
            values["ca_bundle"],
            values.get("keep_bundle", False),
        )


def _build_initial(registry: TenantRegistry) -> Json:
    spec, sign_in = registry.spec, RegistryAuthMethod.from_registry(registry)
    source, table = spec.source, spec.source.table
    ref = table.password_ref if sign_in is RegistryAuthMethod.SECRET else None
    return {
        **table.to_json(),
        **spec.value_mappings.model_dump(),
        **({"secret_name": ref.name, "secret_key": ref.key} if ref else {}),
        "engine": source.type,
        # Left empty, it follows a change of engine.
        "port": None if table.port == _DEFAULT_PORTS[source.type] else table.port,
        "sign_in": sign_in,
        "extras": spec.extra_value_mappings,
        "interval": source.sync_interval,
        "limit_percent": spec.removal_limit.percent,
        "limit_count": spec.removal_limit.count,
    }
