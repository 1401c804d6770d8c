"""Predicts which of a Tenant's objects a new spec would delete."""

from collections.abc import Mapping

from chandlery.contract.errors import RefusedError
from chandlery.contract.kinds.tenant import TenantResource, TenantResourceState, TenantSpec
from chandlery.contract.kinds.tenant_template import EntryDeletionPolicy, TemplateEntry
from chandlery.contract.meta import Json, get_path
from chandlery.contract.rules.registry.rendering import TemplateRenderer, render_manifest
from chandlery.contract.rules.registry.retention import mark_retained


def find_dropped_resources(
    tenant: Json, spec: Json, variables: Mapping[str, str], render: TemplateRenderer
) -> list[TenantResource]:
    """Returns the objects that no entry of `spec` names any more, and that are not retained."""
    listed = [
        TenantResource.model_validate(child) for child in get_path(tenant, "status.resources") or ()
    ]
    # While an entry fails to render, the Tenant lists its objects as going but removes none.
    paused = any(not child.name for child in listed)
    existing = [
        child
        for child in listed
        if child.applied and (paused or child.state is not TenantResourceState.REMOVING)
    ]
    if not existing:
        return []
    entries = TenantSpec.model_validate(spec).entries
    identities, unrendered = set[tuple[str, str, str, str]](), set[str]()
    for entry in entries:
        try:
            group, kind, namespace, name = _identity(entry, tenant, variables, render)
        except RefusedError:
            unrendered.add(entry.id)
        else:
            # The object of a kind that has no namespace is listed without one.
            identities |= {(group, kind, namespace, name), (group, kind, "", name)}
    dropped = [
        child
        for child in existing
        if child.identity not in identities and child.id not in unrendered
    ]
    mark_retained(dropped, entries, [child for child in existing if child not in dropped])
    return [child for child in dropped if child.deletion_policy is EntryDeletionPolicy.DELETE]


def _identity(
    entry: TemplateEntry, tenant: Json, variables: Mapping[str, str], render: TemplateRenderer
) -> tuple[str, str, str, str]:
    """Renders only the name, which saves most of the work of a sync."""
    version, kind = str(entry.spec.get("apiVersion")), str(entry.spec.get("kind"))
    name = get_path(entry.spec, "metadata.name") if entry.name_template is None else None
    stub = {"apiVersion": version, "kind": kind, "metadata": {"name": name}}
    project = tenant["metadata"]["namespace"]
    manifest = render_manifest(entry.model_copy(update={"spec": stub}), project, variables, render)
    metadata = manifest["metadata"]
    return version.rpartition("/")[0], kind, metadata["namespace"], metadata["name"]
