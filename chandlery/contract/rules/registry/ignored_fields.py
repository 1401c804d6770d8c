"""Implements `ignoreFields`: fields that are set at creation and then left to others."""

from collections import defaultdict, deque
from collections.abc import Iterator
from copy import deepcopy
from typing import Any

from jsonpath import JSONPath, JSONPathEnvironment, JSONPathError
from jsonpath.selectors import WildcardSelector

from chandlery.contract.meta import Json
from chandlery.contract.rules.json_paths import is_linear_segment

_JSONPATH = JSONPathEnvironment()
_JSONPATH.function_extensions.clear()
_MAX_PATH_LENGTH = 300

FieldPath = tuple[str | int, ...]


def path_error(path: str) -> str:
    if _compile_path(path):
        return ""
    return f"{path[:80]} cannot be used in ignoreFields. Write a path like $.spec.replicas."


def preserve_ignored_fields(
    desired: Json, live: Json, paths: list[str], *, replacing: bool = False
) -> Json:
    """Returns `desired` with the live values of the ignored fields.

    Leaving a field out would remove it, since the controller may be its only owner.
    """
    result = deepcopy(desired)
    compiled = list(filter(None, map(_compile_path, paths)))
    if not compiled:
        return result
    in_live = dict(_matching_values(desired, live))
    in_result = dict(_matching_values(desired, result))
    for match in (match for path in compiled for match in path.finditer(desired)):
        parent, last = in_result.get(match.parts[:-1]), match.parts[-1]
        if parent is not None and match.parts in in_live:
            parent[last] = deepcopy(in_live[match.parts])
        elif isinstance(parent, dict):
            parent.pop(last, None)
    if replacing and live.get("kind") == "Secret":
        # It is stored in `data`, whichever way it was written.
        moved = (path.replace("stringData", "data", 1) for path in paths if "stringData" in path)
        compiled += filter(None, (_compile_path(f"{e}[*]" if e == "$.data" else e) for e in moved))
    if replacing:
        _add_live_only_fields(result, live, compiled)
    return result


def _add_live_only_fields(result: Json, live: Json, paths: list[JSONPath]) -> None:
    """Copies ignored fields that only `live` has, such as an autoscaler's replicas.

    Replacing the whole object would otherwise reset them.
    """
    in_result = dict(_matching_values(live, result))
    for match in (match for path in paths for match in path.finditer(live)):
        parts = match.parts
        known = max(count for count in range(len(parts) + 1) if parts[:count] in in_result)
        parent, missing = in_result[parts[:known]], parts[known:]
        if missing and isinstance(parent, dict) and all(isinstance(e, str) for e in missing):
            for key in missing[:-1]:
                parent = parent.setdefault(key, {})
            parent[missing[-1]] = deepcopy(match.obj)


def _matching_values(
    source: Any, other: Any, path: FieldPath = ()
) -> Iterator[tuple[FieldPath, Any]]:
    """Yields `other`'s value for each path in `source`. A list item that it lacks yields itself."""
    yield path, other
    if isinstance(source, dict) and isinstance(other, dict):
        for key in source.keys() & other.keys():
            yield from _matching_values(source[key], other[key], (*path, key))
    elif isinstance(source, list) and isinstance(other, list):
        # Containers and variables move within their lists, and are known by their names.
        named = defaultdict[str, deque[Any]](deque)
        for item in other:
            named[_name_of(item)].append(item)
        for index, item in enumerate(source):
            left = named[_name_of(item)]
            yield from _matching_values(item, left.popleft() if left else item, (*path, index))


def _name_of(item: Any) -> str:
    return str(item.get("name", "")) if isinstance(item, dict) else ""


def _compile_path(source: str) -> JSONPath | None:
    try:
        path = _JSONPATH.compile(source) if len(source) <= _MAX_PATH_LENGTH else None
    except (JSONPathError, RecursionError, ValueError, OverflowError):
        return None
    if not (isinstance(path, JSONPath) and source.startswith("$") and path.segments):
        return None
    linear = all(is_linear_segment(segment, WildcardSelector) for segment in path.segments)
    return path if linear else None
