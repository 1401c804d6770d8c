"""Applies a Tenant's entries, each once those that it depends on are ready."""

from dataclasses import dataclass
from functools import partial

from chandlery.adapters.go_templates.sandbox import SANDBOX
from chandlery.adapters.kube.discovery import discover_api_type
from chandlery.adapters.kube.errors import (
    AlreadyExistsError,
    ConflictError,
    ForbiddenError,
    NotFoundError,
)
from chandlery.contract.errors import ChandleryError, RefusedError
from chandlery.contract.kinds import Tenant, TenantRegistry
from chandlery.contract.kinds.tenant import TenantResource
from chandlery.contract.kinds.tenant import TenantResourceState as State
from chandlery.contract.kinds.tenant_template import TemplateEntry
from chandlery.contract.meta import ApiType, Json, utc_now
from chandlery.contract.rules.registry import ownership
from chandlery.contract.rules.registry.rendering import render_manifest
from chandlery.contract.rules.registry.retention import mark_retained
from chandlery.contract.rules.registry.rows import RegistryRow
from chandlery.contract.rules.registry.templates import sort_by_dependencies
from chandlery.contract.text import sanitize_text
from chandlery.controller.cache import ObjectKey
from chandlery.controller.context import REQUEUE_SOON, ControllerContext
from chandlery.controller.registry import cleanup, conditions, service_account
from chandlery.controller.registry.applier import ObjectApplier, OwnershipConflictError, fingerprint
from chandlery.controller.registry.readiness import ResourceReadiness, evaluate_readiness

# Watches bring changes. This is for a kind that cannot be watched.
_RESYNC_SECONDS, _MAX_RETRY_SECONDS = 900, 120


@dataclass
class DesiredObject:
    entry: TemplateEntry
    child: TenantResource
    api: ApiType | None = None
    manifest: Json | None = None
    """The rendered manifest, or None if rendering failed. `child.message` then says why."""


def reconcile(context: ControllerContext, key: ObjectKey) -> float | None:
    tenant = context.store.get(Tenant, key.name, key.namespace)
    if tenant is None:
        context.tenant_tracker.applied_fingerprints.pop(key, None)
        return None
    applier = ObjectApplier(
        service_account.impersonate(context.store.cluster, tenant.namespace), tenant
    )
    if tenant.deleting:
        return cleanup.finalize_tenant(context, applier)
    try:
        entries = sort_by_dependencies(tenant.spec.entries)
    except RefusedError as refused:
        conditions.report_dependency_error(tenant, refused)
        context.store.save_status(tenant, tenant.status)
        return None
    return _converge(context, applier, entries)


def _converge(
    context: ControllerContext, applier: ObjectApplier, entries: list[TemplateEntry]
) -> float:
    tenant, before = applier.tenant, applier.tenant.status.resources
    row = RegistryRow.from_tenant(tenant.spec.uid, tenant.metadata.annotations)
    variables = row.variables(tenant.registry, tenant.spec.template_ref)
    wanted = [_render_entry(applier, entry, variables) for entry in entries]
    same_spec = tenant.status.observed_generation == tenant.metadata.generation
    _carry_over_status(wanted, before, same_spec=same_spec)
    identities = {desired.child.identity for desired in wanted}
    unwanted = [child for child in before if child.name and child.identity not in identities]
    mark_retained(unwanted, entries, [desired.child for desired in wanted])
    # An entry that fails to render may well mean one of those.
    if all(desired.manifest for desired in wanted):
        unwanted = cleanup.remove_children(applier, unwanted, "RemovedFromTemplate")
    for child in unwanted:
        child.state, child.since = State.REMOVING, child.since or utc_now()
    tenant.status.resources = [*(desired.child for desired in wanted), *unwanted]
    if identities - {child.identity for child in before}:
        # Listed before it is made, so that a crash leaves nothing that would never be removed.
        _save_status(context, tenant)
    raced = False
    for desired in wanted:
        try:
            _set_child_state(desired, _apply_entry(context, applier, desired, wanted))
        except (ConflictError, AlreadyExistsError):
            raced = True
        except OwnershipConflictError as error:
            _set_child_state(desired, (State.CONFLICTED, str(error)))
        except ChandleryError as error:
            _set_child_state(desired, (State.FAILED, _format_error(error)))
    _save_status(context, tenant)
    delays = [*map(_requeue_delay, wanted), *map(cleanup.requeue_delay, unwanted)]
    return REQUEUE_SOON if raced else min(delays, default=_RESYNC_SECONDS)


def _save_status(context: ControllerContext, tenant: Tenant) -> None:
    conditions.update_tenant_status(tenant)
    if context.store.save_status(tenant, tenant.status):
        context.notify_changed(TenantRegistry.API, ObjectKey(tenant.namespace, tenant.registry))


def _render_entry(
    applier: ObjectApplier, entry: TemplateEntry, variables: dict[str, str]
) -> DesiredObject:
    version, kind = str(entry.spec.get("apiVersion")), str(entry.spec.get("kind"))
    child = TenantResource(
        id=entry.id, api_version=version, kind=kind, deletion_policy=entry.deletion_policy
    )
    try:
        manifest = render_manifest(entry, applier.tenant.namespace, variables, SANDBOX.render)
        api = discover_api_type(applier.cluster, version, kind)
    except (RefusedError, NotFoundError) as error:
        child.message = str(error)
        return DesiredObject(entry, child)
    if not api.namespaced:
        del manifest["metadata"]["namespace"]
    child.name = manifest["metadata"]["name"]
    child.namespace = manifest["metadata"].get("namespace", "")
    return DesiredObject(
        entry, child, api, ownership.with_ownership(manifest, entry, applier.tenant)
    )


def _carry_over_status(
    wanted: list[DesiredObject], before: list[TenantResource], *, same_spec: bool
) -> None:
    previous = {(child.identity, "" if child.name else child.id): child for child in before}
    ids = dict[object, str]()
    for desired in wanted:
        child = desired.child
        if desired.manifest and (first_id := ids.setdefault(child.identity, child.id)) != child.id:
            desired.manifest = None
            child.name = ""
            child.message = f"This is the same object as {first_id}."
        if earlier := previous.get((child.identity, "" if child.name else child.id)):
            child.applied, child.since = earlier.applied, earlier.since if same_spec else None
            if desired.manifest and same_spec and earlier.state is not State.REMOVING:
                child.state, child.message = earlier.state, earlier.message


def _apply_entry(
    context: ControllerContext,
    applier: ObjectApplier,
    desired: DesiredObject,
    others: list[DesiredObject],
) -> ResourceReadiness:
    entry, child, api, manifest = desired.entry, desired.child, desired.api, desired.manifest
    if api is None or manifest is None:
        return State.FAILED, child.message
    tenant = applier.tenant
    needed = (other.child for other in others if other.entry.id in entry.depend_ids)
    unready = ", ".join(
        dependency.id for dependency in needed if dependency.state is not State.READY
    )
    waiting = State.WAITING, f"Waiting for {unready}."
    if unready and not child.applied:
        return waiting
    fingerprints = context.tenant_tracker.applied_fingerprints.setdefault(
        ObjectKey.for_object(tenant), {}
    )
    with context.tenant_tracker.lock_for(child.identity):
        live = applier.find(api, child)
        enqueue = partial(context.enqueue, Tenant.API)
        context.tenant_tracker.ensure_watch(
            applier.cluster, tenant.namespace, api, child.namespace, enqueue
        )
        if live and "deletionTimestamp" in live["metadata"]:
            return State.PROGRESSING, "The object is being deleted, and is then created again."
        if live is None or fingerprints.get(entry.id) != fingerprint(entry, manifest, live):
            if unready:
                # A change to Retain must not wait: the garbage collector would not.
                if live and ownership.belongs_to_tenant(live, tenant):
                    applier.mark_owned(api, manifest, live)
                return waiting
            if live is None:  # What was ready was another object.
                child.state = State.WAITING
            live = applier.write(api, entry, manifest, live)
            fingerprints[entry.id] = fingerprint(entry, manifest, live)
    child.applied = True
    once = entry.creation_policy == "Once" and child.state is State.READY
    return (State.READY, "") if once or not entry.wait_for_ready else evaluate_readiness(live)


def _set_child_state(desired: DesiredObject, readiness: ResourceReadiness) -> None:
    child, (state, message) = desired.child, readiness
    child.since = None if state in (State.READY, State.WAITING) else child.since or utc_now()
    timeout = desired.entry.timeout_seconds
    if state is State.PROGRESSING and child.since and cleanup.age_seconds(child) >= timeout:
        state, message = State.FAILED, f"The object was not ready within {timeout} s. {message}"
    child.state, child.message = state, sanitize_text(message)


def _requeue_delay(desired: DesiredObject) -> float:
    child = desired.child
    if child.state is State.PROGRESSING:
        return max(
            min(desired.entry.timeout_seconds - cleanup.age_seconds(child), _MAX_RETRY_SECONDS), 1
        )
    if child.state in (State.FAILED, State.CONFLICTED):
        return min(1 + cleanup.age_seconds(child) / 2, _MAX_RETRY_SECONDS)
    return _RESYNC_SECONDS


def _format_error(error: ChandleryError) -> str:
    if isinstance(error, ForbiddenError) and " cannot " in str(error):
        return f"The provider has not granted registries this. {error}"
    return str(error)
