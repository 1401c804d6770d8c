"""One sync: reads the table, and makes, rewrites and removes Tenants. It runs on its own thread."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

from chandlery.adapters import addresses
from chandlery.adapters.go_templates.sandbox import SANDBOX
from chandlery.adapters.kube.builtin import SECRET, manifest_of, secret_values
from chandlery.adapters.kube.errors import AlreadyExists, Conflict, Invalid, NotFound
from chandlery.adapters.tables.query import Query
from chandlery.adapters.tables.reader import read_table
from chandlery.contract.errors import ChandleryError, Refused, refusal
from chandlery.contract.kinds import Tenant, TenantRegistry, TenantTemplate
from chandlery.contract.kinds.tenant_registry import SecretKeyRef
from chandlery.contract.kinds.tenant_template import Removal
from chandlery.contract.meta import Json, utc_now
from chandlery.contract.names import TENANT_FINALIZER, TenantKey
from chandlery.contract.reasons import Reason
from chandlery.contract.rules.registry import rows
from chandlery.contract.rules.registry.dropped import dropped_objects
from chandlery.contract.rules.registry.rendering import StringFailed, tenant_spec
from chandlery.contract.rules.registry.retention import newly_retained
from chandlery.contract.rules.registry.sync import (
    Loss,
    Plan,
    Synced,
    Write,
    hold,
    marks_of,
    plan_sync,
    registry_of,
)
from chandlery.contract.rules.registry.tracking import controlled_by
from chandlery.controller.cache import Key, key_of
from chandlery.controller.context import Context
from chandlery.controller.registry import identity


def tenants_in(context: Context, project: str) -> dict[str, Json]:
    there = (e for e in context.store.list_raw(Tenant.API) if e["metadata"]["namespace"] == project)
    return {each["metadata"]["name"]: each for each in there}


def run(
    context: Context,
    registry: TenantRegistry,
    templates: Sequence[TenantTemplate],
    invalid: frozenset[str],
) -> Synced | ChandleryError:
    try:
        active = rows.active_rows(registry.spec, read_table(_query(context, registry)))
        existing = tenants_in(context, registry.namespace)
        plan = plan_sync(registry, templates, invalid, active, existing)
        if templates:
            identity.ensure(context.store.cluster, registry.namespace)
        deleting: list[Write] = []
        for write in plan.writes:
            _check_unchanged(context, registry, templates)
            with _noting_problem(plan, write):
                spec = _spec(registry, write)
                if loss := _loss(registry, write, spec):
                    plan.losses.append(loss)
                    deleting.append(write)
                else:
                    _write(context, registry, write, spec)
        pass_on_retain(context, Key(registry.namespace, registry.name), templates)
        held = hold(plan, registry, utc_now())
        for write in () if held else deleting:
            _check_unchanged(context, registry, templates)
            # Rendered again: thousands of specs would not fit in memory.
            with _noting_problem(plan, write):
                _write(context, registry, write, _spec(registry, write))
        for each in () if held else plan.removals:
            _check_unchanged(context, registry, templates)
            remove(context, each)
    except ChandleryError as error:
        return error
    return Synced(len(active), plan.problems, held)


def remove(context: Context, tenant: Json) -> None:
    named = tenant["metadata"]
    with suppress(NotFound, Conflict):
        going = context.store.cluster.delete(
            Tenant.API, named["name"], named["namespace"], named["uid"]
        )
        if going["kind"] == Tenant.API.kind:
            _keep(context, going)


def _check_unchanged(
    context: Context, registry: TenantRegistry, templates: Sequence[TenantTemplate]
) -> None:
    """A long sync stops as soon as somebody corrects, or deletes, what it is working from."""
    key, caches = Key(registry.namespace, registry.name), context.store.caches
    now = [*caches[registry.API].get_group(key), *caches[TenantTemplate.API].get_group(key)]
    seen = {(each["metadata"]["uid"], each["metadata"]["generation"]) for each in now}
    if seen != {(each.uid, each.metadata.generation) for each in (registry, *templates)}:
        raise refusal(Reason.NO_CHANGE, "The registry or a template was changed during the sync.")


def _query(context: Context, registry: TenantRegistry) -> Query:
    source = registry.spec.source
    table, postgresql = source.table, source.postgresql if source.type == "postgresql" else None

    def value(ref: SecretKeyRef | None) -> str:
        secret = ref and context.store.cluster.find(SECRET, ref.name, registry.namespace)
        if ref and ref.key not in secret_values(secret or {}):
            message = f"The project has no Secret {ref.name} with the key {ref.key}."
            raise refusal(Reason.DATABASE_CONNECTION_FAILED, message)
        # A value from a file, or from `echo`, ends in a line break that nobody meant.
        return secret_values(secret)[ref.key].rstrip("\r\n") if ref and secret else ""

    return Query(
        postgresql=postgresql is not None,
        host=table.host.strip(),
        port=table.port,
        username=table.username,
        password=value(table.password_ref),
        database=table.database,
        schema=postgresql.schema_ if postgresql else None,
        table=table.table,
        columns=rows.columns_of(registry.spec),
        tls=table.tls,
        authority=value(table.ca_ref),
        allowed_networks=[str(each) for each in addresses.configured(addresses.FOR_ALL)],
    )


@contextmanager
def _noting_problem(plan: Plan, write: Write) -> Iterator[None]:
    """One row that cannot be written stops no other."""
    try:
        yield
    except (Refused, Invalid) as error:
        # All who see the project read the registry's status, so it quotes no value.
        cause = (
            f"{error.path} fails for this row. A preview with its values says why."
            if isinstance(error, StringFailed)
            else error
        )
        message = f"{write.template.name}: {cause}"
        plan.problems.append(rows.problem_with(write.row.uid, Reason.RENDER_FAILED, message))


def _spec(registry: TenantRegistry, write: Write) -> Json:
    template, row = write.template, write.row
    spec = tenant_spec(template, row.variables(registry.name, template.name), SANDBOX.render)
    return spec | {"uid": row.uid, "templateRef": template.name, "registryId": registry.name}


def _loss(registry: TenantRegistry, write: Write, spec: Json) -> Loss | None:
    if write.existing is None:
        return None
    variables = write.row.variables(registry.name, write.template.name)
    objects = dropped_objects(write.existing, spec, variables, SANDBOX.render)
    return Loss(write.existing, objects) if objects else None


def _write(context: Context, registry: TenantRegistry, write: Write, spec: Json) -> None:
    template, row, cluster = write.template, write.row, context.store.cluster
    name = rows.tenant_name(row.uid, template.name)
    ours = {
        "labels": {TenantKey.REGISTRY: registry.name, TenantKey.UID: row.uid},
        "annotations": marks_of(template, row),
        "ownerReferences": [controlled_by(registry)],
    }
    if write.existing is None:
        metadata = {"name": name, "namespace": registry.namespace, "finalizers": [TENANT_FINALIZER]}
        with suppress(AlreadyExists):
            _keep(context, cluster.create(manifest_of(Tenant.API, metadata | ours, spec=spec)))
        return
    # Whatever its status has become since, this replaces all that was read from the row.
    parts = {"/spec": spec} | {f"/metadata/{key}": each for key, each in ours.items()}
    _overwrite(context, write.existing, parts)


def pass_on_retain(context: Context, registry: Key, templates: Sequence[TenantTemplate]) -> None:
    """To Tenants whose row is inactive or unusable, which may outlive their template."""
    there = tenants_in(context, registry.namespace).values()
    own = (each for each in there if registry_of(each) == registry.name)
    for tenant, paths in newly_retained(own, templates):
        _overwrite(context, tenant, dict.fromkeys(paths, Removal.RETAIN))


def _overwrite(context: Context, tenant: Json, by_path: Json) -> None:
    named, cluster = tenant["metadata"], context.store.cluster
    steps: list[Json] = [
        {"op": "test", "path": "/metadata/uid", "value": named["uid"]},
        *({"op": "add", "path": path, "value": each} for path, each in by_path.items()),
    ]
    with suppress(NotFound):
        _keep(context, cluster.json_patch(Tenant.API, named["name"], named["namespace"], steps))


def _keep(context: Context, tenant: Json) -> None:
    context.store.caches[Tenant.API].record_write(
        tenant, created=tenant["metadata"]["generation"] == 1
    )
    context.enqueue(Tenant.API, key_of(tenant))
