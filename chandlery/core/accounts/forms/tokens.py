from collections.abc import Iterable, Mapping
from typing import Any

from django import forms

from chandlery.core.accounts.commands.tokens import MOST_DAYS, USUAL_DAYS, Terms
from chandlery.core.accounts.forms.fields import NameField
from chandlery.core.accounts.forms.roles import PROJECT_ROLES
from chandlery.core.accounts.models import Role, Scope
from chandlery.core.accounts.policy import scopes_open_to
from chandlery.core.ui.forms import CountField, Form, OptionsField

_SCOPES = {
    Scope.READ: "See the catalog, services and operations. Every token can.",
    Scope.WRITE: "Create, change and delete services, and request operations.",
    Scope.CREDENTIALS: "Read passwords and logs, as connect and env do.",
    Scope.APPROVE: "Approve and reject operations.",
}


class TokenForm(Form):
    name = NameField("What it is for, such as “Laptop” or “Deploy pipeline”.")
    scopes = forms.MultipleChoiceField(choices=Scope.choices, required=False, initial=())
    days = CountField(
        label="Expires after", help_text=f"At most {MOST_DAYS} days.", initial=USUAL_DAYS
    )

    def __init__(self, roles: Iterable[str], data: Mapping[str, Any] | None) -> None:
        super().__init__(data)
        self._available_scopes = scopes_open_to(roles)

    def scope_options(self) -> list[tuple[Scope, str, bool]]:
        chosen = {Scope.READ, *self["scopes"].value()}
        return [(each, _SCOPES[each], each in chosen) for each in self._available_scopes]

    def token_options(self) -> Terms:
        values = self.cleaned_data
        return Terms(values["name"], values["scopes"], values["days"])


class ProjectTokenForm(TokenForm):
    role = OptionsField(PROJECT_ROLES, Role, initial=Role.DEVELOPER)

    def __init__(self, data: Mapping[str, Any] | None) -> None:
        super().__init__(Role.values, data)
