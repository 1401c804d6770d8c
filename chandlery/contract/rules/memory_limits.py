"""Checks that settings which name an amount of memory fit in a member's memory."""

import re
from collections.abc import Iterator

from chandlery.contract.errors import Problem
from chandlery.contract.kinds.blueprint import Blueprint
from chandlery.contract.kinds.common import OperationType
from chandlery.contract.kinds.service_status import EffectiveConfiguration
from chandlery.contract.meta import Json
from chandlery.contract.quantities import format_bytes, parse_bytes
from chandlery.contract.reasons import Reason
from chandlery.contract.rules import engine_settings

_MEMORY = "memory"


def configuration_after_request(
    config: EffectiveConfiguration, type_: OperationType, parameters: Json
) -> EffectiveConfiguration:
    """Returns the configuration with the memory or the settings that a valid request asks for."""
    if type_ is OperationType.UPDATE_PARAMETERS:
        settings = engine_settings.apply_request(config.settings, parameters)
        return config.model_copy(update={"settings": settings})
    if type_ is OperationType.RESIZE and _MEMORY in parameters:
        return config.model_copy(update={_MEMORY: str(parameters[_MEMORY])})
    return config


def memory_problems(
    before: EffectiveConfiguration, after: EffectiveConfiguration, blueprint: Blueprint
) -> Iterator[Problem]:
    """Yields a problem for each setting that a change of it, or of memory, leaves too large."""
    memory = parse_bytes(after.memory)
    schemas = engine_settings.setting_schemas(blueprint.operation(OperationType.UPDATE_PARAMETERS))
    for key, value in after.settings.items():
        if not (limit := schemas.get(key, {}).get("x-memory-limit")):
            continue
        _, number, unit = re.split(r"([0-9]+) ?", value.lower(), maxsplit=1)
        max_bytes = memory * limit["percent"] // 100
        if int(number) * limit["units"].get(unit, 1) <= max_bytes:
            continue
        allows = f"{format_bytes(memory)} of memory allows at most {format_bytes(max_bytes)}"
        if value != before.settings.get(key):
            message = f"{value} is too much: {allows}. Choose less, or resize the service first."
            field = f"parameters.{engine_settings.SET_PARAMETER}.{key}"
            yield Problem(Reason.PREFLIGHT_FAILED, message, field)
        elif memory != parse_bytes(before.memory):
            message = f"{key} is {value}, and {allows}. Lower {key} first, or choose more memory."
            yield Problem(Reason.PREFLIGHT_FAILED, message, f"parameters.{_MEMORY}")
