"""An engine's own settings. The spec declares them, and `UpdateParameters` overrides it by key."""

from collections.abc import Collection, Mapping

from chandlery.contract.kinds.blueprint import Blueprint, OperationBlueprint
from chandlery.contract.meta import Json, value_at

SET, RESET = "parameters", "resetParameters"


def described(offered: OperationBlueprint | None) -> Json:
    """The schema of each setting that the operation can change."""
    return (offered and value_at(offered.parameters, f"properties.{SET}.properties")) or {}


def declared(parameters: Json, blueprint: Blueprint) -> dict[str, str]:
    return (blueprint.settings_path and value_at(parameters, blueprint.settings_path)) or {}


def named(request: Json) -> set[str]:
    return {*request.get(SET, {}), *request.get(RESET, [])}


def updated(settings: Mapping[str, str], request: Json) -> dict[str, str]:
    kept = {key: value for key, value in settings.items() if key not in request.get(RESET, [])}
    return kept | dict(request.get(SET, {}))


def changed_keys(before: Mapping[str, str], after: Mapping[str, str]) -> set[str]:
    return {key for key in {*before, *after} if before.get(key) != after.get(key)}


def restarting(offered: OperationBlueprint | None, keys: Collection[str]) -> set[str]:
    return {key for key in keys if described(offered).get(key, {}).get("x-restarts")}


def request_for(wanted: Mapping[str, str], keys: Collection[str]) -> Json:
    """The parameters of the operation that gives these keys their wanted values."""
    request = {
        SET: {key: wanted[key] for key in sorted(keys) if key in wanted},
        RESET: [key for key in sorted(keys) if key not in wanted],
    }
    return {part: value for part, value in request.items() if value}
