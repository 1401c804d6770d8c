"""Where gotpl treats a missing value otherwise than Go does."""

from collections.abc import Callable, Mapping
from typing import Any

from gotpl.runtime.sync_vm import _equal
from gotpl.runtime.values import INVALID, UNTYPED_NIL


def patched_functions(sprig: Mapping[str, Any]) -> dict[str, Any]:
    writers = (f"{to}{kind}Json" for to in ("to", "mustTo") for kind in ("", "Pretty", "Raw"))
    return {"eq": _eq, "ne": _ne, **{name: _wrap_json_encoder(sprig[name]) for name in writers}}


def _is_nil(value: object) -> bool:
    return value is None or value is INVALID or value is UNTYPED_NIL


def _eq(first: object, second: object, *more: object) -> bool:
    return any(
        _is_nil(first) and _is_nil(each) if _is_nil(first) or _is_nil(each) else _equal(first, each)
        for each in (second, *more)
    )


def _ne(first: object, second: object) -> bool:
    return not _eq(first, second)


def _wrap_json_encoder(write: Callable[[object], object]) -> Callable[[object], object]:
    # A missing value that is piped in arrives as no argument at all.
    def written(value: object = None) -> object:
        return write(_nil_to_none(value))

    return written


def _nil_to_none(value: object) -> object:
    if isinstance(value, dict):
        return {key: _nil_to_none(each) for key, each in value.items()}
    if isinstance(value, list):
        return [_nil_to_none(each) for each in value]
    return None if _is_nil(value) else value
