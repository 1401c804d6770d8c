"""Which of a broker's offerings and plans are offered. Every rule must hold."""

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
        if (found := _RULE.fullmatch(" ".join(text.split()))) is None:
            return None
        values = (each.strip() for each in (found["one"] or found["many"]).split(","))
        key = found["key"].replace("spec.clusterServiceClass.", "spec.serviceClass.")
        denies = (found["sign"] or found["word"]) in ("!=", "notin")
        return cls(key, tuple(filter(None, values)), denies)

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


def passes_restrictions(rules: Iterable[str], facts: Mapping[str, str]) -> bool:
    """The rules have no `restriction_problems`."""
    parsed = filter(None, map(Restriction.parse, rules))
    return all((facts[rule.key] in rule.values) != rule.negated for rule in parsed)
