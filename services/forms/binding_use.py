"""The fields that say how a binding's Secret is used: its workload and its transforms."""

from typing import Any

from django import forms
from pydantic import TypeAdapter, ValidationError

from chandlery.contract.documents import parse_yaml_documents, to_compact_yaml
from chandlery.contract.errors import Problem, RefusedError
from chandlery.contract.kinds.binding import BindingSpec
from chandlery.contract.kinds.secret_transform import MAX_TRANSFORMS, SecretTransform
from chandlery.contract.kinds.workload import BINDING_ROOT_VARIABLE, MAX_ENTRIES, Workload
from chandlery.contract.meta import Json
from chandlery.contract.names import Label
from chandlery.core.ui.forms import Form, StringListField
from services.forms.fields import name_input

_ADVANCED_FIELDS = ("containers", "directory", "env", "transforms")
_INVALID_NAME_MESSAGE = "Use lowercase letters, digits and hyphens, with no hyphen first or last."
# For each part of a Workload: its field, and what to say when it is wrong.
_WORKLOAD_FIELD_ERRORS = {
    "name": ("workload", _INVALID_NAME_MESSAGE),
    "containers": ("containers", f"Name up to {MAX_ENTRIES}. {_INVALID_NAME_MESSAGE}"),
    "directory": ("directory", _INVALID_NAME_MESSAGE),
    "env": ("env", f"Write up to {MAX_ENTRIES} as NAME=key, such as DATABASE_URL=uri."),
}
_TRANSFORMS_EXAMPLE = """\
- renameKey: {from: password, to: PGPASSWORD}
- addKey: {key: address, jsonPathExpression: "{.host}:{.port}"}
- removeKey: {key: uri}"""


class _TransformsField(forms.CharField):
    def clean(self, value: Any) -> list[SecretTransform]:
        try:
            documents = parse_yaml_documents(super().clean(value)) or [[]]
            if len(documents) > 1 or not isinstance(steps := documents[0], list):
                raise forms.ValidationError("Give one list, each step beginning with a hyphen.")
            if len(steps) > MAX_TRANSFORMS:
                raise forms.ValidationError(f"A binding has at most {MAX_TRANSFORMS} transforms.")
            return TypeAdapter(list[SecretTransform]).validate_python(steps, extra="forbid")
        except RefusedError as refused:
            raise forms.ValidationError(str(refused)) from refused
        except ValidationError as error:
            first = error.errors()[0]
            index, *path = first["loc"]
            where = ", ".join([f"Step {int(index) + 1}", *map(str, path)])
            cause = "Write it as name: {…}" if first["type"] == "model_type" else first["msg"]
            raise forms.ValidationError(f"{where}: {cause}.") from error


class BindingUseForm(Form):
    """Adds a `workload` (a `Workload` or None) and `transforms` to a form's cleaned data."""

    def add_use_fields(self, spec: BindingSpec | None = None) -> None:
        kinds = [(kind, kind) for kind in ("Deployment", "StatefulSet")]
        text: Json = {"required": False, "widget": name_input()}
        self.fields["workload"] = forms.CharField(
            help_text="Optional. The name of an application in this project, which then finds the"
            f" Secret as files. It must have the label {Label.BINDABLE}=true, and its pods"
            " restart.",
            **text,
        )
        self.fields["kind"] = forms.ChoiceField(
            label="Kind of workload", choices=kinds, required=False
        )
        self.fields["containers"] = StringListField(help_text="Empty means all of them.", **text)
        self.fields["directory"] = forms.CharField(
            help_text=f"Under ${BINDING_ROOT_VARIABLE}. Empty means the binding's name.", **text
        )
        self.fields["env"] = StringListField(
            label="Environment variables",
            help_text="Such as DATABASE_URL=uri, PGHOST=host. Pods then restart when the Secret"
            " changes.",
            **text,
        )
        area = {"rows": 5, "spellcheck": "false", "autocapitalize": "none"}
        self.fields["transforms"] = _TransformsField(
            help_text="YAML steps that change the Secret's keys, in order: renameKey, addKey,"
            " addKeysFrom or removeKey. All who see the project can read them.",
            widget=forms.Textarea(area | {"placeholder": _TRANSFORMS_EXAMPLE}),
            required=False,
        )
        if spec:
            self.initial.update(_initial_values(spec))

    def advanced_fields(self) -> list[forms.BoundField]:
        return [self[name] for name in _ADVANCED_FIELDS]

    def shows_advanced_fields(self) -> bool:
        return any(field.errors or field.value() for field in self.advanced_fields())

    def add_problem(self, problem: Problem) -> None:
        if problem.field.startswith("secretTransforms"):
            self.add_error("transforms", str(problem))
        else:
            super().add_problem(problem)

    def clean(self) -> None:
        values = self.cleaned_data
        values["workload"] = self._build_workload(values) if values.get("workload") else None
        # These may be left filled in only while their workload is being removed.
        stray = any(values.get(name) for name in ("containers", "directory", "env"))
        if stray and not (self["workload"].value() or self.initial.get("workload")):
            self.add_error("workload", "Containers, a directory and variables need a workload.")

    def _build_workload(self, values: Json) -> Workload | None:
        pairs = [entry.partition("=") for entry in values.get("env") or ()]
        names = [name for name, _, _ in pairs]
        if len(set(names)) < len(names) or BINDING_ROOT_VARIABLE in names:
            message = f"Give each variable once, and leave {BINDING_ROOT_VARIABLE} out."
            self.add_error("env", message)
        data = {
            "kind": values.get("kind"),
            "name": values["workload"],
            "containers": values.get("containers"),
            "directory": values.get("directory"),
            "env": [{"name": name, "key": key} for name, _, key in pairs],
        }
        try:
            return Workload.model_validate({key: value for key, value in data.items() if value})
        except ValidationError as error:
            for part in {str(detail["loc"][0]) for detail in error.errors()}:
                self.add_error(*_WORKLOAD_FIELD_ERRORS[part])
            return None


def _initial_values(spec: BindingSpec) -> Json:
    steps = (step.to_json() for step in spec.secret_transforms)
    initial: Json = {"transforms": to_compact_yaml(steps)}
    if workload := spec.workload:
        initial |= {
            "workload": workload.name,
            "kind": workload.kind,
            "containers": workload.containers,
            "directory": workload.directory,
            "env": [f"{variable.name}={variable.key}" for variable in workload.env],
        }
    return initial
