"""Checks whether a backup's data fits in a new service."""

import re
from collections.abc import Iterator

from chandlery.contract.errors import Problem
from chandlery.contract.kinds import ServiceBackup
from chandlery.contract.kinds.blueprint import Blueprint, InMemorySizing
from chandlery.contract.kinds.service_status import Configuration, EffectiveConfiguration
from chandlery.contract.quantities import MIB, format_bytes, parse_bytes
from chandlery.contract.reasons import Reason
from chandlery.contract.rules import engine_settings
from chandlery.contract.rules.bounds import MEMORY, STORAGE


def size_problems(
    backup: ServiceBackup, target: Configuration, blueprint: Blueprint
) -> Iterator[Problem]:
    """Yields each way in which the target is too small.

    A target as large as the source always passes, or a full source could never be restored.
    Where the data was not measured, the backup's own size stands in for it.
    """
    recovery, backup_bytes = backup.status.recovery, backup.status.backup.size_bytes or 0
    assert recovery is not None
    assert recovery.source is not None
    source = recovery.source
    on_disk = min(recovery.storage_bytes or backup_bytes, parse_bytes(source.storage))
    if parse_bytes(target.storage) < on_disk:
        message = (
            f"{format_bytes(parse_bytes(target.storage))} of storage is too small for this backup."
            f" Choose at least {_format_mib_rounded_up(on_disk)}."
        )
        yield Problem(Reason.RESTORE_TARGET_TOO_SMALL, message, STORAGE.field)
    if (model := blueprint.in_memory) is None:
        return
    needed = min(
        recovery.memory_bytes or backup_bytes,
        data_limit(model, source.memory, source.settings.get(model.setting)),
    )
    limit = engine_settings.declared_settings(target.parameters, blueprint).get(model.setting)
    room, memory = data_limit(model, target.memory, limit), parse_bytes(target.memory)
    if room > memory:
        message = (
            f"{model.setting} is {limit}, which is more than {format_bytes(memory)} of memory."
            f" Choose more memory, or lower {model.setting}."
        )
        yield Problem(Reason.RESTORE_TARGET_TOO_SMALL, message, MEMORY.field)
    elif room < needed and limit:
        message = (
            f"{limit} is too small for this backup."
            f" Allow at least {_format_mib_rounded_up(needed)}."
        )
        field = f"parameters.{blueprint.settings_path}.{model.setting}"
        yield Problem(Reason.RESTORE_TARGET_TOO_SMALL, message, field)
    elif room < needed:
        message = (
            f"{format_bytes(memory)} of memory holds {format_bytes(room)} of data,"
            f" and this backup has {_format_mib_rounded_up(needed)}."
            f" Choose at least {_format_mib_rounded_up(needed * 100 / model.percent)}."
        )
        yield Problem(Reason.RESTORE_TARGET_TOO_SMALL, message, MEMORY.field)


def has_enough_memory(
    source: EffectiveConfiguration, target: EffectiveConfiguration, model: InMemorySizing
) -> bool:
    """Says whether the target may hold at least as much data as the source."""
    had, has = (
        data_limit(model, s.memory, s.settings.get(model.setting)) for s in (source, target)
    )
    return has >= had


def data_limit(model: InMemorySizing, memory: str, setting: str | None) -> int:
    """Returns how many bytes of data one member can hold. The setting has passed its schema."""
    if setting is None:
        return parse_bytes(memory) * model.percent // 100
    _, number, unit = re.split(r"([0-9]+)", setting.lower(), maxsplit=1)
    return int(number) * model.units.get(unit, 1)


def _format_mib_rounded_up(size: float) -> str:
    return f"{-int(-size // MIB)} MiB"
