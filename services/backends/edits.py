"""Checks an edit as the controller would, and describes what follows from it."""

from collections.abc import Iterator
from dataclasses import replace

from catalog.brokered import load_broker_catalog
from chandlery.contract.errors import Problem, RefusedError, refuse_if_any
from chandlery.contract.kinds import ManagedService
from chandlery.contract.kinds.blueprint import Blueprint
from chandlery.contract.kinds.common import OperationType
from chandlery.contract.meta import get_path
from chandlery.contract.rules import edits, engine_settings
from chandlery.contract.rules.address_ranges import ALLOWED_CIDRS_PATH, combine_ranges
from chandlery.contract.rules.brokers import brokered_services
from chandlery.contract.rules.entitlements import backup_policy
from chandlery.contract.rules.memory_limits import configuration_after_request, memory_problems
from chandlery.contract.rules.operations import entitlement_problem, needs_approval
from chandlery.core.mirror.models import Service
from services.queries import planes_by_name, service_bindings


def validate_broker_edit(before: ManagedService, after: ManagedService) -> list[str]:
    catalog, known = load_broker_catalog(before.namespace), tuple[Problem, ...]()
    try:
        brokered_services.check_edit(before, catalog)
    except RefusedError as refused:
        known = refused.problems
    try:
        update = brokered_services.check_edit(after, catalog)
    except RefusedError as refused:
        refuse_if_any(problem for problem in refused.problems if problem not in known)
        return []
    if not (update and after.status.brokered):
        return []
    consequences = []
    if brokered_services.needs_broker_call(update, after.status.brokered.terms):
        consequences.append(
            "The broker makes this change. It may interrupt the service, or refuse."
        )
    if dropped := sorted(
        brokered_services.omitted_paths(before.spec.parameters, after.spec.parameters)
    ):
        consequences.append(f"A broker cannot unset a parameter, so it keeps {', '.join(dropped)}.")
    return consequences


def validate_managed_edit(
    row: Service, before: ManagedService, after: ManagedService, blueprint: Blueprint
) -> list[str]:
    # Existing problems must not block an unrelated change.
    known = _edit_problems(before, row, blueprint)
    refuse_if_any(
        problem for problem in _edit_problems(after, row, blueprint) if problem not in known
    )
    refuse_if_any(_memory_problems(before, after, blueprint))
    return [*_describe_consequences(before, after, blueprint), *_describe_ranges(before, after)]


def _describe_ranges(before: ManagedService, after: ManagedService) -> Iterator[str]:
    old, new = (service.spec.parameters for service in (before, after))
    if get_path(old, ALLOWED_CIDRS_PATH) == get_path(new, ALLOWED_CIDRS_PATH):
        return
    plane = planes_by_name().get(after.status.data_plane or "")
    if plane is None or plane.spec.driver != "local":
        return
    allowed = combine_ranges(plane.status.allowed_cidrs, new)
    if allowed.warning:
        yield allowed.warning
    if plane.status.public_host:
        yield f"New connections are accepted from {allowed.description}. Open ones stay open."


def _edit_problems(
    service: ManagedService, row: Service, blueprint: Blueprint
) -> tuple[Problem, ...]:
    plane = planes_by_name().get(service.status.data_plane or "")
    try:
        edits.validate_edit(
            service, blueprint, plane, [binding.resource for binding in service_bindings(row)]
        )
    except RefusedError as refused:
        return refused.problems
    return ()


def _memory_problems(
    before: ManagedService, after: ManagedService, blueprint: Blueprint
) -> Iterator[Problem]:
    running = before.status.effective_configuration
    assert running is not None
    old, new = (
        engine_settings.declared_settings(service.spec.parameters, blueprint)
        for service in (before, after)
    )
    edited = engine_settings.changed_keys(old, new) - set(before.status.overridden_settings)
    desired = configuration_after_request(
        running, OperationType.UPDATE_PARAMETERS, engine_settings.build_request(new, edited)
    )
    for problem in memory_problems(running, desired, blueprint):
        key = problem.field.rpartition(".")[2]
        yield replace(problem, field=f"parameters.{blueprint.settings_path}.{key}")


def _describe_consequences(
    before: ManagedService, after: ManagedService, blueprint: Blueprint
) -> Iterator[str]:
    pins, running = after.status.pins, after.status.effective_configuration
    assert pins is not None
    assert running is not None
    old, new = (service.spec.parameters for service in (before, after))
    edited = engine_settings.changed_keys(
        *(engine_settings.declared_settings(parameters, blueprint) for parameters in (old, new))
    )
    if overridden := sorted(edited & set(after.status.overridden_settings)):
        yield f"An operation has set {', '.join(overridden)}, so editing it here has no effect."
    update, requested = OperationType.UPDATE_PARAMETERS, {}
    if keys := engine_settings.keys_needing_restart(
        blueprint.operation(update), edited - set(overridden)
    ):
        requested[update] = f"Changing {', '.join(sorted(keys))} restarts the members, and"
    if after.spec.engine_version != before.spec.engine_version and (
        upgrade := edits.upgrade_for_edit(
            after.spec.engine_version, running.engine_version, pins.plan, blueprint
        )
    ):
        requested[upgrade[0]] = "The upgrade"
    for type_, subject in requested.items():
        refuse_if_any(filter(None, [entitlement_problem(type_, pins.plan)]))
        waits = ["a provider's approval"] if needs_approval(type_, pins.plan) else []
        waits += [] if after.spec.maintenance.apply_immediately else ["the maintenance window"]
        when = f"waits for {' and '.join(waits)}" if waits else "runs at once"
        yield f"{subject} becomes an operation that {when}."
    if (old_policy := backup_policy(pins.plan, old)) and not backup_policy(pins.plan, new):
        yield "Nothing written from now on can be restored. Earlier backups stay until they expire."
    elif not old_policy and backup_policy(pins.plan, new):
        yield "A backup is taken at once."
