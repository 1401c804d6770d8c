"""Previews what an operation would do, from its family's blueprint alone."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime

from chandlery.contract.errors import RefusedError
from chandlery.contract.kinds import ManagedService, ServiceBackup
from chandlery.contract.kinds.blueprint import Blueprint, Impact, OperationBlueprint
from chandlery.contract.kinds.common import OperationType, Window
from chandlery.contract.kinds.service_status import EffectiveConfiguration, UnloggedTables
from chandlery.contract.meta import Json
from chandlery.contract.reasons import Reason
from chandlery.contract.rules import engine_settings, unlogged
from chandlery.contract.rules.bounds import CPU, INSTANCES, MEMORY, STORAGE
from chandlery.contract.rules.diffs import NOT_SET, FieldChange, diff_fields
from chandlery.contract.rules.meters import Cost, monthly_estimate
from chandlery.contract.rules.operations import needs_approval
from chandlery.contract.rules.parameters import schema_problems
from chandlery.contract.rules.preconditions import requested_release
from chandlery.contract.rules.restore_defaults import compare_configurations
from chandlery.contract.rules.restores import PlannedRestore, find_restore_point
from chandlery.contract.rules.schedules import window_opens_at

_PER_MEMBER = {size.key: size for size in (CPU, MEMORY, STORAGE)}
_SIZES = {"instances": replace(INSTANCES, parse=int, format=str), **_PER_MEMBER}
_VERSION = "engineVersion"
_SETTINGS = "settings"
_HIBERNATED_AFTER = {OperationType.HIBERNATE: True, OperationType.RESUME: False}


@dataclass(frozen=True)
class OperationEffects:
    impact: Impact
    changes: list[FieldChange]
    before: EffectiveConfiguration
    after: EffectiveConfiguration
    cost_before: Cost | None
    cost_after: Cost | None
    needs_approval: bool
    window: Window | None
    """The maintenance window that the operation waits for, if any."""
    window_opens: datetime | None

    @property
    def cost_change(self) -> str:
        """The change in cost, as "5.00 EUR more". Empty if there are no prices or no change."""
        if not (self.cost_before and self.cost_after) or self.cost_before == self.cost_after:
            return ""
        change = self.cost_after.rounded - self.cost_before.rounded
        return f"{Cost(abs(change), self.cost_after.currency)} {'more' if change > 0 else 'less'}"

    @property
    def resizes(self) -> bool:
        toggled = self.before.hibernated != self.after.hibernated
        return toggled or _sizes(self.before) != _sizes(self.after)


def previous_key(field: str) -> str:
    return f"previous{field[0].upper()}{field[1:]}"


def previous_values(
    operation: OperationBlueprint, current: EffectiveConfiguration
) -> dict[str, str]:
    """Returns the current values for `status.result`, so that they are known afterwards."""
    values = current.to_json()
    previous = {key: str(values[key]) for key in (*_SIZES, _VERSION)} if operation.sets else {}
    if engine_settings.setting_schemas(operation):
        previous[_SETTINGS] = json.dumps(current.settings)
    return {previous_key(key): value for key, value in previous.items()}


def configuration_before(
    operation: OperationBlueprint, current: EffectiveConfiguration, result: Mapping[str, str]
) -> EffectiveConfiguration:
    before = _with_values(
        current, {key: result.get(previous_key(key)) for key in (*_SIZES, _VERSION)}
    )
    if earlier := result.get(previous_key(_SETTINGS)):
        before = before.model_copy(update={_SETTINGS: json.loads(earlier)})
    if operation.type in _HIBERNATED_AFTER:
        before = before.model_copy(update={"hibernated": not _HIBERNATED_AFTER[operation.type]})
    return before


def configuration_after(
    operation: OperationBlueprint, before: EffectiveConfiguration, parameters: Json
) -> EffectiveConfiguration:
    """Returns the configuration after the operation. `parameters` have passed their schema."""
    values: Json = {field: parameters.get(key) for key, field in operation.sets.items()}
    if values.get(_VERSION):
        values[_VERSION] = requested_release(parameters)
    after = _with_values(before, values)
    if engine_settings.setting_schemas(operation):
        settings = engine_settings.apply_request(before.settings, parameters)
        after = after.model_copy(update={_SETTINGS: settings})
    hibernated = _HIBERNATED_AFTER.get(operation.type, after.hibernated)
    return after.model_copy(update={"hibernated": hibernated})


def build_preview(
    operation: OperationBlueprint,
    parameters: Json,
    service: ManagedService,
    now: datetime,
    *,
    in_window: bool = False,
    result: Mapping[str, str] | None = None,
    backups: Sequence[ServiceBackup] = (),
) -> OperationEffects | None:
    """Previews an operation, or returns None until the service is placed.

    Invalid parameters change nothing. Only a `RestoreInPlace` needs the service's `backups`.
    """
    pins, current = service.status.pins, service.status.effective_configuration
    if pins is None or current is None:
        return None
    before = configuration_before(operation, current, result or {})
    if any(schema_problems(operation.parameters, parameters, Reason.INVALID_PARAMETERS)):
        parameters = {}
    after = configuration_after(operation, before, parameters)
    restarts = engine_settings.keys_needing_restart(
        operation, engine_settings.changed_keys(before.settings, after.settings)
    )
    less = any(_sizes(after)[key] < size for key, size in _sizes(before).items())
    window = service.window if in_window else None
    costs = [monthly_estimate(config, pins.plan) for config in (before, after)]
    changes = [
        *_requested_changes(operation, parameters, before, after),
        *_total_changes(before, after),
    ]
    if costs[0] and (
        _SIZES.keys() & operation.sets.values() or operation.type in _HIBERNATED_AFTER
    ):
        changes.append(FieldChange("Cost a month", str(costs[0]), str(costs[1])))
    impact = operation.impact_of_less if less else operation.impact_of_restart if restarts else None
    tables = _unlogged_tables(operation, parameters, service, backups, now)
    return OperationEffects(
        impact=unlogged.add_tables_to_impact(impact or operation.impact, tables, before.instances),
        changes=changes,
        before=before,
        after=after,
        cost_before=costs[0],
        cost_after=costs[1],
        needs_approval=needs_approval(operation.type, pins.plan),
        window=window,
        window_opens=window_opens_at(window, now) if window else None,
    )


def build_restore_preview(
    operation: OperationBlueprint,
    blueprint: Blueprint,
    new: PlannedRestore,
    config: EffectiveConfiguration,
    now: datetime,
    *,
    in_window: bool,
    backups: Sequence[ServiceBackup] = (),
    source: ManagedService | None = None,
) -> OperationEffects:
    """Previews a `RestoreToNew` of a service with `config`. `backups` are the source's."""
    empty, cost = config.model_copy(update={"instances": 0}), monthly_estimate(config, new.plan)
    window = new.plan.maintenance if in_window else None
    tables = unlogged.tables_at_restore_point(new.point, backups, source)
    return OperationEffects(
        impact=unlogged.add_tables_to_impact(operation.impact, tables, config.instances),
        changes=[
            FieldChange("Plan", new.point.backup.spec.plan_name, new.spec.plan_ref.name),
            FieldChange("Data as of", NOT_SET, str(new.point)),
            *compare_configurations(new.point.source, config, blueprint),
        ],
        before=empty,
        after=config,
        cost_before=monthly_estimate(empty, new.plan),
        cost_after=cost,
        needs_approval=needs_approval(operation.type, new.plan),
        window=window,
        window_opens=window_opens_at(window, now) if window else None,
    )


def _unlogged_tables(
    operation: OperationBlueprint,
    parameters: Json,
    service: ManagedService,
    backups: Sequence[ServiceBackup],
    now: datetime,
) -> UnloggedTables | None:
    if operation.type is OperationType.RESTORE_IN_PLACE:
        with suppress(RefusedError):  # No backup or target time has been chosen yet.
            point = find_restore_point(parameters, backups, now)
            return unlogged.tables_at_restore_point(point, backups, service)
    return service.status.unlogged_tables


def _with_values(config: EffectiveConfiguration, values: Json) -> EffectiveConfiguration:
    updates = {key: str(value) for key, value in values.items() if value is not None}
    try:
        changed = EffectiveConfiguration.model_validate(config.to_json() | updates)
        _sizes(changed)
    except ValueError:
        return config
    return changed


def _sizes(config: EffectiveConfiguration) -> dict[str, int]:
    return {key: size.parse(getattr(config, key)) for key, size in _SIZES.items()}


def _requested_changes(
    operation: OperationBlueprint,
    parameters: Json,
    before: EffectiveConfiguration,
    after: EffectiveConfiguration,
) -> Iterator[FieldChange]:
    for field in operation.sets.values():
        if size := _SIZES.get(field):
            label = f"{size.label} each" if field in _PER_MEMBER else size.label
            old, new = _sizes(before)[field], _sizes(after)[field]
            yield FieldChange(label, size.format(old), size.format(new))
        else:
            yield FieldChange("Version", before.engine_version, after.engine_version)
    for key in sorted(engine_settings.changed_keys(before.settings, after.settings)):
        yield FieldChange(key, *(config.settings.get(key, "default") for config in (before, after)))
    if before.hibernated != after.hibernated:
        running = (0 if config.hibernated else config.instances for config in (before, after))
        yield FieldChange("Members running", *map(str, running))
    # Whatever else was asked for is shown too: a provider approves all of it.
    schemas = operation.parameters.get("properties", {})
    rest = {
        schemas.get(key, {}).get("title", key): value
        for key, value in parameters.items()
        if not (
            key in operation.sets
            or engine_settings.setting_schemas(operation)
            or schemas.get(key, {}).get("x-guard")
        )
    }
    for change in diff_fields({}, rest):
        yield FieldChange(change.label, NOT_SET, change.after)


def _total_changes(
    before: EffectiveConfiguration, after: EffectiveConfiguration
) -> Iterator[FieldChange]:
    for key, size in _PER_MEMBER.items():
        old, new = (_sizes(config)[key] * config.instances for config in (before, after))
        if old != new:
            yield FieldChange(f"{size.label} in all", size.format(old), size.format(new))
