"""The base class of the Settings form and the YAML form."""

from collections.abc import Mapping
from typing import Any

from django import forms

from chandlery.contract.meta import Json
from chandlery.contract.rules.diffs import FieldChange
from chandlery.core.mirror.models import Service
from chandlery.core.ui.forms import Form
from services.commands.edits import DryRunResult, EditRequest
from services.forms.baseline import baseline_field, refresh_untouched_fields
from services.manifests import manifest_version


class ServiceEditForm(Form):
    data: dict[str, Any]

    version = forms.CharField(widget=forms.HiddenInput, max_length=64)
    began = baseline_field()

    def __init__(self, row: Service, data: Mapping[str, Any] | None) -> None:
        super().__init__(data, initial={"version": manifest_version(row.manifest)})
        self.row = row

    def build_manifest(self) -> Json:
        raise NotImplementedError

    def build_edit(self) -> EditRequest:
        return EditRequest(self.cleaned_data["version"], self.build_manifest())

    def describe_changes(self, dry_run: DryRunResult) -> list[FieldChange]:
        return dry_run.changes

    def rebase(self, stored: Json) -> None:
        """Rebases the form on a concurrent edit, of which the user has now been told."""
        self.merge_concurrent_edit(type(self)(Service.from_manifest(stored), None).initial["began"])
        self.data["version"] = manifest_version(stored)

    def merge_concurrent_edit(self, current: Json) -> None:
        """Merges in a concurrent edit, except in the fields that the user has changed too."""
        refresh_untouched_fields(self, current)
