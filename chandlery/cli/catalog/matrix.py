"""The manual's table of what each family does on each plane."""

import re

from chandlery.cli.catalog.families import blueprints_on
from chandlery.contract.kinds.blueprint import Blueprint
from chandlery.contract.kinds.common import OperationType

PAGE = "docs/kubernetes.md"
_MARKS = {"local": "L", "kubernetes": "K"}
_TABLE = re.compile(r"^\| Operation \|.*?\n\n", re.MULTILINE | re.DOTALL)


def with_table(page: str) -> str:
    return _TABLE.sub(lambda _: f"{_table()}\n\n", page, count=1)


def _table() -> str:
    known = {family: each for plane in _MARKS for family, each in blueprints_on(plane).items()}
    families = sorted(known.values(), key=lambda each: each.position)
    names = [*(each.value for each in OperationType), "ServiceUser"]
    rows = [
        ["Operation", *(each.title for each in families)],
        ["---"] * (len(families) + 1),
        *([f"`{name}`", *(_cell(each.family, name) for each in families)] for name in names),
    ]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def _cell(family: str, name: str) -> str:
    marks = (m for plane, m in _MARKS.items() if _offers(blueprints_on(plane).get(family), name))
    return " ".join(marks) or "–"  # noqa: RUF001


def _offers(blueprint: Blueprint | None, name: str) -> bool:
    if blueprint and name == "ServiceUser":
        return blueprint.usernames is not None
    return bool(blueprint and any(each.type == name for each in blueprint.operations))
