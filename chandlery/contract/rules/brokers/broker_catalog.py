"""What brokers offer one project, and which plan a manifest means."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

from chandlery.contract.errors import refusal
from chandlery.contract.kinds.broker import Broker
from chandlery.contract.kinds.broker_catalog import BaseBrokerClass, BaseBrokerPlan, BrokerPreset
from chandlery.contract.kinds.brokered import BrokerEntryRef
from chandlery.contract.kinds.common import DeletionPolicy
from chandlery.contract.kinds.service_spec import ClassRef, ServiceSpec
from chandlery.contract.meta import Json, NameRef
from chandlery.contract.reasons import Reason

BrokerEntryT = TypeVar("BrokerEntryT", BaseBrokerClass, BaseBrokerPlan)


def qualified_plan_name(offering: str, plan: str) -> str:
    """No name of a ManagedServicePlan has a colon."""
    return f"{offering}:{plan}"


def build_entry_ref(listed: BaseBrokerClass | BaseBrokerPlan) -> BrokerEntryRef:
    spec = listed.spec
    return BrokerEntryRef(
        name=listed.name,
        external_id=spec.external_id,
        external_name=spec.external_name,
        display_name=spec.display_name,
    )


@dataclass(frozen=True)
class BrokerPlanChoice:
    """One plan of a broker, or a preset of it."""

    broker: Broker
    offering: BaseBrokerClass
    plan: BaseBrokerPlan
    preset: BrokerPreset | None = None

    @property
    def name(self) -> str:
        """It outlasts the broker's renames."""
        return self.preset.name if self.preset else self.plan.name

    @property
    def external_name(self) -> str:
        return self.preset.name if self.preset else self.plan.spec.external_name

    @property
    def title(self) -> str:
        if self.preset:
            return self.preset.spec.display_name or self.preset.name
        return self.plan.spec.display_name

    @property
    def description(self) -> str:
        return (self.preset and self.preset.spec.description) or self.plan.spec.description

    @property
    def defaults(self) -> Json:
        return self.preset.spec.parameters if self.preset else {}

    @property
    def accepts_new_services(self) -> bool:
        listed = (self.offering.status, self.plan.status)
        return self.broker.accepts_new_services and not any(
            each.removed_from_broker_catalog for each in listed
        )


@dataclass(frozen=True)
class BrokerCatalog:
    """The provider's brokers, and those of one project."""

    brokers: Sequence[Broker] = ()
    classes: Sequence[BaseBrokerClass] = ()
    plans: Sequence[BaseBrokerPlan] = ()
    presets: Sequence[BrokerPreset] = ()

    @cached_property
    def choices(self) -> list[BrokerPlanChoice]:
        """Those that take no new services too. Presets follow their plan."""
        brokers = {(each.namespace, each.name): each for each in self.brokers}
        classes = {(each.namespace, each.name): each for each in self.classes}
        found = []
        for plan in sorted(self.plans, key=lambda each: (each.spec.position, each.name)):
            broker = brokers.get((plan.namespace, plan.spec.broker_ref.name))
            offering = classes.get((plan.namespace, plan.spec.class_ref.name))
            if broker and offering:
                presets = () if plan.namespace else self.presets
                own = (each for each in presets if each.spec.plan_ref.name == plan.name)
                found += [BrokerPlanChoice(broker, offering, plan, each) for each in (None, *own)]
        return found

    def choices_for(self, offering: BaseBrokerClass) -> list[BrokerPlanChoice]:
        return [each for each in self.choices if each.offering is offering]

    def get_offering(self, ref: ClassRef) -> BaseBrokerClass:
        """By its object's name, its external name or its ID. Raises `RefusedError`."""
        found = self._find_offerings(ref)
        if len(found) == 1:
            return found[0]
        options = " or ".join(f"{each.name} (of {each.spec.broker_ref.name})" for each in found)
        message = (
            f"Several brokers offer {ref.name}. Name {options}."
            if found
            else f"No broker offers a {ref.kind} named {ref.name}."
        )
        raise refusal(Reason.CLASS_NOT_VERIFIED, message, "classRef.name")

    def get_choice(self, offering: BaseBrokerClass, plan_ref: str) -> BrokerPlanChoice:
        """The same for a plan, or a preset. It may be one that takes no new services."""
        found = self._find_choices(offering, plan_ref)
        if len(found) == 1:
            return found[0]
        offered = [
            each.external_name for each in self.choices_for(offering) if each.accepts_new_services
        ]
        message = (
            f"Several plans are named {plan_ref}. Name {' or '.join(each.name for each in found)}."
            if found
            else f"{offering.spec.external_name} has no plan named {plan_ref}."
            + (f" Choose {' or '.join(offered[:10])}." if offered else "")
        )
        raise refusal(Reason.PLAN_NOT_ENTITLED, message, "planRef.name")

    def plan_ref_name(self, choice: BrokerPlanChoice) -> str:
        """The name that people know, unless it could mean another."""
        plain = self._find_choices(choice.offering, choice.external_name) == [choice]
        return choice.external_name if plain else choice.name

    def minimal_spec(self, choice: BrokerPlanChoice) -> ServiceSpec:
        """The least that a service of it must say."""
        offering = choice.offering
        ref = ClassRef.model_validate(
            {"kind": offering.API.kind, "name": offering.spec.external_name}
        )
        if self._find_offerings(ref) != [offering]:
            ref.name = offering.name
        return ServiceSpec(
            class_ref=ref,
            plan_ref=NameRef(name=self.plan_ref_name(choice)),
            deletion_policy=DeletionPolicy.DELETE,
        )

    def _find_offerings(self, ref: ClassRef) -> list[BaseBrokerClass]:
        return _match_by_name(
            ref.name, [each for each in self.classes if each.API.kind == ref.kind]
        )

    def _find_choices(self, offering: BaseBrokerClass, name: str) -> list[BrokerPlanChoice]:
        choices = self.choices_for(offering)
        if exact := [each for each in choices if each.name == name]:
            return exact[:1]
        plans = _match_by_name(name, [each.plan for each in choices if not each.preset])
        return [each for each in choices if not each.preset and each.plan in plans]


def _match_by_name(name: str, candidates: Iterable[BrokerEntryT]) -> list[BrokerEntryT]:
    """What has left the broker's catalog yields its name to what is in it."""
    named = [
        each
        for each in candidates
        if name in (each.name, each.spec.external_name, each.spec.external_id)
    ]
    listed = [each for each in named if not each.status.removed_from_broker_catalog]
    return [each for each in named if each.name == name] or listed or named[:1]
