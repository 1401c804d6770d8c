"""`ignoreFields`: what is set when an object is made, and then left to others."""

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
    """To leave a field out would remove it, since we were its only owner."""
    kept = deepcopy(desired)
    compiled = list(filter(None, map(_compile_path, paths)))
    if not compiled:
        return kept
    in_live, in_kept = dict(_matching_values(desired, live)), dict(_matching_values(desired, kept))
    for match in (each for path in compiled for each in path.finditer(desired)):
        holder, last = in_kept.get(match.parts[:-1]), match.parts[-1]
        if holder is not None and match.parts in in_live:
            holder[last] = deepcopy(in_live[match.parts])
        elif isinstance(holder, dict):
            holder.pop(last, None)
    if replacing and live.get("kind") == "Secret":
        # It is stored in `data`, whichever way it was written.
        moved = (each.replace("stringData", "data", 1) for each in paths if "stringData" in each)
        compiled += filter(None, (_compile_path(f"{e}[*]" if e == "$.data" else e) for e in moved))
    if replacing:
        _add_live_only_fields(kept, live, compiled)
    return kept


def _add_live_only_fields(kept: Json, live: Json, paths: list[JSONPath]) -> None:
    """Such as an autoscaler's replicas, which a whole new object would otherwise reset."""
    in_kept = dict(_matching_values(live, kept))
    for match in (each for path in paths for each in path.finditer(live)):
        parts = match.parts
        known = max(count for count in range(len(parts) + 1) if parts[:count] in in_kept)
        holder, missing = in_kept[parts[:known]], parts[known:]
        if missing and isinstance(holder, dict) and all(isinstance(e, str) for e in missing):
            for key in missing[:-1]:
                holder = holder.setdefault(key, {})
            holder[missing[-1]] = deepcopy(match.obj)


def _matching_values(
    own: Any, other: Any, place: FieldPath = ()
) -> Iterator[tuple[FieldPath, Any]]:
    """What `other` has for each place in `own`. An item that its list lacks stands for itself."""
    yield place, other
    if isinstance(own, dict) and isinstance(other, dict):
        for key in own.keys() & other.keys():
            yield from _matching_values(own[key], other[key], (*place, key))
    elif isinstance(own, list) and isinstance(other, list):
        # Containers and variables move within their lists, and are known by their names.
        named = defaultdict[str, deque[Any]](deque)
        for each in other:
            named[_name_of(each)].append(each)
        for index, each in enumerate(own):
            left = named[_name_of(each)]
            yield from _matching_values(each, left.popleft() if left else each, (*place, index))


def _name_of(item: Any) -> str:
    return str(item.get("name", "")) if isinstance(item, dict) else ""


def _compile_path(source: str) -> JSONPath | None:
    try:
        path = _JSONPATH.compile(source) if len(source) <= _MAX_PATH_LENGTH else None
    except (JSONPathError, RecursionError, ValueError, OverflowError):
        return None
    if not (isinstance(path, JSONPath) and source.startswith("$") and path.segments):
        return None
    sound = all(is_linear_segment(each, WildcardSelector) for each in path.segments)
    return path if sound else None
