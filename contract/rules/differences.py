"""How two objects differ, field by field."""

import json
from collections.abc import Iterator
from dataclasses import dataclass

from contract.meta import Json

ABSENT = "(absent)"


@dataclass(frozen=True)
class Change:
    label: str
    before: str
    after: str


def differences(before: Json, after: Json, prefix: str = "") -> Iterator[Change]:
    for key in sorted(before.keys() | after.keys()):
        old, new = before.get(key), after.get(key)
        if all(isinstance(each, dict | None) for each in (old, new)):
            yield from differences(old or {}, new or {}, f"{prefix}{key}.")
        elif old != new:
            yield Change(f"{prefix}{key}", _show(old), _show(new))


def _show(value: object) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(_show, value))}]"
    return ABSENT if value is None else value if isinstance(value, str) else json.dumps(value)
