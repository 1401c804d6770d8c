"""The form that edits a service as YAML."""

import json
from collections.abc import Mapping
from typing import Any

from django import forms

from chandlery.contract.documents import from_yaml, to_yaml
from chandlery.contract.errors import Problem, RefusedError
from chandlery.contract.meta import Json, get_path
from chandlery.contract.rules.diffs import apply_merge_patch, build_merge_patch
from chandlery.core.mirror.models import Service
from services.forms.baseline import get_submitted_baseline
from services.forms.edits import ServiceEditForm
from services.manifests import is_portable_annotation, portable_manifest
from services.problems import LinkedProblem, with_link

_SERVER_MANAGED_METADATA = {
    "uid",
    "resourceVersion",
    "generation",
    "creationTimestamp",
    "managedFields",
}


class ManifestForm(ServiceEditForm):
    manifest = forms.CharField(
        strip=False,
        widget=forms.Textarea(
            {"rows": 26, "spellcheck": "false", "autocapitalize": "none", "wrap": "off"}
        ),
    )

    def __init__(self, row: Service, data: Mapping[str, Any] | None) -> None:
        super().__init__(row, data)
        self.initial["manifest"] = to_yaml([portable_manifest(row.manifest)])
        self.initial["began"] = portable_manifest(row.manifest)

    def merge_concurrent_edit(self, current: Json) -> None:
        baseline = get_submitted_baseline(self) or current
        user_edits = build_merge_patch(baseline, self.build_manifest())
        merged = to_yaml([apply_merge_patch(current, user_edits)])
        self.data = dict(self.data.items()) | {"manifest": merged, "began": json.dumps(current)}

    def add_problem(self, problem: Problem) -> None:
        if isinstance(problem, LinkedProblem):
            super().add_problem(with_link(problem))
        else:
            self.add_error("manifest", str(problem))

    def clean_manifest(self) -> Json:
        try:
            typed = from_yaml(self.cleaned_data["manifest"])
        except RefusedError as refused:
            raise forms.ValidationError("%(cause)s", params={"cause": refused}) from refused
        if fault := _find_manifest_error(typed, self.row.manifest):
            raise forms.ValidationError("%(fault)s", params={"fault": fault})
        metadata = {"namespace": self.row.namespace} | typed["metadata"]
        return portable_manifest(typed | {"metadata": metadata})

    def build_manifest(self) -> Json:
        manifest: Json = self.cleaned_data["manifest"]
        return manifest


def _find_manifest_error(typed: Json, stored: Json) -> str | None:
    """Returns an error for an edit that would be ignored. What `kubectl get` adds may stay."""
    metadata, original = typed.get("metadata"), stored["metadata"]
    if not (isinstance(metadata, dict) and isinstance(typed.get("spec"), dict)):
        return "A manifest needs metadata and spec."
    if unknown := typed.keys() - {"apiVersion", "kind", "metadata", "spec", "status"}:
        return f"Unknown at the top: {', '.join(sorted(unknown))[:200]}."
    for path in ("apiVersion", "kind", "metadata.name"):
        if get_path(typed, path) != get_path(stored, path):
            return f"{path} must stay {get_path(stored, path)}."
    for key, value in metadata.items():
        if key in ("labels", "annotations"):
            values = (value or {}).values() if isinstance(value, dict | None) else [None]
            if not all(isinstance(text, str) for text in values):
                return f"metadata.{key} must be a map of text. Put numbers in quotes."
        elif key not in _SERVER_MANAGED_METADATA and value != original.get(key):
            return f"metadata.{key[:80]} cannot be edited."
    for key, value in (metadata.get("annotations") or {}).items():
        if not is_portable_annotation(key) and value != original.get("annotations", {}).get(key):
            return f"The annotation {key[:200]} cannot be edited here."
    return None
