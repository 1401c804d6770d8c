"""Defines the forms that create personal and project API tokens."""

from collections.abc import Iterable, Mapping
from typing import Any

from django import forms

from chandlery.core.accounts.commands.tokens import DEFAULT_TOKEN_DAYS, MAX_TOKEN_DAYS, TokenOptions
from chandlery.core.accounts.forms.fields import NameField
from chandlery.core.accounts.forms.roles import PROJECT_ROLE_OPTIONS
from chandlery.core.accounts.models import Role, TokenScope
from chandlery.core.accounts.policy import scopes_for_roles
from chandlery.core.ui.forms import CountField, Form, OptionsField

_SCOPE_DESCRIPTIONS = {
    TokenScope.READ: "See the catalog, services and operations. Every token can.",
    TokenScope.WRITE: "Create, change and delete services, and request operations.",
    TokenScope.CREDENTIALS: "Read passwords and logs, as connect and env do.",
    TokenScope.APPROVE: "Approve and reject operations.",
}


class TokenForm(Form):
    name = NameField("What it is for, such as “Laptop” or “Deploy pipeline”.")
    scopes = forms.MultipleChoiceField(choices=TokenScope.choices, required=False, initial=())
    days = CountField(
        label="Expires after",
        help_text=f"At most {MAX_TOKEN_DAYS} days.",
        initial=DEFAULT_TOKEN_DAYS,
    )

    def __init__(self, roles: Iterable[str], data: Mapping[str, Any] | None) -> None:
        super().__init__(data)
        self._available_scopes = scopes_for_roles(roles)

    def scope_options(self) -> list[tuple[TokenScope, str, bool]]:
        chosen = {TokenScope.READ, *self["scopes"].value()}
        return [
            (scope, _SCOPE_DESCRIPTIONS[scope], scope in chosen) for scope in self._available_scopes
        ]

    def token_options(self) -> TokenOptions:
        values = self.cleaned_data
        return TokenOptions(values["name"], values["scopes"], values["days"])


class ProjectTokenForm(TokenForm):
    role = OptionsField(PROJECT_ROLE_OPTIONS, Role, initial=Role.DEVELOPER)

    def __init__(self, data: Mapping[str, Any] | None) -> None:
        super().__init__(Role.values, data)
