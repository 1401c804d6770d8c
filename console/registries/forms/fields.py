"""Form fields that accept values as copied from SQL or a manifest."""

import re
from collections.abc import Collection
from typing import Any

from django import forms

from chandlery.core.accounts.forms.fields import VERBATIM_INPUT_ATTRS

_MAX_IDENTIFIER_LENGTH, _MAX_MAPPINGS = 64, 50
_INTERVAL_PATTERN = re.compile(
    r"([0-9]{1,8}) ?(?:(s)(?:ec(?:ond)?s?)?|(m)(?:in(?:ute)?s?)?|(h)(?:(?:ou)?rs?)?)"
)
# A tab may also be only the space before a colon.
_SEPARATOR_PATTERN = re.compile(r"[:=]|\t\s*+[:=]?")
_VARIABLE_PATTERN = re.compile(r"[A-Za-z_][A-Za-z0-9_]{0,63}")


def _clean_identifier(typed: str) -> str:
    quoted = re.fullmatch(r"""[`"'“]([^`"'“”]+)[`"'”]""", typed.strip())
    name = quoted[1] if quoted else typed.strip()
    if len(name) > _MAX_IDENTIFIER_LENGTH:
        raise forms.ValidationError(f"A name has at most {_MAX_IDENTIFIER_LENGTH} characters.")
    if not name.isprintable():
        raise forms.ValidationError("This holds an invisible character. Type it again.")
    return name


def _quote_if_needed(name: str) -> str:
    """Quotes a name that parsing would otherwise trim."""
    return name if name == name.strip().removesuffix(",") else f"`{name}`"


class IdentifierField(forms.CharField):
    """A name in a database. It is quoted when it is used, so quotes around it are dropped."""

    def __init__(self, label: str, help_text: str = "", *, required: bool = True) -> None:
        widget = forms.TextInput(VERBATIM_INPUT_ATTRS)
        super().__init__(label=label, help_text=help_text, required=required, widget=widget)

    def to_python(self, value: Any) -> str:
        return _clean_identifier(super().to_python(value) or "")


class IntervalField(forms.CharField):
    def clean(self, value: Any) -> str:
        match = _INTERVAL_PATTERN.fullmatch(" ".join(super().clean(value).lower().split()))
        if not match or int(match[1]) == 0:
            raise forms.ValidationError("Enter a whole number and one unit, such as 30s, 5m or 1h.")
        return f"{int(match[1])}{match[2] or match[3] or match[4]}"


class MappingsField(forms.CharField):
    """Lines of `variable: column`, or of a column that gives the variable its name."""

    # Variables that kubectl has set stay, whatever they are called.
    existing_variables: Collection[str] = ()

    def clean(self, value: Any) -> dict[str, str]:
        mappings: dict[str, str] = {}
        for number, line in enumerate(super().clean(value).splitlines(), 1):
            if not (line := line.strip().removesuffix(",")):
                continue
            variable, *column = map(_clean_identifier, _SEPARATOR_PATTERN.split(line, maxsplit=1))
            variable = variable.removeprefix(".")
            is_valid = _VARIABLE_PATTERN.fullmatch(variable) or variable in self.existing_variables
            if not is_valid or column == [""]:
                raise forms.ValidationError(
                    f"Line {number}: write one variable: column on each line. A variable has"
                    " letters, digits and underscores, and does not start with a digit."
                )
            if variable in mappings:
                raise forms.ValidationError(f"Line {number}: {variable} is given twice.")
            mappings[variable] = column[0] if column else variable
            if len(mappings) > _MAX_MAPPINGS:
                raise forms.ValidationError(f"A registry has at most {_MAX_MAPPINGS} of these.")
        return mappings

    def prepare_value(self, value: Any) -> Any:
        if isinstance(value, dict):
            return "\n".join(
                f"{variable}: {_quote_if_needed(column)}" for variable, column in value.items()
            )
        return value
