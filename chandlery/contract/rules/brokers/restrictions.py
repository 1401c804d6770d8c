"""Parses and applies the rules that filter a broker's catalog. An entry must pass them all."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

from chandlery.contract.errors import Problem
from chandlery.contract.kinds.broker import CatalogRestrictions
from chandlery.contract.reasons import Reason

EXTERNAL_NAME_KEY, FREE_KEY = "spec.externalName", "spec.free"
CLASS_KEYS = ("name", EXTERNAL_NAME_KEY, "spec.externalID")
PLAN_KEYS = (*CLASS_KEYS, FREE_KEY, "spec.serviceClass.name", "spec.serviceClass.externalName")
_RULE = re.compile(
    r"(?P<key>[\w.]+) *(?:(?P<sign>==|!=|=)(?P<one>[^(),=]+)| (?P<word>in|notin) *\((?P<many>[^()]*)\))"  # noqa: E501
)


@dataclass(frozen=True)
class Restriction:
    key: str
    values: tuple[str, ...]
    negated: bool = False

    @classmethod
    def parse(cls, text: str) -> "Restriction | None":
        if (match := _RULE.fullmatch(" ".join(text.split()))) is None:
            return None
        values = (value.strip() for value in (match["one"] or match["many"]).split(","))
        key = match["key"].replace("spec.clusterServiceClass.", "spec.serviceClass.")
        negated = (match["sign"] or match["word"]) in ("!=", "notin")
        return cls(key, tuple(filter(None, values)), negated)

    def __str__(self) -> str:
        return f"{self.key} {'notin' if self.negated else 'in'} ({', '.join(self.values)})"


def restriction_problems(restrictions: CatalogRestrictions) -> Iterator[Problem]:
    for field, rules, keys in (
        ("catalogRestrictions.serviceClass", restrictions.service_class, CLASS_KEYS),
        ("catalogRestrictions.servicePlan", restrictions.service_plan, PLAN_KEYS),
    ):
        for text in rules:
            if (rule := Restriction.parse(text)) is None:
                message = (
                    f"“{text[:100]}” is not a rule. Write one like {EXTERNAL_NAME_KEY} in (a, b),"
                    " with =, !=, in or notin."
                )
                yield Problem(Reason.INVALID_RESTRICTION, message, field)
            elif rule.key not in keys:
                message = f"A rule cannot test {rule.key[:100]}. Choose from {', '.join(keys)}."
                yield Problem(Reason.INVALID_RESTRICTION, message, field)


def passes_restrictions(rules: Iterable[str], values: Mapping[str, str]) -> bool:
    """Returns whether an entry passes every rule. The rules must already be validated."""
    parsed = filter(None, map(Restriction.parse, rules))
    return all((values[rule.key] in rule.values) != rule.negated for rule in parsed)
