"""Lists what brokers offer one project, and resolves the names in a manifest to a plan."""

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
    """Returns `offering:plan`, which cannot clash with the name of a ManagedServicePlan."""
    return f"{offering}:{plan}"


def build_entry_ref(entry: BaseBrokerClass | BaseBrokerPlan) -> BrokerEntryRef:
    spec = entry.spec
    return BrokerEntryRef(
        name=entry.name,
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
        """The object's name, which stays the same when the broker renames the plan."""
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
        statuses = (self.offering.status, self.plan.status)
        return self.broker.accepts_new_services and not any(
            status.removed_from_broker_catalog for status in statuses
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
        """All plans, each followed by its presets, including those that take no new services."""
        brokers = {(broker.namespace, broker.name): broker for broker in self.brokers}
        classes = {(entry.namespace, entry.name): entry for entry in self.classes}
        choices = []
        for plan in sorted(self.plans, key=lambda plan: (plan.spec.position, plan.name)):
            broker = brokers.get((plan.namespace, plan.spec.broker_ref.name))
            offering = classes.get((plan.namespace, plan.spec.class_ref.name))
            if broker and offering:
                presets = () if plan.namespace else self.presets
                matching = (preset for preset in presets if preset.spec.plan_ref.name == plan.name)
                choices += [
                    BrokerPlanChoice(broker, offering, plan, preset) for preset in (None, *matching)
                ]
        return choices

    def choices_for(self, offering: BaseBrokerClass) -> list[BrokerPlanChoice]:
        return [choice for choice in self.choices if choice.offering is offering]

    def get_offering(self, ref: ClassRef) -> BaseBrokerClass:
        """Finds an offering by object name, external name or ID. Raises `RefusedError`."""
        matches = self._find_offerings(ref)
        if len(matches) == 1:
            return matches[0]
        options = " or ".join(
            f"{match.name} (of {match.spec.broker_ref.name})" for match in matches
        )
        message = (
            f"Several brokers offer {ref.name}. Name {options}."
            if matches
            else f"No broker offers a {ref.kind} named {ref.name}."
        )
        raise refusal(Reason.CLASS_NOT_VERIFIED, message, "classRef.name")

    def get_choice(self, offering: BaseBrokerClass, plan_ref: str) -> BrokerPlanChoice:
        """Finds a plan or a preset as `get_offering` does. It may take no new services."""
        matches = self._find_choices(offering, plan_ref)
        if len(matches) == 1:
            return matches[0]
        names = [
            choice.external_name
            for choice in self.choices_for(offering)
            if choice.accepts_new_services
        ]
        message = (
            f"Several plans are named {plan_ref}. Name {' or '.join(m.name for m in matches)}."
            if matches
            else f"{offering.spec.external_name} has no plan named {plan_ref}."
            + (f" Choose {' or '.join(names[:10])}." if names else "")
        )
        raise refusal(Reason.PLAN_NOT_ENTITLED, message, "planRef.name")

    def plan_ref_name(self, choice: BrokerPlanChoice) -> str:
        """Returns the plan's external name, or its object's name if that one is ambiguous."""
        unique = self._find_choices(choice.offering, choice.external_name) == [choice]
        return choice.external_name if unique else choice.name

    def minimal_spec(self, choice: BrokerPlanChoice) -> ServiceSpec:
        """Returns the smallest valid spec for a service of this plan."""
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
            ref.name, [entry for entry in self.classes if entry.API.kind == ref.kind]
        )

    def _find_choices(self, offering: BaseBrokerClass, name: str) -> list[BrokerPlanChoice]:
        choices = self.choices_for(offering)
        if exact := [choice for choice in choices if choice.name == name]:
            return exact[:1]
        plans = _match_by_name(name, [choice.plan for choice in choices if not choice.preset])
        return [choice for choice in choices if not choice.preset and choice.plan in plans]


def _match_by_name(name: str, candidates: Iterable[BrokerEntryT]) -> list[BrokerEntryT]:
    """Returns the matches: by object name first, then those that the broker still lists."""
    named = [
        entry
        for entry in candidates
        if name in (entry.name, entry.spec.external_name, entry.spec.external_id)
    ]
    listed = [entry for entry in named if not entry.status.removed_from_broker_catalog]
    return [entry for entry in named if entry.name == name] or listed or named[:1]
