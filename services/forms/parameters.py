"""An operation's parameters as fields: sizes in vCPU and GiB, choices, and one for each setting."""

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
from services.forms.baseline import baseline_field, refresh_untouched_fields, untouched_fields
from services.forms.restore_points import TargetTimeField, backup_field
from services.forms.sizes import format_in_display_units, size_field, to_quantity
from services.queries import backups_by_service_uid, filter_restorable

SETTING_PREFIX = f"{PARAMETER_PREFIX}{engine_settings.SET_PARAMETER}_"
# Several services have several plans. Each judges the number when it is asked.
_UNLIMITED_BOUNDS = (0, 0, 2**62)


class OperationParameterFields:
    """For one service, whose values it starts from, or with None for several."""

    def __init__(
        self, form: Form, offered: OperationBlueprint, service: ManagedService | None
    ) -> None:
        pins = service.status.pins if service else None
        self._form, self._operation_blueprint = form, offered
        self._configuration = service.status.effective_configuration if service else None
        self._bounds = {
            key: get_size_ranges(pins.plan).get(SIZE_PARAMETERS[key].key)
            if pins
            else SizeRange(SIZE_PARAMETERS[key], *_UNLIMITED_BOUNDS)
            for key in offered.sets
            if key in SIZE_PARAMETERS
        }
        form.add_parameters(offered.parameters)
        for key, bound in self._bounds.items():
            if bound:
                self._add_size(key, bound)
        for key, options in (parameter_choices(offered.type, service) if service else {}).items():
            if plain := form.fields.get(PARAMETER_PREFIX + key):
                form.fields[PARAMETER_PREFIX + key] = forms.CharField(
                    label=plain.label,
                    required=plain.required,
                    widget=forms.Select(choices=list(options.items())),
                    initial=next(iter(options), None),
                )
        if service and offered.type is OperationType.RESTORE_IN_PLACE:
            self._add_restore_point_fields(service)
        for key, described in ordered_properties(engine_settings.setting_schemas(offered)):
            restarts = " Restarts the members." if described.get("x-restarts") else ""
            form.fields[SETTING_PREFIX + key] = forms.CharField(
                label=key,
                help_text=described["description"] + restarts,
                initial=self._settings.get(key),
                required=False,
                max_length=100,
            )
        self._untouched = self._find_untouched()

    def _find_untouched(self) -> set[str]:
        """Returns the fields that show one of the service's values, and were left as they came."""
        if self._configuration is None:
            return set()
        names = [PARAMETER_PREFIX + key for key, bound in self._bounds.items() if bound]
        names += [
            SETTING_PREFIX + key
            for key in engine_settings.setting_schemas(self._operation_blueprint)
        ]
        form = self._form
        now = {name: form.fields[name].initial for name in names}
        form.fields["began"], form.initial["began"] = baseline_field(), now
        if not form.is_bound:
            return set(names)
        untouched = untouched_fields(form, now)
        refresh_untouched_fields(form, now)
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
            field.initial, field.help_text, field.widget = (
                None,
                "",
                forms.NumberInput({"step": "any"}),
            )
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
        """From the values so far, or the initial ones of a form that has not been sent."""
        form = self._form
        given = (
            form.cleaned_data
            if form.is_bound
            else {name: form[name].initial for name in form.fields}
        )
        plain = {
            name.removeprefix(PARAMETER_PREFIX): value
            for name, value in given.items()
            if name.startswith(PARAMETER_PREFIX)
            and not name.startswith(SETTING_PREFIX)
            and value not in (None, "")
        }
        if self._operation_blueprint.kind:
            plain[KIND_PARAMETER] = self._operation_blueprint.kind
        if moment := plain.get(TARGET_TIME_PARAMETER):
            plain[TARGET_TIME_PARAMETER] = moment.isoformat()
            plain.pop(BACKUP_ID_PARAMETER, None)
        sizes = {key: bound for key, bound in self._bounds.items() if bound and key in plain}
        changed = {key for key in sizes if PARAMETER_PREFIX + key not in self._untouched}
        for key, bound in sizes.items():
            # With none changed, all stay, so that the refusal says what the service has already.
            if key in changed or not changed:
                plain[key] = self._to_quantity(bound, Decimal(plain[key]))
            else:
                del plain[key]
        typed_in = {
            key: given[name]
            for key in engine_settings.setting_schemas(self._operation_blueprint)
            if (name := SETTING_PREFIX + key) in given and name not in self._untouched
        }
        wanted = {key: value for key, value in typed_in.items() if value}
        # For several services an empty field resets nothing.
        return plain | engine_settings.build_request(
            wanted, typed_in if self._configuration else wanted
        )

    def _to_quantity(self, bound: SizeRange, number: Decimal) -> str | int:
        """What the field began with stands for the present size, however it was rounded."""
        if self._configuration and number == Decimal(
            format_in_display_units(bound.dimension, self._current_size(bound))
        ):
            return bound.dimension.to_spec_value(self._current_size(bound))
        return to_quantity(bound, number)
