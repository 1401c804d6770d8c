"""`ignoreFields`: what is set when an object is made, and then left to others."""

from copy import deepcopy
from typing import Any

from jsonpath import JSONPath, JSONPathEnvironment, JSONPathError
from jsonpath.selectors import WildcardSelector

from contract.meta import Json
from contract.rules.json_paths import visits_each_value_once

_PATHS = JSONPathEnvironment()
_PATHS.function_extensions.clear()
_MOST_CHARACTERS = 300
_ABSENT = object()


def fault_in(path: str) -> str:
    if _compiled(path):
        return ""
    return f"{path[:80]} cannot be used in ignoreFields. Write a path like $.spec.replicas."


def keeping_live_values(desired: Json, live: Json, paths: list[str]) -> Json:
    """To leave a field out would remove it, since we were its only owner."""
    kept = deepcopy(desired)
    for path in filter(None, map(_compiled, paths)):
        for match in path.finditer(desired):
            *parents, last = match.parts
            holder, now = _at(kept, parents), _at(live, list(match.parts))
            if now is not _ABSENT and holder is not _ABSENT:
                holder[last] = now
            elif isinstance(holder, dict):
                holder.pop(last, None)
    return kept


def _compiled(source: str) -> JSONPath | None:
    try:
        path = _PATHS.compile(source) if len(source) <= _MOST_CHARACTERS else None
    except (JSONPathError, RecursionError, ValueError, OverflowError):
        return None
    if not (isinstance(path, JSONPath) and source.startswith("$") and path.segments):
        return None
    sound = all(visits_each_value_once(each, WildcardSelector) for each in path.segments)
    return path if sound else None


def _at(document: Any, parts: list[Any]) -> Any:
    for part in parts:
        try:
            document = document[part] if isinstance(document, dict | list) else _ABSENT
        except (LookupError, TypeError):
            return _ABSENT
    return document
