"""Reconciles a TenantRegistry: syncs it when due, and updates its and its templates' status."""

from collections.abc import Sequence
from datetime import timedelta
from functools import partial

from chandlery.adapters.go_templates.sandbox import SANDBOX
from chandlery.contract.errors import ChandleryError
from chandlery.contract.kinds import Tenant, TenantRegistry, TenantTemplate
from chandlery.contract.kinds.tenant_registry import READY
from chandlery.contract.kinds.tenant_template import APPLIED, VALID
from chandlery.contract.meta import Json, get_path, utc_now
from chandlery.contract.names import REGISTRY_FINALIZER, Annotation, digest
from chandlery.contract.reasons import Reason
from chandlery.contract.rules.registry.templates import template_problems
from chandlery.controller.cache import ObjectKey
from chandlery.controller.call_results import SyncResult
from chandlery.controller.context import REQUEUE_IDLE, REQUEUE_SLOW, REQUEUE_SOON, ControllerContext
from chandlery.controller.registry import sync
from chandlery.controller.registry.sync_plan import MAX_LISTED, get_registry_name, is_owned_by

_REQUEST_ANNOTATIONS = (Annotation.SYNC, Annotation.CONFIRM_REMOVALS)
_MAX_REPORTED_PROBLEMS = 5


def reconcile(context: ControllerContext, key: ObjectKey) -> float | None:
    store, in_project = context.store, sync.tenants_by_name(context, key.namespace)
    registry = store.get(TenantRegistry, key.name, key.namespace)
    templates = store.list_by_key(TenantTemplate, key)
    tenants = [tenant for tenant in in_project.values() if get_registry_name(tenant) == key.name]
    if deleted := [
        template
        for template in templates
        if template.deleting and REGISTRY_FINALIZER in template.metadata.finalizers
    ]:
        # A template may be deleted before any sync has seen its last change to Retain.
        sync.propagate_retain_policy(context, key, deleted)
        for template in deleted:
            store.remove_finalizer(template, REGISTRY_FINALIZER)
        return REQUEUE_SOON
    for template in templates:
        if registry and not template.deleting:
            store.add_finalizer(template, REGISTRY_FINALIZER)
        _validate_template(template, registry)
        _update_template_counts(template, tenants)
        store.save_status(template, template.status)
    context.tenant_tracker.stop_unused_watches(
        key.namespace, partial(_kinds_in_use, context, key.namespace)
    )
    if registry is None:
        return None
    status = registry.status
    status.referencing_templates = len(templates)
    status.ready = sum(map(_is_ready, tenants))
    status.failed = len(tenants) - status.ready
    if registry.deleting:
        return _finalize(context, registry, tenants)
    store.add_finalizer(registry, REGISTRY_FINALIZER)
    return _sync_if_due(context, key, registry, templates)


def _validate_template(template: TenantTemplate, registry: TenantRegistry | None) -> None:
    status, generation = template.status, template.metadata.generation
    if registry and status.is_true(VALID) and status.observed_generation == generation:
        return
    found = list(template_problems(template.spec, SANDBOX.check_syntax))
    problems = [str(problem) for problem in found[:_MAX_REPORTED_PROBLEMS]]
    if registry is None:
        problems.insert(0, f"The project has no TenantRegistry {template.spec.registry_id}.")
    reason = Reason.VALIDATION_FAILED if problems else Reason.VALIDATION_PASSED
    status.set_condition(
        VALID, not problems, reason, " ".join(problems) or "The template can be used.", generation
    )
    status.observed_generation = generation


def _update_template_counts(template: TenantTemplate, tenants: Sequence[Json]) -> None:
    status = template.status
    owned = [tenant for tenant in tenants if tenant["spec"]["templateRef"] == template.name]
    status.total_tenants, status.ready_tenants = len(owned), sum(map(_is_ready, owned))
    all_ready = status.ready_tenants == len(owned) > 0
    reason = "AllTenantsReady" if all_ready else "NotAllTenantsReady" if owned else "NoTenants"
    message = f"{status.ready_tenants} of {len(owned)} tenants are ready."
    status.set_condition(APPLIED, all_ready, reason, message, template.metadata.generation)


def _is_ready(tenant: Json) -> bool:
    current = get_path(tenant, "status.observedGeneration") == tenant["metadata"]["generation"]
    conditions = get_path(tenant, "status.conditions") or ()
    return current and any((item["type"], item["status"]) == (READY, "True") for item in conditions)


def _kinds_in_use(context: ControllerContext, project: str) -> set[tuple[str, str]]:
    tenants = sync.tenants_by_name(context, project).values()
    children = (child for tenant in tenants for child in get_path(tenant, "status.resources") or ())
    return {(child["kind"], child["namespace"]) for child in children}


def _sync_if_due(
    context: ControllerContext,
    key: ObjectKey,
    registry: TenantRegistry,
    templates: Sequence[TenantTemplate],
) -> float:
    status, store = registry.status, context.store
    invalid = frozenset(
        template.name for template in templates if not template.status.is_true(VALID)
    )
    versions = sorted((template.uid, template.metadata.generation) for template in templates)
    basis = registry.metadata.generation, digest(repr((versions, sorted(invalid))))
    token = basis, *map(registry.annotation, _REQUEST_ANNOTATIONS)
    busy, result = context.registry_syncs.poll(registry.uid, token)
    if result:
        status.observed_generation, status.observed_templates = basis
        _record_sync_result(registry, result, len(templates))
    status.missing = max(0, status.desired - status.ready - status.failed)
    store.save_status(registry, status)
    if result:
        context.registry_syncs.discard_result(registry.uid)
        for request in (
            key for key in _REQUEST_ANNOTATIONS if key in registry.metadata.annotations
        ):
            store.remove_annotation(registry, request)
    interval = timedelta(seconds=registry.spec.source.interval_seconds)
    same = (status.observed_generation, status.observed_templates) == basis
    if status.last_attempt_at and same and not any(map(registry.annotation, _REQUEST_ANNOTATIONS)):
        wait = (status.last_attempt_at + interval - utc_now()).total_seconds()
        if wait > 0:
            return min(wait, REQUEUE_SLOW)
    if not busy:
        work = partial(sync.run, context, registry, templates, invalid)
        enqueue = partial(context.enqueue, registry.API, key)
        context.registry_syncs.start(registry.namespace, registry.uid, token, work, enqueue)
    return REQUEUE_IDLE


def _record_sync_result(
    registry: TenantRegistry, result: SyncResult | ChandleryError, templates: int
) -> None:
    status, generation = registry.status, registry.metadata.generation
    status.last_attempt_at = utc_now()
    if isinstance(result, ChandleryError):
        status.set_condition(READY, False, result.reason, str(result), generation)
        return
    status.last_sync_at, status.held_removals = status.last_attempt_at, result.held_removals
    status.active_rows, status.desired = result.active_rows, result.active_rows * templates
    problems = sorted(result.problems, key=lambda problem: problem.uid)
    status.row_problems, status.row_problem_count = problems[:MAX_LISTED], len(problems)
    status.set_condition(READY, True, Reason.DATABASE_CONNECTED, "The table was read.", generation)


def _finalize(
    context: ControllerContext, registry: TenantRegistry, tenants: Sequence[Json]
) -> float | None:
    """Deletes the registry's Tenants. `--cascade=orphan` leaves them to the next of its name."""
    busy, _ = context.registry_syncs.poll(registry.uid, None)
    if busy or "orphan" in registry.metadata.finalizers:
        return REQUEUE_IDLE
    owned = [tenant for tenant in tenants if is_owned_by(tenant, registry)]
    if not owned:
        context.store.remove_finalizer(registry, REGISTRY_FINALIZER)
        return None
    message = f"Waiting for {len(owned)} of its tenants to go."
    registry.status.set_condition(
        READY, False, Reason.DELETING, message, registry.metadata.generation
    )
    context.store.save_status(registry, registry.status)
    for tenant in owned:
        metadata = tenant["metadata"]
        # The cache may not yet know that the garbage collector has orphaned it.
        live = "deletionTimestamp" not in metadata and context.store.cluster.find(
            Tenant.API, metadata["name"], metadata["namespace"]
        )
        if live and is_owned_by(live, registry):
            sync.delete_tenant(context, live)
    return REQUEUE_IDLE
