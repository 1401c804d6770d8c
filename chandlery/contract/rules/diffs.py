"""Compares objects field by field, and builds and applies JSON merge patches."""

import json
from collections.abc import Iterator
from dataclasses import dataclass

from chandlery.contract.meta import Json

ABSENT = "(absent)"
NOT_SET = "\N{EN DASH}"


@dataclass(frozen=True)
class FieldChange:
    label: str
    before: str
    after: str

    @property
    def is_new(self) -> bool:
        """Whether the field had no value before."""
        return self.before in (ABSENT, NOT_SET)


def diff_fields(before: Json, after: Json, prefix: str = "") -> Iterator[FieldChange]:
    for key in sorted(before.keys() | after.keys()):
        old, new = before.get(key), after.get(key)
        if all(isinstance(value, dict | None) for value in (old, new)):
            yield from diff_fields(old or {}, new or {}, f"{prefix}{key}.")
        elif old != new:
            yield FieldChange(f"{prefix}{key}", _format_value(old), _format_value(new))


def _format_value(value: object) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(_format_value, value))}]"
    return ABSENT if value is None else value if isinstance(value, str) else json.dumps(value)


def build_merge_patch(before: Json, after: Json) -> Json:
    """Returns the JSON merge patch that turns `before` into `after`."""
    patch: Json = dict.fromkeys(before.keys() - after.keys())
    for key, new in after.items():
        if isinstance(old := before.get(key), dict) and isinstance(new, dict):
            if inner := build_merge_patch(old, new):
                patch[key] = inner
        # Python holds 1, 1.0 and True equal, even inside a list. JSON does not.
        elif old != new or json.dumps(old, sort_keys=True) != json.dumps(new, sort_keys=True):
            patch[key] = new
    return patch


def apply_merge_patch(document: Json, patch: Json) -> Json:
    result = dict(document)
    for key, new in patch.items():
        if isinstance(new, dict):
            old = result.get(key)
            result[key] = apply_merge_patch(old if isinstance(old, dict) else {}, new)
        elif new is None:
            result.pop(key, None)
        else:
            result[key] = new
    return result
