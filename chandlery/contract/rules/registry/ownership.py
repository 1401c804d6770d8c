"""Reads and writes the metadata that marks an object as a Tenant's, or as orphaned."""

from datetime import datetime

from chandlery.contract.kinds.tenant import Tenant
from chandlery.contract.kinds.tenant_template import EntryDeletionPolicy, TemplateEntry
from chandlery.contract.meta import Json, Resource
from chandlery.contract.names import GROUP, INTERNAL_GROUP, Annotation, TenantKey

_ORPHAN_ANNOTATIONS = (TenantKey.ORPHANED_AT, TenantKey.ORPHANED_REASON, TenantKey.ORPHANED_FROM)


def owning_tenant(live: Json) -> tuple[str, str] | None:
    """Returns the namespace and name of the Tenant that owns the object."""
    metadata = live["metadata"]
    if name := metadata.get("labels", {}).get(TenantKey.TENANT):
        return metadata["labels"].get(TenantKey.TENANT_NAMESPACE, ""), name
    # The garbage collector goes by this, whatever has become of the labels.
    owner = next(filter(_is_tenant_reference, metadata.get("ownerReferences", ())), None)
    return (metadata.get("namespace", ""), owner["name"]) if owner else None


def belongs_to_tenant(live: Json, tenant: Tenant) -> bool:
    return owning_tenant(live) == (tenant.namespace, tenant.name)


def was_orphaned_by(live: Json, tenant: Tenant) -> bool:
    metadata = live["metadata"]
    left_by = metadata.get("annotations", {}).get(TenantKey.ORPHANED_FROM, _tenant_key(tenant))
    return TenantKey.ORPHANED in metadata.get("labels", {}) and left_by == _tenant_key(tenant)


def is_retained(live: Json, policy: EntryDeletionPolicy) -> bool:
    annotations = live["metadata"].get("annotations", {})
    policies = (policy, annotations.get(TenantKey.DELETION_POLICY))
    return EntryDeletionPolicy.RETAIN in policies or Annotation.HOLDS_RETAINED in annotations


def with_ownership(manifest: Json, entry: TemplateEntry, tenant: Tenant) -> Json:
    """Returns the manifest marked as the Tenant's.

    Chandlery's kinds get no owner reference, as garbage collection would bypass their deletion
    guards.
    """
    metadata = dict(manifest["metadata"])
    metadata["labels"] = metadata["labels"] | _labels(tenant)
    metadata["annotations"] = metadata["annotations"] | {
        TenantKey.DELETION_POLICY: entry.deletion_policy
    }
    if entry.creation_policy == "Once":
        metadata["annotations"][TenantKey.CREATED_ONCE] = "true"
    ours = manifest["apiVersion"].rpartition("/")[0] in (GROUP, INTERNAL_GROUP)
    same_namespace = metadata.get("namespace") == tenant.namespace
    if entry.deletion_policy is EntryDeletionPolicy.DELETE and same_namespace and not ours:
        metadata["ownerReferences"] = [controller_reference(tenant)]
    return manifest | {"metadata": metadata}


def controller_reference(owner: Resource) -> Json:
    return owner.owner_reference | {"controller": True}


def adoption_patch(live: Json, desired: Json, tenant: Tenant) -> Json:
    """Returns the metadata patch that gives `live` the ownership marks of `desired`, if any."""
    marks = desired["metadata"]
    annotations: Json = {
        key: marks["annotations"].get(key)
        for key in (TenantKey.DELETION_POLICY, *_ORPHAN_ANNOTATIONS)
    }
    labels = _labels(tenant) | {TenantKey.ORPHANED: None}
    return _metadata_patch(live, labels, annotations, marks.get("ownerReferences", []))


def orphan_patch(live: Json, tenant: Tenant, reason: str, now: datetime) -> Json:
    values = (f"{now:%Y-%m-%dT%H:%M:%SZ}", reason, _tenant_key(tenant))
    labels = dict.fromkeys(_labels(tenant)) | {TenantKey.ORPHANED: "true"}
    return _metadata_patch(live, labels, dict(zip(_ORPHAN_ANNOTATIONS, values, strict=True)), [])


def _metadata_patch(live: Json, labels: Json, annotations: Json, owners: list[Json]) -> Json:
    metadata, changes = live["metadata"], {}
    for key, desired in (("labels", labels), ("annotations", annotations)):
        if changed := {k: v for k, v in desired.items() if metadata.get(key, {}).get(k) != v}:
            changes[key] = changed
    before = metadata.get("ownerReferences", [])
    others = [ref for ref in before if not _is_tenant_reference(ref)]
    if sorted(ref["uid"] for ref in before) != sorted(ref["uid"] for ref in (*others, *owners)):
        return changes | {"ownerReferences": [*others, *owners] or None}
    return changes


def _is_tenant_reference(owner: Json) -> bool:
    return (owner["apiVersion"], owner["kind"]) == (Tenant.API.api_version, Tenant.API.kind)


def _labels(tenant: Tenant) -> Json:
    return {TenantKey.TENANT: tenant.name, TenantKey.TENANT_NAMESPACE: tenant.namespace}


def _tenant_key(tenant: Tenant) -> str:
    return f"{tenant.namespace}/{tenant.name}"
