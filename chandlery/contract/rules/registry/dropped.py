"""Which of a Tenant's objects would be deleted if it were given a new spec."""

from collections.abc import Mapping

from chandlery.contract.errors import Refused
from chandlery.contract.kinds.tenant import Child, State, TenantSpec
from chandlery.contract.kinds.tenant_template import Entry, Removal
from chandlery.contract.meta import Json, value_at
from chandlery.contract.rules.registry.rendering import Render, manifest_for
from chandlery.contract.rules.registry.retention import spare


def dropped_objects(
    tenant: Json, spec: Json, variables: Mapping[str, str], render: Render
) -> list[Child]:
    """Those that no entry of `spec` names any more, and that are not retained."""
    listed = [Child.model_validate(each) for each in value_at(tenant, "status.resources") or ()]
    # While an entry fails to render, the Tenant lists its objects as going but removes none.
    paused = any(not each.name for each in listed)
    existing = [e for e in listed if e.applied and (paused or e.state is not State.REMOVING)]
    if not existing:
        return []
    entries = TenantSpec.model_validate(spec).entries
    named, unrendered = set[tuple[str, str, str, str]](), set[str]()
    for entry in entries:
        try:
            group, kind, namespace, name = _identity(entry, tenant, variables, render)
        except Refused:
            unrendered.add(entry.id)
        else:
            # The object of a kind that has no namespace is listed without one.
            named |= {(group, kind, namespace, name), (group, kind, "", name)}
    going = [e for e in existing if e.identity not in named and e.id not in unrendered]
    spare(going, entries, [each for each in existing if each not in going])
    return [each for each in going if each.deletion_policy is Removal.DELETE]


def _identity(
    entry: Entry, tenant: Json, variables: Mapping[str, str], render: Render
) -> tuple[str, str, str, str]:
    """Renders only the name, which saves most of the work of a sync."""
    version, kind = str(entry.spec.get("apiVersion")), str(entry.spec.get("kind"))
    name = value_at(entry.spec, "metadata.name") if entry.name_template is None else None
    head = {"apiVersion": version, "kind": kind, "metadata": {"name": name}}
    project = tenant["metadata"]["namespace"]
    manifest = manifest_for(entry.model_copy(update={"spec": head}), project, variables, render)
    metadata = manifest["metadata"]
    return version.rpartition("/")[0], kind, metadata["namespace"], metadata["name"]
