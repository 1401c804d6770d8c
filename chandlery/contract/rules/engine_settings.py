"""An engine's own settings. The spec declares them, and `UpdateParameters` overrides it by key."""

from collections.abc import Collection, Mapping

from chandlery.contract.kinds.blueprint import Blueprint, OperationBlueprint
from chandlery.contract.meta import Json, get_path

SET_PARAMETER, RESET_PARAMETER = "parameters", "resetParameters"


def setting_schemas(offered: OperationBlueprint | None) -> Json:
    """The schema of each setting that the operation can change."""
    return (
        offered and get_path(offered.parameters, f"properties.{SET_PARAMETER}.properties")
    ) or {}


def declared_settings(parameters: Json, blueprint: Blueprint) -> dict[str, str]:
    return (blueprint.settings_path and get_path(parameters, blueprint.settings_path)) or {}


def requested_keys(request: Json) -> set[str]:
    return {*request.get(SET_PARAMETER, {}), *request.get(RESET_PARAMETER, [])}


def apply_request(settings: Mapping[str, str], request: Json) -> dict[str, str]:
    kept = {
        key: value for key, value in settings.items() if key not in request.get(RESET_PARAMETER, [])
    }
    return kept | dict(request.get(SET_PARAMETER, {}))


def changed_keys(before: Mapping[str, str], after: Mapping[str, str]) -> set[str]:
    return {key for key in {*before, *after} if before.get(key) != after.get(key)}


def keys_needing_restart(offered: OperationBlueprint | None, keys: Collection[str]) -> set[str]:
    return {key for key in keys if setting_schemas(offered).get(key, {}).get("x-restarts")}


def build_request(wanted: Mapping[str, str], keys: Collection[str]) -> Json:
    """The parameters of the operation that gives these keys their wanted values."""
    request = {
        SET_PARAMETER: {key: wanted[key] for key in sorted(keys) if key in wanted},
        RESET_PARAMETER: [key for key in sorted(keys) if key not in wanted],
    }
    return {part: value for part, value in request.items() if value}
