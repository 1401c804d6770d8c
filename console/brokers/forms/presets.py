"""The form that publishes or edits a preset."""

from collections.abc import Mapping
from typing import Any

from django import forms

from chandlery.contract.errors import Problem
from chandlery.contract.kinds import BrokerPreset
from chandlery.contract.kinds.broker_catalog import BaseBrokerPlan
from chandlery.core.accounts.forms.fields import NameField
from chandlery.core.resources.forms import ObjectNameField, expected_version_field
from chandlery.core.resources.writes import spec_version
from chandlery.core.ui.forms import Form, request_key_field
from chandlery.core.ui.schema_forms import SchemaFields
from console.brokers.commands.presets import PresetInput


class PresetForm(Form):
    """Edits a preset, or publishes one if none is passed."""

    name = ObjectNameField("Manifests name it as they would a plan.")
    display_name = NameField("Optional. Its name in the catalog.", label="Title", required=False)
    description = forms.CharField(
        required=False,
        max_length=300,
        help_text="Optional. A line for its card, in place of the plan's. At most 300 characters.",
    )

    def __init__(
        self,
        data: Mapping[str, Any] | None,
        plan: BaseBrokerPlan,
        preset: BrokerPreset | None = None,
    ) -> None:
        super().__init__(data, initial=preset.spec.model_dump() if preset else None)
        if preset:
            del self.fields["name"]
            self.fields["seen"] = expected_version_field(spec_version(preset))
        else:
            self.fields["request_key"] = request_key_field()
        parameters = preset.spec.parameters if preset else {}
        self.schema = SchemaFields(self, plan.spec.schemas.create, parameters, partial=True)

    def add_problem(self, problem: Problem) -> None:
        if name := self.schema.field_name_for(problem):
            self.add_error(name, problem.message)
        else:
            super().add_problem(problem)

    def to_input(self) -> PresetInput:
        values = self.cleaned_data
        description = " ".join(values["description"].split())
        return PresetInput(values["display_name"], description, self.schema.values())
