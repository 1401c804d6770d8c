"""The form that restores a backup to a new service."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any, ClassVar

from django import forms
from django.core.exceptions import ValidationError
from django.utils import timezone

from catalog.project_catalog import ProjectCatalog
from chandlery.contract.errors import Problem, RefusedError, refusal
from chandlery.contract.kinds import ServiceBackup
from chandlery.contract.names import MAX_SERVICE_NAME_LENGTH
from chandlery.contract.reasons import Reason
from chandlery.contract.rules.bounds import DIMENSIONS
from chandlery.contract.rules.recovery import find_backup_for_time, require_usable_backup
from chandlery.contract.rules.restores import validate_restore_to_new
from chandlery.core.ui.forms import Form, NoteField, OptionsField, request_key_field
from services.forms.baseline import initial_values
from services.forms.inherited_fields import InheritedFields
from services.forms.restore_points import TargetTimeField, backup_field
from services.operation_request import OperationRequest
from services.previews import OperationPreview, preview_restore_to_new
from services.problems import with_link
from services.queries import is_name_available, next_available_name
from services.restore_requests import (
    build_restore_request,
    build_restore_target,
    get_restore_offers,
    restore_problems,
)


class RestoreForm(Form):
    """Creates a service from another's backups, which also copies a service to another plan."""

    FIELD_FOR_PATH: ClassVar[Mapping[str, str]] = {
        **{dimension.field: dimension.key for dimension in DIMENSIONS},
        "restore.target.name": "name",
        "restore.targetTime": "moment",
        "restore.backupRef": "backup",
        "planRef.name": "plan",
        "deletionPolicy": "deletion_policy",
    }

    request_key = request_key_field()
    # The backup and the plan from which the size and settings on the page were filled in.
    filled_from = forms.CharField(widget=forms.HiddenInput, required=False)
    moment = TargetTimeField()
    name = forms.CharField(
        help_text="The new service's name. It gets its own address and passwords.",
        max_length=MAX_SERVICE_NAME_LENGTH,
    )
    reason = NoteField(
        label="Reason", help_text="Needed where a provider approves.", required=False
    )

    def __init__(
        self,
        catalog: ProjectCatalog,
        backups: Sequence[ServiceBackup],
        data: Mapping[str, Any] | None,
    ) -> None:
        """Takes one service's backups, newest first."""
        source = backups[0].spec
        self.namespace, self.source, self._backups = catalog.project.namespace, source, backups
        self._project_catalog, self._offers = catalog, get_restore_offers(catalog, backups[0])
        first_plan = next(iter(self._offers), None)
        plan = source.plan_name if source.plan_name in self._offers else first_plan
        super().__init__(
            None if data is None else dict(data.items()),
            initial={"name": self._suggested_name(), "plan": plan},
        )
        self.fields["backup"] = backup_field(backups)
        options = {
            name: (
                offer.title,
                offer.unavailable.message if offer.unavailable else offer.plan.description,
            )
            for name, offer in self._offers.items()
        }
        self.fields["plan"] = OptionsField(options, str, label="Plan")
        self.inherited: InheritedFields | None = None
        self.refilled = False
        if offer := self._offers.get(self["plan"].value()) or self._offers.get(plan or ""):
            backup = self._chosen_backup_or_default()
            self.inherited = InheritedFields(offer, backup)
            self._add_inherited_fields(self.inherited, f"{backup.name}/{offer.name}")

    def _suggested_name(self) -> str:
        name = self.source.service_ref.name
        if is_name_available(self.namespace, name):
            return name
        stem = name[: MAX_SERVICE_NAME_LENGTH - 9].rstrip("-")
        return next_available_name(self.namespace, f"{stem}-copy")

    def _add_inherited_fields(self, inherited: InheritedFields, filled_from: str) -> None:
        """Adds the inherited fields. Those that the user left alone follow the backup and plan."""
        self.fields |= inherited.fields
        self.initial["filled_from"] = filled_from
        if not self.is_bound:
            return
        backup_name, _, plan = self.data.get("filled_from", "").partition("/")
        backup, offer = self._find_backup(backup_name), self._offers.get(plan)
        previous = InheritedFields(offer, backup) if offer and backup else inherited
        self.refilled = self.data.get("filled_from") != filled_from
        untouched = {
            name: field.initial
            for name, field in inherited.fields.items()
            if name not in self.data
            or (name in previous.fields and not previous.is_edited(name, self.data))
        }
        self.data = {**self.data, **untouched, "filled_from": filled_from}

    def _find_backup(self, name: str) -> ServiceBackup | None:
        return next((backup for backup in self._backups if backup.name == name), None)

    def _chosen_backup(self) -> ServiceBackup:
        if target_time := self.fields["moment"].clean(self["moment"].value()):
            return find_backup_for_time(
                self._backups, target_time, timezone.now(), "restore.targetTime"
            )
        return require_usable_backup(self._find_backup(self["backup"].value()), "restore.backupRef")

    def _chosen_backup_or_default(self) -> ServiceBackup:
        with suppress(RefusedError, ValidationError):
            return self._chosen_backup()
        return self._find_backup(self["backup"].value()) or self._backups[0]

    def build_request(self) -> OperationRequest:
        """Builds the request. Raises `RefusedError` if the backup, time or size is unavailable."""
        if self.inherited is None:
            raise refusal(Reason.PLAN_NOT_ENTITLED, "No plan can restore this backup.")
        values = self.cleaned_data if self.is_bound else initial_values(self, self.fields)
        backup, target_time = self._chosen_backup(), values["moment"]
        target = build_restore_target(
            backup, values["name"], self.inherited.offer, self.inherited.spec_patch(values)
        )
        time, reason = target_time.isoformat() if target_time else None, values["reason"] or ""
        return build_restore_request(backup, time, target, values["request_key"], reason)

    def add_problem(self, problem: Problem) -> None:
        super().add_problem(with_link(problem))

    @cached_property
    def blocking_messages(self) -> list[str]:
        """The reasons why the values so far cannot be restored, for the preview."""
        if self.errors:
            return [f"{self[name].label}: {errors[0]}" for name, errors in self._field_errors()]
        try:
            spec = self.build_request().to_spec(self.source.service_ref.name)
            new = validate_restore_to_new(
                spec, self._backups, self._project_catalog.catalog, timezone.now()
            )
        except RefusedError as refused:
            return [self._format_problem(problem) for problem in refused.problems]
        problems = restore_problems(self._project_catalog, new)
        return [self._format_problem(problem) for problem in problems]

    def _field_errors(self) -> list[tuple[str, Any]]:
        return [(name, errors) for name, errors in self.errors.items() if name in self.fields]

    def _format_problem(self, problem: Problem) -> str:
        name = self.FIELD_FOR_PATH.get(problem.field)
        return f"{self[name].label}: {problem.message}" if name in self.fields else str(problem)

    def build_preview(self) -> OperationPreview | None:
        if self.errors or self.blocking_messages:
            return None
        spec = self.build_request().to_spec(self.source.service_ref.name)
        return preview_restore_to_new(self.namespace, spec)

    def inherited_sections(self) -> dict[str, list[forms.BoundField]]:
        sections = self.inherited.sections if self.inherited else {}
        return {title: [self[name] for name in names] for title, names in sections.items()}

    def shows_more_settings(self) -> bool:
        return any(field.value() for field in self.inherited_sections().get("more", ()))
