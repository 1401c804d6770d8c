"""Editing a service, from its settings or as YAML. Each edit is rehearsed on the API server."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from catalog.brokered import load_broker_catalog
from chandlery.adapters.kube.errors import InvalidRequestError
from chandlery.adapters.kube.repository import StaleObjectError
from chandlery.contract.errors import Problem, RefusedError, refusal, refuse_if_any
from chandlery.contract.kinds import ManagedService
from chandlery.contract.kinds.blueprint import Blueprint
from chandlery.contract.kinds.common import OperationType
from chandlery.contract.meta import Json
from chandlery.contract.names import Annotation
from chandlery.contract.reasons import Reason
from chandlery.contract.rules import edits, engine_settings
from chandlery.contract.rules.brokers import brokered_services
from chandlery.contract.rules.diffs import FieldChange, build_merge_patch, diff_fields
from chandlery.contract.rules.entitlements import backup_policy
from chandlery.contract.rules.memory_limits import configuration_after_request, memory_problems
from chandlery.contract.rules.operations import entitlement_problem, needs_approval
from chandlery.core.accounts.actor import Actor
from chandlery.core.accounts.policy import Action, authorize
from chandlery.core.mirror import store
from chandlery.core.mirror.models import Service
from chandlery.core.resources import writes
from services.commands.auditing import authorize_and_audit
from services.immutable_fields import immutable_field_problems
from services.manifests import manifest_version, portable_manifest
from services.queries import get_service_blueprint, planes_by_name, service_bindings


@dataclass(frozen=True)
class EditRequest:
    expected_version: str
    manifest: Json
    """The whole manifest, as `portable` gives it."""


@dataclass(frozen=True)
class DryRunResult:
    stored_manifest: Json
    patch: Json
    changes: list[FieldChange]
    consequences: list[str]


def dry_run_edit(actor: Actor, service: Service, edit: EditRequest) -> DryRunResult:
    """Raises what the API server, or after it the controller, would refuse."""
    authorize(actor, Action.MANAGE, service.namespace, service.name)
    stored = actor.repository.fetch(service.resource)
    if manifest_version(stored) != edit.expected_version:
        store.upsert(Service, [stored])
        message = (
            f"Someone changed {service.name} after you opened it. Review again to see how your"
            " version differs from theirs."
        )
        raise StaleObjectError(message, stored)
    # Or removing the author's last annotation would remove ours with it.
    wanted = edit.manifest | {"metadata": {"annotations": {}} | edit.manifest["metadata"]}
    shown = portable_manifest(stored)
    shown["metadata"].setdefault("annotations", {})
    before, patch = ManagedService.parse(stored), build_merge_patch(shown, wanted)
    blueprint = get_service_blueprint(service)
    try:
        rehearsed = actor.repository.dry_run_edit(before, patch) if patch else stored
    except InvalidRequestError:
        if blueprint and not before.brokered:
            refuse_if_any(
                immutable_field_problems(before, blueprint, stored["spec"], wanted["spec"])
            )
        raise
    after = ManagedService.parse(rehearsed)
    if not (changes := list(diff_fields(portable_manifest(stored), portable_manifest(rehearsed)))):
        raise refusal(Reason.NO_CHANGE, "Nothing has been changed.")
    if before.brokered:
        return DryRunResult(stored, patch, changes, _validate_brokered_edit(before, after))
    if not (blueprint and before.placed):
        return DryRunResult(stored, patch, changes, [])
    # What was wrong before must not stand in the way of another change.
    known = _edit_problems(before, service, blueprint)
    refuse_if_any(each for each in _edit_problems(after, service, blueprint) if each not in known)
    refuse_if_any(_memory_problems(before, after, blueprint))
    return DryRunResult(
        stored, patch, changes, list(_describe_consequences(before, after, blueprint))
    )


def edit_service(actor: Actor, service: Service, edit: EditRequest) -> DryRunResult:
    with authorize_and_audit(actor, service, "service.change-settings") as entry:
        rehearsal = dry_run_edit(actor, service, edit)
        seen = ManagedService.parse(rehearsal.stored_manifest)
        patch = rehearsal.patch
        if seen.brokered and "spec" in patch:
            patch = brokered_services.deep_merge(patch, writes.changed_by_patch(actor))
        result = actor.repository.edit(seen, patch, [Annotation.DISPLAY_NAME])
        entry.record_change(
            *(_audit_snapshot(each) for each in (rehearsal.stored_manifest, result.manifest))
        )
        store.write_through(entry.record_write(result))
    return rehearsal


def retry_brokered_service(actor: Actor, service: Service, seen_version: str) -> None:
    """Any edit has the broker asked again, and `retry` is one that means nothing else."""
    with authorize_and_audit(actor, service, "service.retry") as entry:
        if seen_version != manifest_version(service.manifest) or not service.resource.brokered:
            raise refusal(Reason.NO_CHANGE, f"{service.name} has changed since you opened it.")
        changes = {"spec": {"retry": f"after-{service.generation}"}} | writes.changed_by_patch(
            actor
        )
        writes.patch_resource(actor, entry, service.resource, changes)


def _validate_brokered_edit(before: ManagedService, after: ManagedService) -> list[str]:
    market, known = load_broker_catalog(before.namespace), tuple[Problem, ...]()
    try:
        brokered_services.check_edit(before, market)
    except RefusedError as refused:
        known = refused.problems
    try:
        update = brokered_services.check_edit(after, market)
    except RefusedError as refused:
        refuse_if_any(each for each in refused.problems if each not in known)
        return []
    if not (update and after.status.brokered):
        return []
    told = []
    if brokered_services.needs_broker_call(update, after.status.brokered.terms):
        told.append("The broker makes this change. It may interrupt the service, or refuse.")
    if dropped := sorted(
        brokered_services.omitted_paths(before.spec.parameters, after.spec.parameters)
    ):
        told.append(f"A broker cannot unset a parameter, so it keeps {', '.join(dropped)}.")
    return told


def _audit_snapshot(stored: Json) -> Json:
    name = stored["metadata"].get("annotations", {}).get(Annotation.DISPLAY_NAME, "")
    return {"displayName": name, **stored["spec"]}


def _edit_problems(
    service: ManagedService, row: Service, blueprint: Blueprint
) -> tuple[Problem, ...]:
    plane = planes_by_name().get(service.status.data_plane or "")
    try:
        edits.validate_edit(
            service, blueprint, plane, [each.resource for each in service_bindings(row)]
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
        engine_settings.declared_settings(each.spec.parameters, blueprint)
        for each in (before, after)
    )
    edited = engine_settings.changed_keys(old, new) - set(before.status.overridden_settings)
    wanted = configuration_after_request(
        running, OperationType.UPDATE_PARAMETERS, engine_settings.build_request(new, edited)
    )
    for problem in memory_problems(running, wanted, blueprint):
        key = problem.field.rpartition(".")[2]
        yield replace(problem, field=f"parameters.{blueprint.settings_path}.{key}")


def _describe_consequences(
    before: ManagedService, after: ManagedService, blueprint: Blueprint
) -> Iterator[str]:
    pins, running = after.status.pins, after.status.effective_configuration
    assert pins is not None
    assert running is not None
    old, new = (each.spec.parameters for each in (before, after))
    edited = engine_settings.changed_keys(
        *(engine_settings.declared_settings(each, blueprint) for each in (old, new))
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
    for type_, what in requested.items():
        refuse_if_any(filter(None, [entitlement_problem(type_, pins.plan)]))
        waits = ["a provider's approval"] if needs_approval(type_, pins.plan) else []
        waits += [] if after.spec.maintenance.apply_immediately else ["the maintenance window"]
        when = f"waits for {' and '.join(waits)}" if waits else "runs at once"
        yield f"{what} becomes an operation that {when}."
    if (was := backup_policy(pins.plan, old)) and not backup_policy(pins.plan, new):
        yield "Nothing written from now on can be restored. Earlier backups stay until they expire."
    elif not was and backup_policy(pins.plan, new):
        yield "A backup is taken at once."
