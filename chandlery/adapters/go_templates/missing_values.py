"""Functions that replace gotpl's, where it treats a missing value otherwise than Go does."""

from collections.abc import Callable, Mapping
from typing import Any

from gotpl.funcs.sprig import hermetic_text_func_map

_kind_of = hermetic_text_func_map()["kindOf"]


def patched_functions(sprig: Mapping[str, Any]) -> dict[str, Any]:
    writers = (f"{to}{kind}Json" for to in ("to", "mustTo") for kind in ("", "Pretty", "Raw"))
    return {"eq": _eq, "ne": _ne, **{name: _wrap_json_encoder(sprig[name]) for name in writers}}


def _is_nil(value: object) -> bool:
    return bool(_kind_of(value) == "invalid")


def _eq(first: object, second: object, *more: object) -> bool:
    return any(not _ne(first, other) for other in (second, *more))


def _ne(first: object, second: object) -> bool:
    if _is_nil(first) or _is_nil(second):
        return _is_nil(first) != _is_nil(second)
    kinds = {_kind_of(first), _kind_of(second)}
    if kinds <= {"map", "slice"}:
        raise TypeError("non-comparable type")
    if len(kinds) > 1:
        raise TypeError("incompatible types for comparison")
    return first != second


def _wrap_json_encoder(encode: Callable[[object], object]) -> Callable[[object], object]:
    # A missing value that is piped in arrives as no argument at all.
    def encode_with_nulls(value: object = None) -> object:
        return encode(_nil_to_none(value))

    return encode_with_nulls


def _nil_to_none(value: object) -> object:
    if isinstance(value, dict):
        return {key: _nil_to_none(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_nil_to_none(item) for item in value]
    return None if _is_nil(value) else value
