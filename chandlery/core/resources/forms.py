"""Shared parts of the forms for brokers, presets, registries and templates."""

from collections.abc import Callable
from typing import Any

from django import forms

from chandlery.adapters.kube.repository import StaleObjectError
from chandlery.contract.errors import ChandleryError, ErrorHandler
from chandlery.contract.names import MAX_BROKER_NAME_LENGTH
from chandlery.core.accounts.forms.fields import VERBATIM_INPUT_ATTRS
from chandlery.core.resources.certificates import MAX_CA_BUNDLE_LENGTH
from chandlery.core.ui.forms import Form

MAX_CREDENTIAL_LENGTH = 8192


class ObjectNameField(forms.CharField):
    def __init__(self, hint: str) -> None:
        super().__init__(
            required=False,
            widget=forms.TextInput(VERBATIM_INPUT_ATTRS),
            help_text=f"{hint} Up to {MAX_BROKER_NAME_LENGTH} lowercase letters, digits and"
            " hyphens. It cannot be changed later.",
        )

    def to_python(self, value: Any) -> str:
        return (super().to_python(value) or "").lower()


def secret_field() -> forms.Field:
    widget = forms.PasswordInput({"autocomplete": "new-password"})
    return forms.CharField(required=False, max_length=MAX_CREDENTIAL_LENGTH, widget=widget)


def require_secret_again(form: Form, name: str) -> None:
    """Asks for a secret again: a refused form omits it, and empty means "keep the old one"."""
    if form.data.get(name) and name not in form.errors:
        form.add_error(name, "Enter it again. It is never sent back to your browser.")


def ca_bundle_field() -> forms.Field:
    return forms.CharField(
        label="CA bundle",
        required=False,
        max_length=2 * MAX_CA_BUNDLE_LENGTH,
        help_text="Optional. Certificates in PEM, to trust instead of the system's authorities.",
        widget=forms.Textarea({"rows": 3, "spellcheck": "false", "data-code": ""}),
    )


def expected_version_field(version: str) -> forms.Field:
    """Builds the hidden field with the UID or version that the page showed (optimistic locking)."""
    return forms.CharField(widget=forms.HiddenInput, max_length=64, initial=version)


def handle_edit_conflicts(
    form: Form, get_version: Callable[[], str]
) -> ErrorHandler[ChandleryError]:
    """Shows errors on the form. After a version conflict, submitting again overwrites."""

    def show(error: ChandleryError) -> None:
        if error.reason == StaleObjectError.reason:
            form.data = dict(form.data.items()) | {"seen": get_version()}
        form.add_command_error(error)

    return ErrorHandler(show, ChandleryError)


class ObjectRemovalForm(Form):
    confirmation = forms.CharField(required=False, widget=forms.TextInput(VERBATIM_INPUT_ATTRS))

    def __init__(self, data: Any, name: str, uid: str) -> None:
        super().__init__(data)
        self.fields["seen"] = expected_version_field(uid)
        self.fields["confirmation"].label = f"Type {name} to confirm"
