"""The Settings form of a service that the controller runs."""

from collections.abc import Mapping
from copy import deepcopy
from typing import Any

from django import forms

from chandlery.contract.errors import Problem
from chandlery.contract.kinds.blueprint import Blueprint
from chandlery.contract.kinds.plan import PlanSpec
from chandlery.contract.meta import Json, get_path, set_path
from chandlery.contract.names import Annotation
from chandlery.contract.rules.diffs import FieldChange
from chandlery.contract.rules.schedules import DAYS, format_window
from chandlery.core.mirror.models import Service
from chandlery.core.ui.forms import CountField, build_parameter_field, strip_list_index
from services.commands.edits import DryRunResult
from services.forms.editable_parameters import list_editable_parameters
from services.forms.edits import ServiceEditForm
from services.forms.fields import (
    backup_fields,
    deletion_policy_field,
    deletion_protection_field,
    display_name_field,
)
from services.manifests import portable_manifest
from services.queries import get_service_blueprint, planes_by_name

_WINDOW_PATH = "maintenance.window"


class SettingsForm(ServiceEditForm):
    display_name = display_name_field()

    def __init__(self, row: Service, data: Mapping[str, Any] | None) -> None:
        super().__init__(row, data)
        pins, blueprint = row.resource.status.pins, get_service_blueprint(row)
        self.initial["display_name"] = row.resource.annotation(Annotation.DISPLAY_NAME)
        self._field_by_path: dict[str, str] = {}  # By the path in the spec that each field sets.
        self._sections: dict[str, list[str]] = {"Name": ["display_name"]}
        if pins and blueprint:
            self._add_backups(pins.plan, blueprint)
            self._add_parameter_groups(pins.plan, blueprint)
            self._add_maintenance(pins.plan)
        policy = deletion_policy_field(pins.plan if pins else None, label="When it is deleted")
        self._add_field("Deletion", "deletionPolicy", "deletion_policy", policy)
        self._add_field(
            "Deletion",
            "deletionProtection",
            "deletion_protection",
            deletion_protection_field(),
            False,
        )
        shown = (name for names in self._sections.values() for name in names)
        self.initial["began"] = {name: _blank_to_none(self.initial[name]) for name in shown}

    def _add_field(
        self, section: str, path: str, name: str, field: forms.Field, default: Any = None
    ) -> None:
        self.fields[name], self._field_by_path[path] = field, name
        value = get_path(self.row.manifest["spec"], path)
        self.initial[name] = default if value is None else value
        self._sections.setdefault(section, []).append(name)

    def _add_backups(self, plan: PlanSpec, blueprint: Blueprint) -> None:
        if not (plan.backup.enabled and "backup" in blueprint.parameters["properties"]):
            return
        switch = forms.BooleanField(label="Take backups", required=False)
        self._add_field("Backups", "parameters.backup.enabled", "backups", switch, True)
        paths = ("parameters.backup.schedule", "parameters.backup.retentionDays")
        for path, (name, field) in zip(paths, backup_fields(plan.backup).items(), strict=True):
            self._add_field("Backups", path, name, field)

    def _add_parameter_groups(self, plan: PlanSpec, blueprint: Blueprint) -> None:
        service = self.row.resource
        plane = planes_by_name().get(service.status.data_plane or "")
        editable = list_editable_parameters(blueprint, plan, plane, service.spec.parameters)
        for section, path, schema in editable:
            if field := build_parameter_field(path.rpartition(".")[2], schema):
                name = path.replace(".", "_")
                self._add_field(section, f"parameters.{path}", name, field, schema.get("default"))

    def _add_maintenance(self, plan: PlanSpec) -> None:
        default = f"The plan's: {format_window(plan.maintenance)}" if plan.maintenance else "None"
        days = [("", default), ("Any", "Every day"), *((day, day) for day in DAYS)]
        fields = {
            "day": forms.ChoiceField(label="Window", choices=days, required=False),
            "startHour": CountField(
                label="From the hour (UTC)", min_value=0, max_value=23, required=False
            ),
            "durationMinutes": CountField(
                label="For minutes", min_value=1, max_value=1440, required=False
            ),
        }
        for key, field in fields.items():
            self._add_field("Maintenance", f"{_WINDOW_PATH}.{key}", f"window_{key}", field)
        immediate = forms.BooleanField(
            label="Apply manifest edits at once",
            help_text="One that restarts the engine then skips the window, though not approval.",
            required=False,
        )
        self._add_field(
            "Maintenance", "maintenance.applyImmediately", "apply_immediately", immediate, False
        )

    def clean(self) -> None:
        values = self.cleaned_data
        for name in ("window_startHour", "window_durationMinutes"):
            if name not in values:
                continue
            if values.get("window_day") and values[name] is None:
                self.add_error(name, "A window of your own needs this.")
            elif not values.get("window_day") and values[name] not in (None, self.initial[name]):
                self.add_error(name, "Choose a day for the window, or leave this empty.")
            elif not values.get("window_day"):
                values[name] = None

    def add_problem(self, problem: Problem) -> None:
        self.add_error(self._field_by_path.get(strip_list_index(problem.field)), problem.message)

    def sections(self) -> dict[str, list[forms.BoundField]]:
        return {title: [self[name] for name in names] for title, names in self._sections.items()}

    def _edited_values(self) -> dict[str, Any]:
        """Returns the edited values by field name. The rest are not written, so follow the plan."""
        values = {name: _blank_to_none(self.cleaned_data[name]) for name in self.initial["began"]}
        return {name: new for name, new in values.items() if new != self.initial["began"][name]}

    def build_manifest(self) -> Json:
        manifest, edited = deepcopy(portable_manifest(self.row.manifest)), self._edited_values()
        for path, name in self._field_by_path.items():
            if name in edited:
                set_path(manifest["spec"], path, edited[name])
        if get_path(manifest["spec"], _WINDOW_PATH) == {}:
            set_path(manifest["spec"], _WINDOW_PATH, None)
        if "display_name" in edited:
            annotations = manifest["metadata"].setdefault("annotations", {})
            annotations[Annotation.DISPLAY_NAME] = edited["display_name"]
        return manifest

    def describe_changes(self, dry_run: DryRunResult) -> list[FieldChange]:
        return [
            FieldChange(
                str(self[name].label),
                self._format_value(name, self.initial[name]),
                self._format_value(name, new),
            )
            for name, new in self._edited_values().items()
        ]

    def _format_value(self, name: str, value: Any) -> str:
        if isinstance(value, bool):
            return "On" if value else "Off"
        if isinstance(value, list):
            return ", ".join(value)
        if value in (None, ""):
            return "The plan's" if name.startswith(("backup_", "window_", "deletion_")) else "None"
        return str(dict(getattr(self.fields[name], "choices", ())).get(value, value))


def _blank_to_none(value: Any) -> Any:
    return None if value == "" else value
