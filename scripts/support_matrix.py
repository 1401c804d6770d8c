"""The manual's table of what each family does on each plane."""

import re

from chandlery.contract.kinds.blueprint import Blueprint
from chandlery.contract.kinds.common import OperationType
from chandlery.controller.families.registry import blueprints_for_driver

DOC_PATH = "docs/administrators/kubernetes.md"
_PLANE_LETTERS = {"local": "L", "kubernetes": "K"}
_TABLE_PATTERN = re.compile(r"^\| Operation \|.*?\n\n", re.MULTILINE | re.DOTALL)


def replace_table(page: str) -> str:
    return _TABLE_PATTERN.sub(lambda _: f"{_render_table()}\n\n", page, count=1)


def _render_table() -> str:
    known = {
        family: blueprint
        for plane in _PLANE_LETTERS
        for family, blueprint in blueprints_for_driver(plane).items()
    }
    families = sorted(known.values(), key=lambda blueprint: blueprint.position)
    names = [*(kind.value for kind in OperationType), "ServiceUser"]
    rows = [
        ["Operation", *(blueprint.title for blueprint in families)],
        ["---"] * (len(families) + 1),
        *(
            [f"`{name}`", *(_render_cell(blueprint.family, name) for blueprint in families)]
            for name in names
        ),
    ]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def _render_cell(family: str, name: str) -> str:
    marks = (
        m
        for plane, m in _PLANE_LETTERS.items()
        if _supports(blueprints_for_driver(plane).get(family), name)
    )
    return " ".join(marks) or "–"  # noqa: RUF001


def _supports(blueprint: Blueprint | None, name: str) -> bool:
    if blueprint and name == "ServiceUser":
        return blueprint.usernames is not None
    return bool(blueprint and any(operation.type == name for operation in blueprint.operations))
