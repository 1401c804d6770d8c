"""Builds form fields for an operation's parameters: sizes, choices and engine settings."""

from collections.abc import Mapping
from decimal import Decimal

from django import forms

from chandlery.contract.kinds import ManagedService
from chandlery.contract.kinds.blueprint import OperationBlueprint
from chandlery.contract.kinds.common import KIND_PARAMETER, OperationType
from chandlery.contract.meta import Json
from chandlery.contract.rules import engine_settings
from chandlery.contract.rules.bounds import SizeRange, get_size_ranges
from chandlery.contract.rules.preconditions import SIZE_PARAMETERS, parameter_choices
from chandlery.contract.rules.restores import (
    BACKUP_ID_PARAMETER,
    ENGINE_UID_PARAMETER,
    TARGET_TIME_PARAMETER,
)
from chandlery.core.ui.forms import PARAMETER_PREFIX, Form, ordered_properties
from services.forms.baseline import (
    baseline_field,
    initial_values,
    refresh_untouched_fields,
    untouched_fields,
)
from services.forms.restore_points import TargetTimeField, backup_field
from services.forms.sizes import format_in_display_units, size_field, to_quantity
from services.queries import backups_by_service_uid, filter_restorable

SETTING_PREFIX = f"{PARAMETER_PREFIX}{engine_settings.SET_PARAMETER}_"
# A bulk request spans several plans, and each validates the number on submission.
_UNLIMITED_BOUNDS = (0, 0, 2**62)


class OperationParameterFields:
    """Adds the fields to a form, with one service's values, or none for a bulk request."""

    def __init__(
        self, form: Form, definition: OperationBlueprint, service: ManagedService | None
    ) -> None:
        pins = service.status.pins if service else None
        self._form, self._operation_blueprint = form, definition
        self._configuration = service.status.effective_configuration if service else None
        self._bounds = {
            key: get_size_ranges(pins.plan).get(SIZE_PARAMETERS[key].key)
            if pins
            else SizeRange(SIZE_PARAMETERS[key], *_UNLIMITED_BOUNDS)
            for key in definition.sets
            if key in SIZE_PARAMETERS
        }
        form.add_parameters(definition.parameters)
        for key, bound in self._bounds.items():
            if bound:
                self._add_size(key, bound)
        choices = parameter_choices(definition.type, service) if service else {}
        for key, options in choices.items():
            if field := form.fields.get(PARAMETER_PREFIX + key):
                form.fields[PARAMETER_PREFIX + key] = forms.CharField(
                    label=field.label,
                    required=field.required,
                    widget=forms.Select(choices=list(options.items())),
                    initial=next(iter(options), None),
                )
        if service and definition.type is OperationType.RESTORE_IN_PLACE:
            self._add_restore_point_fields(service)
        for key, schema in ordered_properties(engine_settings.setting_schemas(definition)):
            restarts = " Restarts the members." if schema.get("x-restarts") else ""
            form.fields[SETTING_PREFIX + key] = forms.CharField(
                label=key,
                help_text=schema["description"] + restarts,
                initial=self._settings.get(key),
                required=False,
                max_length=100,
            )
        self._untouched = self._find_untouched()

    def _find_untouched(self) -> set[str]:
        """Returns the fields that show one of the service's values and were not edited."""
        if self._configuration is None:
            return set()
        names = [PARAMETER_PREFIX + key for key, bound in self._bounds.items() if bound]
        settings = engine_settings.setting_schemas(self._operation_blueprint)
        names += [SETTING_PREFIX + key for key in settings]
        form = self._form
        current = {name: form.fields[name].initial for name in names}
        form.fields["began"], form.initial["began"] = baseline_field(), current
        if not form.is_bound:
            return set(names)
        untouched = untouched_fields(form, current)
        refresh_untouched_fields(form, current)
        return untouched

    @property
    def _settings(self) -> Mapping[str, str]:
        return self._configuration.settings if self._configuration else {}

    def _add_size(self, key: str, bound: SizeRange) -> None:
        field, dimension = size_field(bound), bound.dimension
        field.required = key in self._operation_blueprint.parameters.get("required", ())
        if self._configuration:
            field.initial = format_in_display_units(dimension, self._current_size(bound))
        else:
            field.initial, field.help_text = None, ""
            field.widget = forms.NumberInput({"step": "any"})
            field.error_messages = dict.fromkeys(field.error_messages, "Enter a number.")
        self._form.fields[PARAMETER_PREFIX + key] = field

    def _add_restore_point_fields(self, service: ManagedService) -> None:
        backups = filter_restorable(backups_by_service_uid(service.namespace, service.uid))
        fields = {
            BACKUP_ID_PARAMETER: backup_field(backups),
            TARGET_TIME_PARAMETER: TargetTimeField(),
            ENGINE_UID_PARAMETER: forms.CharField(
                widget=forms.HiddenInput,
                initial=service.status.engine_details.get(ENGINE_UID_PARAMETER),
            ),
        }
        self._form.fields |= {PARAMETER_PREFIX + key: field for key, field in fields.items()}

    def _current_size(self, bound: SizeRange) -> int:
        return bound.dimension.parse(getattr(self._configuration, bound.dimension.key))

    def read_parameters(self) -> Json:
        """Returns the parameters entered so far, or the initial ones if the form is unbound."""
        form = self._form
        values = form.cleaned_data if form.is_bound else initial_values(form, form.fields)
        parameters = {
            name.removeprefix(PARAMETER_PREFIX): value
            for name, value in values.items()
            if name.startswith(PARAMETER_PREFIX)
            and not name.startswith(SETTING_PREFIX)
            and value not in (None, "")
        }
        if self._operation_blueprint.kind:
            parameters[KIND_PARAMETER] = self._operation_blueprint.kind
        if target_time := parameters.get(TARGET_TIME_PARAMETER):
            parameters[TARGET_TIME_PARAMETER] = target_time.isoformat()
            parameters.pop(BACKUP_ID_PARAMETER, None)
        sizes = {key: bound for key, bound in self._bounds.items() if bound and key in parameters}
        changed = {key for key in sizes if PARAMETER_PREFIX + key not in self._untouched}
        for key, bound in sizes.items():
            # With none changed, all stay, so that the refusal says what the service has already.
            if key in changed or not changed:
                parameters[key] = self._to_quantity(bound, Decimal(parameters[key]))
            else:
                del parameters[key]
        edited = {
            key: values[name]
            for key in engine_settings.setting_schemas(self._operation_blueprint)
            if (name := SETTING_PREFIX + key) in values and name not in self._untouched
        }
        non_empty = {key: value for key, value in edited.items() if value}
        # For several services an empty field resets nothing.
        considered = edited if self._configuration else non_empty
        return parameters | engine_settings.build_request(non_empty, considered)

    def _to_quantity(self, bound: SizeRange, number: Decimal) -> str | int:
        """Converts a number to a quantity. The rounded current size stands for the exact one."""
        if self._configuration:
            current = self._current_size(bound)
            if number == Decimal(format_in_display_units(bound.dimension, current)):
                return bound.dimension.to_spec_value(current)
        return to_quantity(bound, number)
