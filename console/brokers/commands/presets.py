"""The provider's presets: a broker's plan with parameters filled in."""

from collections.abc import Iterator
from dataclasses import dataclass

from django.shortcuts import get_object_or_404

from catalog.brokered import load_broker_catalog
from chandlery.adapters.kube.repository import StaleObjectError
from chandlery.contract.errors import Problem, refuse_if_any
from chandlery.contract.kinds import BrokerPreset
from chandlery.contract.kinds.broker_catalog import PresetSpec
from chandlery.contract.meta import Json, NameRef
from chandlery.contract.reasons import Reason
from chandlery.contract.rules.brokers.broker_catalog import BrokerCatalog, BrokerPlanChoice
from chandlery.core.accounts.actor import Actor
from chandlery.core.accounts.commands.guard import form_refusal
from chandlery.core.audit.record import audit_action
from chandlery.core.mirror.models import Preset
from chandlery.core.resources import writes
from console.brokers.partial_schema import validate_partial_parameters
from console.brokers.queries import find_listed_plan
from console.brokers.scope import BrokerScope


@dataclass(frozen=True)
class PresetInput:
    display_name: str
    description: str
    parameters: Json


def publish(actor: Actor, plan: str, name: str, contents: PresetInput, request_key: str) -> None:
    BrokerScope.for_change(actor)
    with audit_action(actor.origin, "preset.create", name=name[:253]) as entry:
        catalog = load_broker_catalog()
        choice = _require_listed_plan(catalog, plan)
        problems = [*writes.name_problems(name), *_name_conflict_problems(catalog, choice, name)]
        refuse_if_any([*problems, *validate_partial_parameters(choice.plan, contents.parameters)])
        spec = _build_spec(plan, contents)
        entry.record_change({}, spec.to_json())
        metadata = writes.build_request_metadata(actor, "", name, request_key)
        writes.create_from_form(actor, entry, BrokerPreset(metadata=metadata, spec=spec), "preset")


def edit(actor: Actor, name: str, contents: PresetInput, version: str) -> None:
    """Edits a preset. `version` is the `spec_version` that the user was shown."""
    BrokerScope.for_change(actor)
    preset = get_object_or_404(Preset, name=name).resource
    with audit_action(actor.origin, "preset.edit", name=name) as entry:
        entry.uid, plan = preset.uid, preset.spec.plan_ref.name
        choice = _require_listed_plan(load_broker_catalog(), plan)
        refuse_if_any(validate_partial_parameters(choice.plan, contents.parameters))
        spec = _build_spec(plan, contents)
        if spec == preset.spec:
            entry.record_repeat(preset.uid)
            return
        writes.check_version(preset, version)
        entry.record_change(preset.spec.to_json(), spec.to_json())
        writes.replace_spec(actor, entry, preset, spec.to_json())


def withdraw(actor: Actor, name: str, uid: str) -> None:
    BrokerScope.for_change(actor)
    preset = get_object_or_404(Preset, name=name).resource
    with audit_action(actor.origin, "preset.delete", name=name) as entry:
        entry.uid = preset.uid
        if uid != preset.uid:
            message = f"{name} was withdrawn, and another has taken its name."
            raise form_refusal(StaleObjectError.reason, message)
        entry.record_change(preset.spec.to_json(), {})
        writes.delete_resource(actor, entry, preset)


def _build_spec(plan: str, contents: PresetInput) -> PresetSpec:
    return PresetSpec(plan_ref=NameRef(name=plan), **vars(contents))


def _require_listed_plan(catalog: BrokerCatalog, plan: str) -> BrokerPlanChoice:
    choice = find_listed_plan(catalog, plan)
    if choice is None or not choice.accepts_new_services:
        message = "The preset's plan is no longer in the broker's catalog."
        raise form_refusal(Reason.PLAN_NOT_ENTITLED, message)
    return choice


def _name_conflict_problems(
    catalog: BrokerCatalog, choice: BrokerPlanChoice, name: str
) -> Iterator[Problem]:
    """Refuses a plan's name, since a manifest that names the plan would get the preset."""
    plans = [other.plan for other in catalog.choices_for(choice.offering)]
    if any(name in (plan.name, plan.spec.external_name, plan.spec.external_id) for plan in plans):
        message = f"{choice.offering.spec.external_name} has a plan {name}. Choose another name."
        yield from form_refusal(Reason.NAME_TAKEN, message, "name").problems
