"""Defines the fields that the account forms share."""

import unicodedata
from collections.abc import Callable
from typing import Any

from django import forms
from django.contrib.auth.password_validation import validate_password

from chandlery.contract.names import MAX_DISPLAY_NAME_LENGTH
from chandlery.contract.quantities import QuantityError
from chandlery.core.accounts.commands.organizations import MAX_LIMIT

PASSWORD_HINT = "At least 10 characters."  # noqa: S105
# These can reverse the direction of the text that follows a name.
_BIDI_CONTROL_CHARACTERS = {chr(code) for code in (*range(0x202A, 0x202F), *range(0x2066, 0x206A))}
VERBATIM_INPUT_ATTRS = {"autocomplete": "off", "autocapitalize": "none", "spellcheck": "false"}


class NameField(forms.CharField):
    """A single line of text that is safe in a page, an email subject or a table cell."""

    def __init__(self, hint: str = "", **options: Any) -> None:
        help_text = f"{hint} At most {MAX_DISPLAY_NAME_LENGTH} characters.".strip()
        super().__init__(max_length=MAX_DISPLAY_NAME_LENGTH, help_text=help_text, **options)

    def to_python(self, value: Any) -> str:
        name = " ".join((super().to_python(value) or "").split())
        if any(
            unicodedata.category(char) == "Cc" or char in _BIDI_CONTROL_CHARACTERS for char in name
        ):
            raise forms.ValidationError("A name cannot hold control characters.")
        return name


class EmailField(forms.EmailField):
    def __init__(self, **options: Any) -> None:
        super().__init__(max_length=254, **options)

    def to_python(self, value: Any) -> str:
        return (super().to_python(value) or "").lower()


class IdField(forms.CharField):
    def __init__(self, **options: Any) -> None:
        super().__init__(
            label="ID", required=False, widget=forms.TextInput(VERBATIM_INPUT_ATTRS), **options
        )

    def to_python(self, value: Any) -> str:
        return (super().to_python(value) or "").lower()


class LimitField(forms.Field):
    """A quantity. An empty value becomes 0, which means no limit."""

    def __init__(self, parse: Callable[[str], int], **options: Any) -> None:
        super().__init__(required=False, widget=forms.TextInput(VERBATIM_INPUT_ATTRS), **options)
        self._parse = parse

    def to_python(self, value: Any) -> int:
        try:
            amount = self._parse("".join(str(value or "").split()) or "0")
        except QuantityError as error:
            raise forms.ValidationError(str(error)) from error
        if amount > MAX_LIMIT:
            raise forms.ValidationError("That is too large. For no limit, leave it empty.")
        return amount


def new_password_field() -> forms.Field:
    return forms.CharField(
        help_text=PASSWORD_HINT,
        strip=False,
        validators=[validate_password],
        widget=forms.PasswordInput({"autocomplete": "new-password"}),
    )
