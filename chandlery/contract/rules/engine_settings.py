"""Merges an engine's settings. The spec declares them, and `UpdateParameters` overrides by key."""

from collections.abc import Collection, Mapping

from chandlery.contract.kinds.blueprint import Blueprint, OperationBlueprint
from chandlery.contract.meta import Json, get_path

SET_PARAMETER, RESET_PARAMETER = "parameters", "resetParameters"


def setting_schemas(operation: OperationBlueprint | None) -> Json:
    """Returns the schema of each setting that the operation can change."""
    return (
        operation and get_path(operation.parameters, f"properties.{SET_PARAMETER}.properties")
    ) or {}


def declared_settings(parameters: Json, blueprint: Blueprint) -> dict[str, str]:
    return (blueprint.settings_path and get_path(parameters, blueprint.settings_path)) or {}


def requested_keys(request: Json) -> set[str]:
    return {*request.get(SET_PARAMETER, {}), *request.get(RESET_PARAMETER, [])}


def apply_request(settings: Mapping[str, str], request: Json) -> dict[str, str]:
    remaining = {
        key: value for key, value in settings.items() if key not in request.get(RESET_PARAMETER, [])
    }
    return remaining | dict(request.get(SET_PARAMETER, {}))


def changed_keys(before: Mapping[str, str], after: Mapping[str, str]) -> set[str]:
    return {key for key in {*before, *after} if before.get(key) != after.get(key)}


def keys_needing_restart(operation: OperationBlueprint | None, keys: Collection[str]) -> set[str]:
    return {key for key in keys if setting_schemas(operation).get(key, {}).get("x-restarts")}


def build_request(desired: Mapping[str, str], keys: Collection[str]) -> Json:
    """Returns the parameters of the operation that gives these keys their desired values."""
    request = {
        SET_PARAMETER: {key: desired[key] for key in sorted(keys) if key in desired},
        RESET_PARAMETER: [key for key in sorted(keys) if key not in desired],
    }
    return {part: value for part, value in request.items() if value}
