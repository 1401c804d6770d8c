"""What the forms for brokers, presets, registries and templates have in common."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from django import forms

from chandlery.adapters.kube.repository import StaleObjectError
from chandlery.contract.errors import ChandleryError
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


def require_secret_again(form: Form, secret: str) -> None:
    """A refused form comes back without it, and empty would mean "keep the old one"."""
    if form.data.get(secret) and secret not in form.errors:
        form.add_error(secret, "Enter it again. It is never sent back to your browser.")


def ca_bundle_field() -> forms.Field:
    return forms.CharField(
        label="CA bundle",
        required=False,
        max_length=2 * MAX_CA_BUNDLE_LENGTH,
        help_text="Optional. Certificates in PEM, to trust instead of the system's authorities.",
        widget=forms.Textarea({"rows": 3, "spellcheck": "false", "data-code": ""}),
    )


def expected_version_field(seen: str) -> forms.Field:
    """Which object, or which version of it, the page showed."""
    return forms.CharField(widget=forms.HiddenInput, max_length=64, initial=seen)


@contextmanager
def handle_edit_conflicts(form: Form, current: Callable[[], str]) -> Iterator[None]:
    """Shows refusals. Once told that the object has changed, the person may send it again."""
    with form.catch_errors():
        try:
            yield
        except ChandleryError as error:
            if error.reason == StaleObjectError.reason:
                form.data = dict(form.data.items()) | {"seen": current()}
            raise


class ObjectRemovalForm(Form):
    confirmation = forms.CharField(required=False, widget=forms.TextInput(VERBATIM_INPUT_ATTRS))

    def __init__(self, data: Any, name: str, uid: str) -> None:
        super().__init__(data)
        self.fields["seen"] = expected_version_field(uid)
        self.fields["confirmation"].label = f"Type {name} to confirm"
