"""The form that holds a template's YAML."""

from collections.abc import Mapping
from typing import Any

from django import forms

from chandlery.contract.errors import Problem
from chandlery.core.accounts.forms.fields import VERBATIM_INPUT_ATTRS
from chandlery.core.resources.forms import expected_version_field
from chandlery.core.ui.forms import Form, request_key_field


class TemplateForm(Form):
    """Edits a template, or creates one if no version is passed."""

    manifest = forms.CharField(
        strip=False,
        help_text="Each string in an entry is a Go template. Comments are not stored.",
        widget=forms.Textarea(VERBATIM_INPUT_ATTRS | {"rows": 36, "wrap": "off", "data-code": ""}),
    )

    def __init__(self, data: Mapping[str, Any] | None, text: str, version: str = "") -> None:
        super().__init__(data, initial={"manifest": text})
        if version:
            self.fields["seen"] = expected_version_field(version)
        else:
            self.fields["request_key"] = request_key_field()

    def clean_manifest(self) -> str:
        # Browsers send each line break as two characters.
        return str(self.cleaned_data["manifest"]).replace("\r\n", "\n")

    def add_problem(self, problem: Problem) -> None:
        self.add_error("manifest", problem.message)
