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
from chandlery.contract.kinds.tenant import TenantResource, TenantResourceState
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
    """None if it could not be worked out, which `child` then says."""


def reconcile(context: ControllerContext, key: ObjectKey) -> float | None:
    tenant = context.store.get(Tenant, key.name, key.namespace)
    if tenant is None:
        context.tenant_tracker.applied_fingerprints.pop(key, None)
        return None
    hands = ObjectApplier(
        service_account.impersonate(context.store.cluster, tenant.namespace), tenant
    )
    if tenant.deleting:
        return cleanup.finalize_tenant(context, hands)
    try:
        entries = sort_by_dependencies(tenant.spec.entries)
    except RefusedError as refused:
        conditions.report_dependency_error(tenant, refused)
        context.store.save_status(tenant, tenant.status)
        return None
    return _converge(context, hands, entries)


def _converge(
    context: ControllerContext, hands: ObjectApplier, entries: list[TemplateEntry]
) -> float:
    tenant, before = hands.tenant, hands.tenant.status.resources
    row = RegistryRow.from_tenant(tenant.spec.uid, tenant.metadata.annotations)
    variables = row.variables(tenant.registry, tenant.spec.template_ref)
    wanted = [_render_entry(hands, entry, variables) for entry in entries]
    _carry_over_status(
        wanted, before, same_spec=tenant.status.observed_generation == tenant.metadata.generation
    )
    named = {each.child.identity for each in wanted}
    unwanted = [each for each in before if each.name and each.identity not in named]
    mark_retained(unwanted, entries, [each.child for each in wanted])
    # An entry that fails to render may well mean one of those.
    if all(each.manifest for each in wanted):
        unwanted = cleanup.remove_children(hands, unwanted, "RemovedFromTemplate")
    for child in unwanted:
        child.state, child.since = TenantResourceState.REMOVING, child.since or utc_now()
    tenant.status.resources = [*(each.child for each in wanted), *unwanted]
    if named - {each.identity for each in before}:
        # Listed before it is made, so that a crash leaves nothing that would never be removed.
        _save_status(context, tenant)
    raced = False
    for each in wanted:
        try:
            _set_child_state(each, _apply_entry(context, hands, each, wanted))
        except (ConflictError, AlreadyExistsError):
            raced = True
        except OwnershipConflictError as error:
            _set_child_state(each, (TenantResourceState.CONFLICTED, str(error)))
        except ChandleryError as error:
            _set_child_state(each, (TenantResourceState.FAILED, _format_error(error)))
    _save_status(context, tenant)
    delays = [*map(_requeue_delay, wanted), *map(cleanup.requeue_delay, unwanted)]
    return REQUEUE_SOON if raced else min(delays, default=_RESYNC_SECONDS)


def _save_status(context: ControllerContext, tenant: Tenant) -> None:
    conditions.update_tenant_status(tenant)
    if context.store.save_status(tenant, tenant.status):
        context.notify_changed(TenantRegistry.API, ObjectKey(tenant.namespace, tenant.registry))


def _render_entry(
    hands: ObjectApplier, entry: TemplateEntry, variables: dict[str, str]
) -> DesiredObject:
    version, kind = str(entry.spec.get("apiVersion")), str(entry.spec.get("kind"))
    child = TenantResource(
        id=entry.id, api_version=version, kind=kind, deletion_policy=entry.deletion_policy
    )
    try:
        manifest = render_manifest(entry, hands.tenant.namespace, variables, SANDBOX.render)
        api = discover_api_type(hands.cluster, version, kind)
    except (RefusedError, NotFoundError) as error:
        child.message = str(error)
        return DesiredObject(entry, child)
    if not api.namespaced:
        del manifest["metadata"]["namespace"]
    child.name, child.namespace = (
        manifest["metadata"]["name"],
        manifest["metadata"].get("namespace", ""),
    )
    return DesiredObject(entry, child, api, ownership.with_ownership(manifest, entry, hands.tenant))


def _carry_over_status(
    wanted: list[DesiredObject], before: list[TenantResource], *, same_spec: bool
) -> None:
    known, seen = {(e.identity, "" if e.name else e.id): e for e in before}, dict[object, str]()
    for each in wanted:
        child = each.child
        if each.manifest and (twin := seen.setdefault(child.identity, child.id)) != child.id:
            each.manifest, child.name, child.message = None, "", f"It is the same object as {twin}."
        if earlier := known.get((child.identity, "" if child.name else child.id)):
            child.applied, child.since = earlier.applied, earlier.since if same_spec else None
            if each.manifest and same_spec and earlier.state is not TenantResourceState.REMOVING:
                child.state, child.message = earlier.state, earlier.message


def _apply_entry(
    context: ControllerContext,
    hands: ObjectApplier,
    wanted: DesiredObject,
    others: list[DesiredObject],
) -> ResourceReadiness:
    entry, child, api, manifest = wanted.entry, wanted.child, wanted.api, wanted.manifest
    if api is None or manifest is None:
        return TenantResourceState.FAILED, child.message
    tenant, needed = hands.tenant, (e.child for e in others if e.entry.id in entry.depend_ids)
    unready = ", ".join(each.id for each in needed if each.state is not TenantResourceState.READY)
    waiting = TenantResourceState.WAITING, f"Waiting for {unready}."
    if unready and not child.applied:
        return waiting
    settled = context.tenant_tracker.applied_fingerprints.setdefault(
        ObjectKey.for_object(tenant), {}
    )
    with context.tenant_tracker.lock_for(child.identity):
        live = hands.find(api, child)
        wake = partial(context.enqueue, Tenant.API)
        context.tenant_tracker.ensure_watch(
            hands.cluster, tenant.namespace, api, child.namespace, wake
        )
        if live and "deletionTimestamp" in live["metadata"]:
            return (
                TenantResourceState.PROGRESSING,
                "It is being deleted, and is made again afterwards.",
            )
        if live is None or settled.get(entry.id) != fingerprint(entry, manifest, live):
            if unready:
                # A change to Retain must not wait: the garbage collector would not.
                if live and ownership.belongs_to_tenant(live, tenant):
                    hands.mark_owned(api, manifest, live)
                return waiting
            if live is None:  # What was ready was another object.
                child.state = TenantResourceState.WAITING
            live = hands.write(api, entry, manifest, live)
            settled[entry.id] = fingerprint(entry, manifest, live)
    child.applied = True
    once = entry.creation_policy == "Once" and child.state is TenantResourceState.READY
    return (
        (TenantResourceState.READY, "")
        if once or not entry.wait_for_ready
        else evaluate_readiness(live)
    )


def _set_child_state(wanted: DesiredObject, standing: ResourceReadiness) -> None:
    child, (state, message) = wanted.child, standing
    child.since = (
        None
        if state in (TenantResourceState.READY, TenantResourceState.WAITING)
        else child.since or utc_now()
    )
    patience = wanted.entry.timeout_seconds
    if (
        state is TenantResourceState.PROGRESSING
        and child.since
        and cleanup.age_seconds(child) >= patience
    ):
        state, message = (
            TenantResourceState.FAILED,
            f"It was not ready within {patience} s. {message}",
        )
    child.state, child.message = state, sanitize_text(message)


def _requeue_delay(wanted: DesiredObject) -> float:
    child = wanted.child
    if child.state is TenantResourceState.PROGRESSING:
        return max(
            min(wanted.entry.timeout_seconds - cleanup.age_seconds(child), _MAX_RETRY_SECONDS), 1
        )
    if child.state in (TenantResourceState.FAILED, TenantResourceState.CONFLICTED):
        return min(1 + cleanup.age_seconds(child) / 2, _MAX_RETRY_SECONDS)
    return _RESYNC_SECONDS


def _format_error(error: ChandleryError) -> str:
    if isinstance(error, ForbiddenError) and " cannot " in str(error):
        return f"The provider has not granted registries this. {error}"
    return str(error)
