"""The provider's presets: a broker's plan with parameters filled in."""

from collections.abc import Iterator
from dataclasses import dataclass

from django.shortcuts import get_object_or_404

from catalog.brokered import market_of
from chandlery.adapters.kube.repository import Changed
from chandlery.contract.errors import Problem, refuse_if_any
from chandlery.contract.kinds import BrokerPreset
from chandlery.contract.kinds.broker_catalog import PresetSpec
from chandlery.contract.meta import Json, NameRef
from chandlery.contract.reasons import Reason
from chandlery.contract.rules.brokers.market import Choice, Market
from chandlery.core.accounts.actor import Actor
from chandlery.core.accounts.commands.guard import refused
from chandlery.core.audit.record import audited
from chandlery.core.mirror.models import Preset
from console.brokers.partial_schema import partial_problems
from console.brokers.queries import listed_plan
from console.brokers.scope import Scope
from services.commands import writes


@dataclass(frozen=True)
class Contents:
    display_name: str
    description: str
    parameters: Json


def publish(actor: Actor, plan: str, name: str, contents: Contents, request_key: str) -> None:
    Scope.for_change(actor)
    with audited(actor.origin, "preset.create", name=name[:253]) as entry:
        market = market_of()
        choice = _still_listed(market, plan)
        problems = [*writes.name_problems(name), *_shadowing(market, choice, name)]
        refuse_if_any([*problems, *partial_problems(choice.plan, contents.parameters)])
        spec = _spec(plan, contents)
        entry.record_change({}, spec.to_json())
        wanted = BrokerPreset(metadata=writes.metadata_for(actor, "", name, request_key), spec=spec)
        writes.create_once(actor, entry, wanted, "preset")


def edit(actor: Actor, name: str, contents: Contents, seen: str) -> None:
    """`seen` is the `version_of` the preset that the person was shown."""
    Scope.for_change(actor)
    preset = get_object_or_404(Preset, name=name).resource
    with audited(actor.origin, "preset.edit", name=name) as entry:
        entry.uid, plan = preset.uid, preset.spec.plan_ref.name
        refuse_if_any(partial_problems(_still_listed(market_of(), plan).plan, contents.parameters))
        spec = _spec(plan, contents)
        if spec != preset.spec:
            writes.check_version(preset, seen)
        entry.record_change(preset.spec.to_json(), spec.to_json())
        writes.replace_spec(actor, entry, preset, spec.to_json())


def withdraw(actor: Actor, name: str, uid: str) -> None:
    Scope.for_change(actor)
    preset = get_object_or_404(Preset, name=name).resource
    with audited(actor.origin, "preset.delete", name=name) as entry:
        entry.uid = preset.uid
        if uid != preset.uid:
            raise refused(Changed.reason, f"{name} was withdrawn, and another has taken its name.")
        entry.record_change(preset.spec.to_json(), {})
        writes.delete(actor, entry, preset)


def _spec(plan: str, contents: Contents) -> PresetSpec:
    return PresetSpec(plan_ref=NameRef(name=plan), **vars(contents))


def _still_listed(market: Market, plan: str) -> Choice:
    choice = listed_plan(market, plan)
    if choice is None or not choice.accepts_new_services:
        raise refused(Reason.PLAN_NOT_ENTITLED, "Its plan is no longer in the broker's catalog.")
    return choice


def _shadowing(market: Market, choice: Choice, name: str) -> Iterator[Problem]:
    """A manifest that names the broker's plan would get the preset instead."""
    plans = [each.plan for each in market.choices_for(choice.offering)]
    if any(name in (each.name, each.spec.external_name, each.spec.external_id) for each in plans):
        message = f"{choice.offering.spec.external_name} has a plan {name}. Choose another name."
        yield from refused(Reason.NAME_TAKEN, message, "name").problems
