"""Converts between a broker's `catalogRestrictions` and the form's fields."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

from chandlery.contract.kinds.broker import CatalogRestrictions
from chandlery.contract.reasons import Reason
from chandlery.contract.rules.brokers.restrictions import EXTERNAL_NAME_KEY, FREE_KEY, Restriction
from chandlery.core.accounts.commands.guard import form_refusal

NameList = tuple[str, ...]
_FREE_ONLY_RULE = Restriction(FREE_KEY, ("true",))
_MAX_RULE_LENGTH, _MAX_RULES = 2000, 20


@dataclass(frozen=True)
class CatalogFilter:
    only_offerings: NameList = ()
    never_offerings: NameList = ()
    only_plans: NameList = ()
    never_plans: NameList = ()
    free_only: bool = False

    @classmethod
    def split_restrictions(cls, rules: CatalogRestrictions) -> tuple[Self, CatalogRestrictions]:
        """Splits the rules into those that the form can express, and the rest."""
        offerings, plans = list(rules.service_class), list(rules.service_plan)
        free = next((rule for rule in plans if Restriction.parse(rule) == _FREE_ONLY_RULE), None)
        if free:
            plans.remove(free)
        editable = cls(
            _pop_name_rule(offerings, denies=False),
            _pop_name_rule(offerings, denies=True),
            _pop_name_rule(plans, denies=False),
            _pop_name_rule(plans, denies=True),
            free is not None,
        )
        return editable, CatalogRestrictions(service_class=offerings, service_plan=plans)

    def merge_into(self, rules: CatalogRestrictions) -> CatalogRestrictions:
        """Replaces the editable rules. They go first, where `split_restrictions` looks."""
        current, others = self.split_restrictions(rules)
        if current == self:
            return rules
        offerings = [*self._build_rules("only_offerings", "never_offerings"), *others.service_class]
        free = [str(_FREE_ONLY_RULE)] if self.free_only else []
        plans = [*self._build_rules("only_plans", "never_plans"), *free, *others.service_plan]
        if max(len(offerings), len(plans)) > _MAX_RULES:
            message = (
                f"A broker has at most {_MAX_RULES} rules for offerings and as many for plans."
                " Remove one of those written with kubectl first."
            )
            raise form_refusal(Reason.INVALID_RESTRICTION, message)
        return CatalogRestrictions(service_class=offerings, service_plan=plans)

    def _build_rules(self, only: str, never: str) -> Iterator[str]:
        for field in (only, never):
            if names := getattr(self, field):
                rule = Restriction(EXTERNAL_NAME_KEY, names, negated=field == never)
                yield _format_rule(rule, field)


def _pop_name_rule(rules: list[str], *, denies: bool) -> NameList:
    wanted = (EXTERNAL_NAME_KEY, denies)
    for text in rules:
        rule = Restriction.parse(text)
        if rule and _is_editable_in_form(rule) and (rule.key, rule.negated) == wanted:
            rules.remove(text)
            return rule.values
    return ()


def _is_editable_in_form(rule: Restriction) -> bool:
    # An empty list lets nothing through, an empty field everything. A field reads quotes itself.
    return bool(rule.values) and not any(set(name) & set('"“”') for name in rule.values)


def _format_rule(rule: Restriction, field: str) -> str:
    for name in rule.values:
        if set(name) & set("(),") or not name.isprintable():
            message = (
                f"A rule cannot name “{name[:100]}”: leave out brackets, commas within a name and"
                " invisible characters."
            )
            raise form_refusal(Reason.INVALID_RESTRICTION, message, field)
    if len(str(rule)) > _MAX_RULE_LENGTH:
        message = (
            f"As a rule, this list is longer than {_MAX_RULE_LENGTH:,} characters. Shorten it."
        )
        raise form_refusal(Reason.INVALID_RESTRICTION, message, field)
    return str(rule)
