"""Applies, deletes or orphans one of a Tenant's objects, following its entry's policies."""

import json
import re
from contextlib import suppress
from dataclasses import dataclass

from chandlery.adapters.kube.builtin import NAMESPACE
from chandlery.adapters.kube.cluster import Cluster
from chandlery.adapters.kube.errors import ConflictError, NotFoundError
from chandlery.contract.errors import ChandleryError
from chandlery.contract.kinds import ManagedService, Tenant
from chandlery.contract.kinds.tenant import TenantResource
from chandlery.contract.kinds.tenant_template import TemplateEntry
from chandlery.contract.meta import ApiType, Json, get_path, utc_now
from chandlery.contract.names import Annotation, TenantKey, digest
from chandlery.contract.rules.registry import ownership
from chandlery.contract.rules.registry.ignored_fields import preserve_ignored_fields
from chandlery.controller.registry.foreign_fields import preserve_foreign_fields
from chandlery.controller.registry.service_account import FIELD_MANAGER

_VOLATILE_METADATA = ("resourceVersion", "managedFields", "generation")
_CONFLICTING_MANAGERS = re.compile(r'conflicts? with "([^"]*)"')


class OwnershipConflictError(ChandleryError):
    """Somebody else has the object, or one of its fields."""


def fingerprint(entry: TemplateEntry, wanted: Json, live: Json) -> str:
    """Returns a digest of the desired and live object. If it is unchanged, no write is needed."""
    metadata = {
        key: value for key, value in live["metadata"].items() if key not in _VOLATILE_METADATA
    }
    # Other controllers put their annotations back as fast as `replace` could remove them.
    annotations = metadata.get("annotations", {})
    metadata["annotations"] = {
        key: annotations.get(key) for key in wanted["metadata"]["annotations"]
    }
    stable = live | {"metadata": metadata, "status": None}
    return digest(json.dumps([entry.to_json(), wanted, stable], sort_keys=True), 16)


@dataclass(frozen=True)
class ObjectApplier:
    cluster: Cluster
    """A client that impersonates the project's ServiceAccount."""
    tenant: Tenant

    def find(self, api: ApiType, child: TenantResource) -> Json | None:
        return self.cluster.find(api, child.name, child.namespace)

    def write(self, api: ApiType, entry: TemplateEntry, wanted: Json, live: Json | None) -> Json:
        """Creates or updates the object, with optimistic locking on the version in `live`."""
        if live is None:
            if entry.patch_strategy == "apply":
                return self.cluster.apply(wanted, force=False, api=api)
            return self.cluster.create(wanted, api=api)
        self._check_ownership(entry, live)
        if ownership.belongs_to_tenant(live, self.tenant):
            live = self.mark_owned(api, wanted, live)
        # Any other becomes ours, and so ours to delete, only once it has been written.
        return self.mark_owned(api, wanted, self._update(api, entry, wanted, live))

    def mark_owned(self, api: ApiType, wanted: Json, live: Json) -> Json:
        changes = ownership.adoption_patch(live, wanted, self.tenant)
        return self._patch(api, live, {"metadata": changes}) if changes else live

    def delete_or_orphan(self, api: ApiType, child: TenantResource, reason: str) -> Json | None:
        """Deletes the object, or marks it as an orphan. Returns it while it is terminating."""
        live = self.find(api, child)
        if live is None or not ownership.belongs_to_tenant(live, self.tenant):
            return None
        if "deletionTimestamp" in live["metadata"]:
            return live
        if not ownership.is_retained(live, child.deletion_policy):
            if not (api == ManagedService.API and get_path(live, "spec.deletionProtection")):
                return self._delete(api, child, live)
            reason = "DeletionProtected"
        self._retain_namespace(child)
        changes = ownership.orphan_patch(live, self.tenant, reason, utc_now())
        self._patch(api, live, {"metadata": changes})
        return None

    def _retain_namespace(self, orphan: TenantResource) -> None:
        """Marks an orphan's namespace as retained, since no Tenant lists the orphan any more."""
        listed = {(child.kind, child.name) for child in self.tenant.status.resources}
        if (NAMESPACE.kind, orphan.namespace) not in listed:
            return
        namespace = self.cluster.find(NAMESPACE, orphan.namespace)
        if namespace and ownership.belongs_to_tenant(namespace, self.tenant):
            changes = {"annotations": {Annotation.HOLDS_RETAINED: "true"}}
            self._patch(NAMESPACE, namespace, {"metadata": changes})

    def _update(self, api: ApiType, entry: TemplateEntry, wanted: Json, live: Json) -> Json:
        created_once = live["metadata"].get("annotations", {}).get(TenantKey.CREATED_ONCE) == "true"
        if entry.creation_policy == "Once" and created_once:
            return live
        replacing = entry.patch_strategy == "replace"
        wanted = preserve_ignored_fields(wanted, live, entry.ignore_fields, replacing=replacing)
        wanted["metadata"]["resourceVersion"] = live["metadata"]["resourceVersion"]
        if entry.patch_strategy == "apply":
            return self._apply(api, wanted, force=entry.conflict_policy == "Force")
        wanted = preserve_foreign_fields(wanted, live, merging=entry.patch_strategy == "merge")
        if entry.patch_strategy == "merge":
            return self._patch(api, live, wanted)
        return self.cluster.replace(wanted, api)

    def _delete(self, api: ApiType, child: TenantResource, live: Json) -> Json | None:
        with suppress(NotFoundError):
            metadata = live["metadata"]
            self.cluster.delete(
                api, child.name, child.namespace, metadata["uid"], metadata["resourceVersion"]
            )
        return self.find(api, child)

    def _check_ownership(self, entry: TemplateEntry, live: Json) -> None:
        """Refuses to adopt an object just because its name matches: adopted objects get deleted."""
        tenant = self.tenant
        if ownership.belongs_to_tenant(live, tenant) or ownership.was_orphaned_by(live, tenant):
            return
        if owner := ownership.owning_tenant(live):
            raise OwnershipConflictError(f"The object belongs to the Tenant {owner[1]}.")
        if TenantKey.ORPHANED in live["metadata"].get("labels", {}):
            raise OwnershipConflictError("Another Tenant has left the object behind.")
        if (entry.patch_strategy, entry.conflict_policy) == ("apply", "Stuck"):
            raise OwnershipConflictError(
                "The object exists already. To take it over, set conflictPolicy to Force."
            )

    def _apply(self, api: ApiType, wanted: Json, *, force: bool) -> Json:
        try:
            return self.cluster.apply(wanted, force=force, api=api)
        except ConflictError as error:
            managers = set(_CONFLICTING_MANAGERS.findall(str(error)))
            if not managers:
                raise
            if managers != {FIELD_MANAGER}:
                message = f"Somebody else has changed the object. {error}"
                raise OwnershipConflictError(message) from error
        # The conflict is only with our own earlier merges and updates.
        return self.cluster.apply(wanted, force=True, api=api)

    def _patch(self, api: ApiType, live: Json, changes: Json) -> Json:
        metadata = live["metadata"]
        version = {"resourceVersion": metadata["resourceVersion"]}
        changes = changes | {"metadata": changes["metadata"] | version}
        return self.cluster.patch(api, metadata["name"], metadata.get("namespace", ""), changes)
