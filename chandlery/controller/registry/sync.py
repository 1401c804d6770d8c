"""Runs one sync on a background thread: reads the table, then writes and deletes Tenants."""

from collections.abc import Sequence
from contextlib import suppress

from chandlery.adapters import addresses
from chandlery.adapters.go_templates.sandbox import SANDBOX
from chandlery.adapters.kube.builtin import SECRET, make_manifest, secret_values
from chandlery.adapters.kube.errors import (
    AlreadyExistsError,
    ConflictError,
    InvalidRequestError,
    NotFoundError,
)
from chandlery.adapters.tables.query import TableQuery
from chandlery.adapters.tables.reader import read_table
from chandlery.contract.errors import ChandleryError, ErrorHandler, RefusedError, refusal
from chandlery.contract.kinds import Tenant, TenantRegistry, TenantTemplate
from chandlery.contract.kinds.tenant_registry import SecretKeyRef
from chandlery.contract.kinds.tenant_template import EntryDeletionPolicy
from chandlery.contract.meta import Json, utc_now
from chandlery.contract.names import TENANT_FINALIZER, TenantKey
from chandlery.contract.reasons import Reason
from chandlery.contract.rules.registry import rows
from chandlery.contract.rules.registry.ownership import controller_reference
from chandlery.contract.rules.registry.rendering import StringRenderError, render_tenant_spec
from chandlery.contract.rules.registry.retention import newly_retained
from chandlery.controller.cache import ObjectKey, reconcile_key
from chandlery.controller.call_results import SyncResult
from chandlery.controller.context import ControllerContext
from chandlery.controller.registry import service_account, sync_plan
from chandlery.controller.registry.dropped_resources import find_dropped_resources
from chandlery.controller.registry.sync_plan import ResourceLoss, SyncPlan, TenantWrite


def tenants_by_name(context: ControllerContext, project: str) -> dict[str, Json]:
    return {
        tenant["metadata"]["name"]: tenant
        for tenant in context.store.list_raw(Tenant.API)
        if tenant["metadata"]["namespace"] == project
    }


def run(
    context: ControllerContext,
    registry: TenantRegistry,
    templates: Sequence[TenantTemplate],
    invalid: frozenset[str],
) -> SyncResult | ChandleryError:
    try:
        active = rows.active_rows(registry.spec, read_table(_build_query(context, registry)))
        existing = tenants_by_name(context, registry.namespace)
        plan = sync_plan.plan_sync(registry, templates, invalid, active, existing)
        if templates:
            service_account.ensure(context.store.cluster, registry.namespace)
        deleting: list[TenantWrite] = []
        for write in plan.writes:
            _check_unchanged(context, registry, templates)
            with _record_row_errors(plan, write):
                spec = _render_spec(registry, write)
                if loss := _find_dropped_objects(registry, write, spec):
                    plan.losses.append(loss)
                    deleting.append(write)
                else:
                    _write_tenant(context, registry, write, spec)
        propagate_retain_policy(context, ObjectKey.for_object(registry), templates)
        held = sync_plan.check_removal_limit(plan, registry, utc_now())
        for write in () if held else deleting:
            _check_unchanged(context, registry, templates)
            # Rendered again: thousands of specs would not fit in memory.
            with _record_row_errors(plan, write):
                _write_tenant(context, registry, write, _render_spec(registry, write))
        for tenant in () if held else plan.removals:
            _check_unchanged(context, registry, templates)
            delete_tenant(context, tenant)
    except ChandleryError as error:
        return error
    return SyncResult(len(active), plan.problems, held)


def delete_tenant(context: ControllerContext, tenant: Json) -> None:
    metadata = tenant["metadata"]
    with suppress(NotFoundError, ConflictError):
        deleted = context.store.cluster.delete(
            Tenant.API, metadata["name"], metadata["namespace"], metadata["uid"]
        )
        if deleted["kind"] == Tenant.API.kind:
            _cache_and_enqueue(context, deleted)


def _check_unchanged(
    context: ControllerContext, registry: TenantRegistry, templates: Sequence[TenantTemplate]
) -> None:
    """Aborts the sync if the registry or one of its templates was edited or deleted."""
    key, caches = ObjectKey.for_object(registry), context.store.caches
    cached = [*caches[registry.API].get_group(key), *caches[TenantTemplate.API].get_group(key)]
    versions = {
        (manifest["metadata"]["uid"], manifest["metadata"]["generation"]) for manifest in cached
    }
    if versions != {(source.uid, source.metadata.generation) for source in (registry, *templates)}:
        raise refusal(Reason.NO_CHANGE, "The registry or a template was changed during the sync.")


def _build_query(context: ControllerContext, registry: TenantRegistry) -> TableQuery:
    source = registry.spec.source
    table, postgresql = source.table, source.postgresql if source.type == "postgresql" else None

    def value(ref: SecretKeyRef | None) -> str:
        secret = ref and context.store.cluster.find(SECRET, ref.name, registry.namespace)
        if ref and ref.key not in secret_values(secret or {}):
            message = f"The project has no Secret {ref.name} with the key {ref.key}."
            raise refusal(Reason.DATABASE_CONNECTION_FAILED, message)
        # A value from a file, or from `echo`, ends in a line break that nobody meant.
        return secret_values(secret)[ref.key].rstrip("\r\n") if ref and secret else ""

    return TableQuery(
        postgresql=postgresql is not None,
        host=table.host.strip(),
        port=table.port,
        username=table.username,
        password=value(table.password_ref),
        database=table.database,
        schema=postgresql.schema_ if postgresql else None,
        table=table.table,
        columns=rows.mapped_columns(registry.spec),
        tls=table.tls,
        ca_certificate=value(table.ca_ref),
        allowed_networks=[
            str(network)
            for network in addresses.networks_from_environment(addresses.ALLOWED_NETWORKS_VARIABLE)
        ],
    )


def _record_row_errors(plan: SyncPlan, write: TenantWrite) -> ErrorHandler[ChandleryError]:
    """Records a row's error in the plan, so that it stops no other row."""

    def record(error: ChandleryError) -> None:
        # All who see the project read the registry's status, so it quotes no value.
        cause = (
            f"{error.path} fails for this row. A preview with its values says why."
            if isinstance(error, StringRenderError)
            else error
        )
        message = f"{write.template.name}: {cause}"
        plan.problems.append(rows.build_row_problem(write.row.uid, Reason.RENDER_FAILED, message))

    return ErrorHandler(record, RefusedError, InvalidRequestError)


def _render_spec(registry: TenantRegistry, write: TenantWrite) -> Json:
    template, row = write.template, write.row
    spec = render_tenant_spec(template, row.variables(registry.name, template.name), SANDBOX.render)
    return spec | {"uid": row.uid, "templateRef": template.name, "registryId": registry.name}


def _find_dropped_objects(
    registry: TenantRegistry, write: TenantWrite, spec: Json
) -> ResourceLoss | None:
    if write.existing is None:
        return None
    variables = write.row.variables(registry.name, write.template.name)
    objects = find_dropped_resources(write.existing, spec, variables, SANDBOX.render)
    return ResourceLoss(write.existing, objects) if objects else None


def _write_tenant(
    context: ControllerContext, registry: TenantRegistry, write: TenantWrite, spec: Json
) -> None:
    template, row, cluster = write.template, write.row, context.store.cluster
    name = rows.tenant_name(row.uid, template.name)
    managed = {
        "labels": {TenantKey.REGISTRY: registry.name, TenantKey.UID: row.uid},
        "annotations": sync_plan.sync_annotations(template, row),
        "ownerReferences": [controller_reference(registry)],
    }
    if write.existing is None:
        metadata = {"name": name, "namespace": registry.namespace, "finalizers": [TENANT_FINALIZER]}
        with suppress(AlreadyExistsError):
            _cache_and_enqueue(
                context, cluster.create(make_manifest(Tenant.API, metadata | managed, spec=spec))
            )
        return
    # Whatever its status has become since, this replaces all that was read from the row.
    parts = {"/spec": spec} | {f"/metadata/{key}": value for key, value in managed.items()}
    _patch_tenant(context, write.existing, parts)


def propagate_retain_policy(
    context: ControllerContext, registry: ObjectKey, templates: Sequence[TenantTemplate]
) -> None:
    """Copies `Retain` to Tenants with an inactive or invalid row: they may outlive the template."""
    tenants = tenants_by_name(context, registry.namespace).values()
    owned = (tenant for tenant in tenants if sync_plan.get_registry_name(tenant) == registry.name)
    for tenant, paths in newly_retained(owned, templates):
        _patch_tenant(context, tenant, dict.fromkeys(paths, EntryDeletionPolicy.RETAIN))


def _patch_tenant(context: ControllerContext, tenant: Json, by_path: Json) -> None:
    metadata, cluster = tenant["metadata"], context.store.cluster
    steps: list[Json] = [
        {"op": "test", "path": "/metadata/uid", "value": metadata["uid"]},
        *({"op": "add", "path": path, "value": value} for path, value in by_path.items()),
    ]
    with suppress(NotFoundError):
        _cache_and_enqueue(
            context, cluster.json_patch(Tenant.API, metadata["name"], metadata["namespace"], steps)
        )


def _cache_and_enqueue(context: ControllerContext, tenant: Json) -> None:
    context.store.caches[Tenant.API].record_write(
        tenant, created=tenant["metadata"]["generation"] == 1
    )
    context.enqueue(Tenant.API, reconcile_key(tenant))
