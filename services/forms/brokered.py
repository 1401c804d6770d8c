"""Forms that change, bind to or abandon a brokered service."""

from collections.abc import Mapping
from contextlib import suppress
from copy import deepcopy
from dataclasses import replace
from typing import Any, ClassVar

from django import forms

from catalog.brokered import get_current_choice, load_broker_catalog
from chandlery.contract.errors import RefusedError
from chandlery.contract.kinds import ManagedService
from chandlery.contract.kinds.broker_catalog import BrokerPlanSchemas
from chandlery.contract.meta import Json, set_path
from chandlery.contract.names import Annotation
from chandlery.contract.rules.brokers import brokered_services
from chandlery.contract.rules.brokers.broker_catalog import BrokerCatalog, BrokerPlanChoice
from chandlery.contract.rules.diffs import FieldChange, diff_fields
from chandlery.core.accounts.actor import Actor
from chandlery.core.mirror.models import Service
from chandlery.core.ui.forms import Form
from chandlery.core.ui.schema_forms import SchemaFields, SchemaForm
from services.commands import access
from services.commands.edits import DryRunResult
from services.forms.access import AccessForm, FormData, NewBindingForm
from services.forms.baseline import initial_values
from services.forms.binding_use import BindingUseForm
from services.forms.edits import ServiceEditForm
from services.forms.fields import confirmation_field, deletion_protection_field, display_name_field
from services.manifests import portable_manifest

_CHANGE_LABELS = {
    "spec.planRef.name": "Plan",
    "spec.engineVersion": "Version",
    "spec.deletionProtection": "Protect from deletion",
    f"metadata.annotations.{Annotation.DISPLAY_NAME}": "Display name",
}


class BrokeredSettingsForm(SchemaForm, ServiceEditForm):
    FIELD_FOR_PATH: ClassVar[Mapping[str, str]] = {
        "planRef.name": "plan",
        "engineVersion": "upgrade",
    }

    display_name = display_name_field()
    deletion_protection = deletion_protection_field()

    def __init__(self, row: Service, data: FormData) -> None:
        super().__init__(row, data)
        service, catalog = row.resource, load_broker_catalog(row.namespace)
        instance, choice = service.status.brokered, _get_displayed_plan(service, catalog)
        self.initial = dict(self.initial) | {
            "display_name": service.annotation(Annotation.DISPLAY_NAME),
            "deletion_protection": service.spec.deletion_protection,
        }
        provisioned, overrides = service.provisioned, service.spec.parameters
        defaults = choice.defaults if choice else {}
        base = instance.terms.parameters if provisioned and instance else defaults
        self._effective_parameters = brokered_services.deep_merge(base, overrides)
        schemas = choice.plan.spec.schemas if choice else BrokerPlanSchemas()
        schema = schemas.update if provisioned else schemas.create
        self.schema = SchemaFields(self, schema, self._effective_parameters, partial=provisioned)
        self._newer_version = brokered_services.newer_version(service, choice)
        self._add_plan_field(service, catalog, choice)
        if self._newer_version:
            label = f"Upgrade to {self._newer_version}"
            self.fields["upgrade"] = forms.BooleanField(label=label, required=False)
        names = (field.name for fields in self.sections().values() for field in fields)
        self.initial["began"] = initial_values(self, names)

    def _add_plan_field(
        self, service: ManagedService, catalog: BrokerCatalog, choice: BrokerPlanChoice | None
    ) -> None:
        if choice is None or (service.provisioned and not choice.plan.spec.plan_updatable):
            return
        current, instance = service.spec.plan_ref.name, service.status.brokered
        suffix = "" if choice.accepts_new_services else " (no longer offered)"
        options = {current: f"{choice.title}{suffix}"}
        if instance:  # Lets the user revert a plan change that the broker refused.
            options.setdefault(instance.terms.plan_ref, instance.terms.title)
        for other in catalog.choices_for(choice.offering):
            offered = other.accepts_new_services and not other.preset
            if offered and other.title not in options.values():
                # If another option has this reference, use the full name to tell them apart.
                ref = catalog.plan_ref_name(other)
                options[other.name if ref in options else ref] = other.title
        if len(options) > 1:
            self.fields["plan"] = forms.ChoiceField(choices=list(options.items()), initial=current)

    def sections(self) -> dict[str, list[forms.BoundField]]:
        sections = {
            "Name": [self["display_name"]],
            "Plan": [self[name] for name in ("plan", "upgrade") if name in self.fields],
            "Parameters": self.schema.fields(),
            "Deletion": [self["deletion_protection"]],
        }
        return {title: fields for title, fields in sections.items() if fields}

    def describe_changes(self, dry_run: DryRunResult) -> list[FieldChange]:
        # What a preset has set is in force, but in no spec.
        in_force = diff_fields({"spec": {"parameters": self._effective_parameters}}, {})
        before = {change.label: change.before for change in in_force}
        return [
            replace(
                change,
                label=_CHANGE_LABELS.get(
                    change.label, change.label.removeprefix("spec.parameters.")
                ),
                before=before.get(change.label, change.before),
            )
            for change in dry_run.changes
        ]

    def build_manifest(self) -> Json:
        manifest, values = deepcopy(portable_manifest(self.row.manifest)), self.cleaned_data
        spec = manifest["spec"]
        spec["deletionProtection"] = values["deletion_protection"]
        spec["planRef"]["name"] = values.get("plan") or spec["planRef"]["name"]
        current = spec.get("parameters", {})
        preserved = {key: current[key] for key in self.schema.values() if key in current}
        changed = self.schema.values_differing_from(self._effective_parameters)
        set_path(spec, "parameters", preserved | changed or None)
        if values.get("upgrade"):
            spec["engineVersion"] = self._newer_version
        if values["display_name"] != self.initial["display_name"]:
            annotations = manifest["metadata"].setdefault("annotations", {})
            annotations[Annotation.DISPLAY_NAME] = values["display_name"] or None
        return manifest


def _get_displayed_plan(service: ManagedService, catalog: BrokerCatalog) -> BrokerPlanChoice | None:
    with suppress(RefusedError):
        if service.status.brokered:
            return brokered_services.desired_choice(service, catalog)
        offering = catalog.get_offering(service.spec.class_ref)
        return catalog.get_choice(offering, service.spec.plan_ref.name)
    return brokered_services.current_choice(service, catalog)


class BrokeredBindingForm(SchemaForm, BindingUseForm, AccessForm):
    title_prefix, submit_label = NewBindingForm.title_prefix, NewBindingForm.submit_label
    description = (
        "The broker makes a credential of its own for it, delivered as a Secret in the project."
    )

    name = NewBindingForm.base_fields["name"]

    def __init__(self, service: Service, data: FormData) -> None:
        super().__init__(service, data)
        choice = get_current_choice(service.resource)
        self.schema = SchemaFields(self, choice.plan.spec.schemas.bind if choice else None, {})
        self.add_use_fields()

    def save(self, actor: Actor) -> None:
        values: Mapping[str, Any] = self.cleaned_data
        access.add_binding(
            actor,
            self.service,
            values["seen"],
            values["name"],
            brokered_services.BROKERED_ROLE,
            "",
            workload=values["workload"],
            secret_transforms=values["transforms"],
            parameters=self.schema.values(),
        )


class AbandonForm(Form):
    uid = forms.CharField(widget=forms.HiddenInput, max_length=64)

    def __init__(self, service: Service, data: FormData) -> None:
        super().__init__(data, initial={"uid": service.uid})
        self.fields["confirmation"] = confirmation_field(service.name)
