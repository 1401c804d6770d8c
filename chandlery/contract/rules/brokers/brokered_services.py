"""Validates new and edited brokered services, for the console and the controller alike."""

from collections.abc import Iterator
from dataclasses import dataclass

from chandlery.contract.errors import Problem, refusal, refuse_if_any
from chandlery.contract.kinds import ManagedService
from chandlery.contract.kinds.binding import BindingSpec
from chandlery.contract.kinds.brokered import BrokeredConfiguration
from chandlery.contract.kinds.common import DeletionPolicy
from chandlery.contract.kinds.service_spec import ServiceSpec
from chandlery.contract.meta import Json
from chandlery.contract.names import Annotation
from chandlery.contract.reasons import Reason
from chandlery.contract.rules.brokers.broker_catalog import (
    BrokerCatalog,
    BrokerPlanChoice,
    build_entry_ref,
)
from chandlery.contract.rules.brokers.schemas import parse_schema, schema_problems
from chandlery.contract.rules.placement import Reservations, organization_quota_problems

BROKERED_ROLE = "default"
_BROKER_MANAGED_FIELDS = ("topology", "compute", "storage", "maintenance")


@dataclass(frozen=True)
class BrokeredUpdate:
    terms: BrokeredConfiguration
    parameters: Json
    """The parameters to send to the broker."""


def deep_merge(base: Json, override: Json) -> Json:
    merged = {
        key: deep_merge(base[key], value)
        for key, value in override.items()
        if isinstance(value, dict) and isinstance(base.get(key), dict)
    }
    return base | override | merged


def omitted_paths(base: Json, override: Json) -> Iterator[str]:
    """Yields the dotted path of each value in `base` that `override` leaves out."""
    for key, value in base.items():
        if value and isinstance(value, dict) and isinstance(inner := override.get(key, {}), dict):
            yield from (f"{key}.{path}" for path in omitted_paths(value, inner))
        elif key not in override:
            yield key


def admit_brokered_service(
    spec: ServiceSpec, catalog: BrokerCatalog, reservations: Reservations
) -> tuple[BrokerPlanChoice, BrokeredConfiguration]:
    """Validates a new brokered service. Raises `RefusedError` with every problem."""
    choice = catalog.get_choice(catalog.get_offering(spec.class_ref), spec.plan_ref.name)
    configuration = initial_configuration(spec, choice)
    refuse_if_any(organization_quota_problems(reservations))
    return choice, configuration


def initial_configuration(spec: ServiceSpec, choice: BrokerPlanChoice) -> BrokeredConfiguration:
    parameters, plan = deep_merge(choice.defaults, spec.parameters), choice.plan.spec
    refuse_if_any(
        [
            *_closed_plan_problems(choice),
            *_spec_problems(spec),
            *_version_problems(spec.engine_version, choice),
            *schema_problems(plan.schemas.create, parameters),
        ]
    )
    return _build_configuration(spec, choice, parameters, plan.maintenance_version)


def current_choice(service: ManagedService, catalog: BrokerCatalog) -> BrokerPlanChoice | None:
    instance = service.status.brokered
    matches = (
        choice
        for choice in catalog.choices
        if instance
        and (choice.broker.uid, choice.plan.name) == (instance.broker_uid, instance.terms.plan.name)
    )
    return next(matches, None)


def desired_choice(service: ManagedService, catalog: BrokerCatalog) -> BrokerPlanChoice:
    """Returns the plan that the spec names. An unchanged name keeps its plan despite renames."""
    instance, current = service.status.brokered, current_choice(service, catalog)
    if instance is None or current is None:
        raise refusal(Reason.CLASS_NOT_VERIFIED, "The broker's catalog has not been read yet.")
    if service.spec.plan_ref.name == instance.terms.plan_ref:
        return current
    return catalog.get_choice(current.offering, service.spec.plan_ref.name)


def configuration_to_provision(
    service: ManagedService, catalog: BrokerCatalog
) -> BrokeredConfiguration:
    """Computes the configuration for an attempt to provision, from the spec as it is now."""
    instance, choice = service.status.brokered, desired_choice(service, catalog)
    if instance and instance.terms.preset:
        choice = catalog.get_choice(choice.offering, service.spec.plan_ref.name)
    return initial_configuration(service.spec, choice)


def validate_update(service: ManagedService, catalog: BrokerCatalog) -> BrokeredUpdate:
    """Returns the update that a provisioned service's spec asks for. Raises `RefusedError`."""
    spec, instance, choice = service.spec, service.status.brokered, desired_choice(service, catalog)
    current = current_choice(service, catalog)
    assert instance is not None
    assert current is not None
    before, plan = instance.terms, choice.plan.spec
    moves = choice.plan.name != before.plan.name
    # A version that an earlier plan had is asked for again only once this one reaches it.
    applied = None if before.version_ref == plan.maintenance_version else before.version_ref
    upgrades = spec.engine_version not in (None, applied, before.version)
    problems = [*_spec_problems(spec), *(_closed_plan_problems(choice) if moves else ())]
    if moves and not current.plan.spec.plan_updatable:
        message = f"The broker moves no service from {before.plan.external_name} to another plan."
        problems.append(Problem(Reason.PLAN_NOT_ENTITLED, message, "planRef.name"))
    if upgrades:
        problems += _version_problems(spec.engine_version, choice)
    parameters = deep_merge(before.parameters, spec.parameters)
    sent = {
        key: value for key, value in parameters.items() if _differs(before.parameters, key, value)
    }
    if sent:
        required = parse_schema(plan.schemas.update).get("required", ())
        sent |= {key: parameters[key] for key in required if key in parameters}
        problems += schema_problems(plan.schemas.update, sent)
    refuse_if_any(problems)
    version = plan.maintenance_version if moves or upgrades else before.version
    terms = _build_configuration(spec, choice, parameters, version)
    terms.preset = None if moves else before.preset
    return BrokeredUpdate(terms, sent)


def check_edit(service: ManagedService, catalog: BrokerCatalog) -> BrokeredUpdate | None:
    """Raises what the controller would refuse in this spec, at any stage of the service's life.

    Returns the update if the service is provisioned.
    """
    if service.provisioned:
        return validate_update(service, catalog)
    if service.status.brokered:
        configuration_to_provision(service, catalog)
    else:
        admit_brokered_service(service.spec, catalog, Reservations())
    return None


def newer_version(service: ManagedService, choice: BrokerPlanChoice | None) -> str | None:
    instance = service.status.brokered
    if not (
        instance and instance.exists and choice and choice.plan.name == instance.terms.plan.name
    ):
        return None
    version = choice.plan.spec.maintenance_version
    return None if version == instance.terms.version else version


def needs_broker_call(update: BrokeredUpdate, before: BrokeredConfiguration) -> bool:
    after = update.terms
    same = (after.plan.name, after.version) == (before.plan.name, before.version)
    return bool(update.parameters) or not same


def is_deprovisioned(service: ManagedService) -> bool:
    """Returns whether the service is terminating and needs no more calls to its broker."""
    instance = service.status.brokered
    abandoned = Annotation.ABANDON in service.metadata.annotations
    return service.terminating and (abandoned or instance is None or instance.id is None)


def binding_problems(choice: BrokerPlanChoice | None, spec: BindingSpec) -> Iterator[Problem]:
    if spec.role != BROKERED_ROLE:
        message = f"A brokered service has one role, {BROKERED_ROLE}."
        yield Problem(Reason.PARAMETER_SCHEMA_REJECTED, message, "role")
    if choice and not choice.plan.spec.bindable:
        yield Problem(Reason.CREDENTIAL_UNAVAILABLE, "This plan gives no credentials.")
    elif choice:
        yield from schema_problems(choice.plan.spec.schemas.bind, spec.parameters or {})


def _differs(before: Json, key: str, value: object) -> bool:
    # To Python, 1 is True.
    same = key in before and before[key] == value
    return not same or isinstance(before[key], bool) != isinstance(value, bool)


def _build_configuration(
    spec: ServiceSpec, choice: BrokerPlanChoice, parameters: Json, version: str | None
) -> BrokeredConfiguration:
    return BrokeredConfiguration(
        plan=build_entry_ref(choice.plan),
        plan_ref=spec.plan_ref.name,
        preset=choice.title if choice.preset else None,
        parameters=parameters,
        version=version,
        version_ref=spec.engine_version,
    )


def _closed_plan_problems(choice: BrokerPlanChoice) -> Iterator[Problem]:
    if not choice.accepts_new_services:
        yield Problem(Reason.PLAN_NOT_ENTITLED, "This plan takes no new services.", "planRef.name")


def _version_problems(requested: str | None, choice: BrokerPlanChoice) -> Iterator[Problem]:
    if requested not in (None, version := choice.plan.spec.maintenance_version):
        remedy = f"This plan runs {version}. Choose that, or leave" if version else "Leave"
        yield Problem(Reason.PARAMETER_SCHEMA_REJECTED, f"{remedy} it out.", "engineVersion")


def _spec_problems(spec: ServiceSpec) -> Iterator[Problem]:
    for field in _BROKER_MANAGED_FIELDS:
        if getattr(spec, field).model_dump(exclude_defaults=True):
            message = "The broker decides this. Leave it out."
            yield Problem(Reason.PARAMETER_SCHEMA_REJECTED, message, field)
    yield from deletion_policy_problems(spec.deletion_policy)


def deletion_policy_problems(policy: DeletionPolicy) -> Iterator[Problem]:
    if policy is not DeletionPolicy.DELETE:
        message = f"A brokered plan does not allow {policy}. Choose Delete."
        yield Problem(Reason.PLAN_NOT_ENTITLED, message, "deletionPolicy")
