"""Changes to templates. The audit record names their entries, whose bodies may hold secrets."""

import json
from contextlib import suppress

from chandlery.adapters.kube.errors import AlreadyExistsError
from chandlery.contract.kinds import TenantTemplate
from chandlery.contract.meta import Json
from chandlery.contract.names import digest
from chandlery.contract.rules.diffs import build_merge_patch
from chandlery.core.accounts.actor import Actor
from chandlery.core.accounts.policy import Action, access_project
from chandlery.core.audit.record import audit_action
from chandlery.core.resources import writes
from console.registries import queries
from console.registries.manifests import parse_template_yaml
from services.manifests import manifest_version, portable_manifest


def create(actor: Actor, namespace: str, registry: str, text: str, request_key: str) -> str:
    """Creates a template from YAML and returns its name."""
    access_project(actor, namespace, Action.KEEP_REGISTRIES)
    registry_name = queries.get_registry_or_404(namespace, registry).name
    template = parse_template_yaml(text, namespace, registry_name)
    with audit_action(actor.origin, "template.create", namespace, template.name) as entry:
        metadata = writes.build_request_metadata(actor, namespace, template.name, request_key)
        template.metadata.annotations |= metadata.annotations
        entry.record_change({}, _audit_fields(template))
        with suppress(AlreadyExistsError):  # It may be this form's own first attempt.
            actor.dry_run_repository.create(template)
        writes.create_from_form(actor, entry, template, "template")
    return template.name


def edit(actor: Actor, namespace: str, name: str, text: str, version: str) -> None:
    """Edits a template. `version` is the `manifest_version` that the user was shown."""
    access_project(actor, namespace, Action.KEEP_REGISTRIES)
    row = queries.get_template_or_404(namespace, name)
    with audit_action(actor.origin, "template.edit", namespace, name) as entry:
        entry.uid, template = row.uid, row.resource
        edited = parse_template_yaml(text, namespace, template.spec.registry_id, name)
        if not (changes := build_merge_patch(_editable_fields(template), _editable_fields(edited))):
            entry.record_repeat(template.uid)
            return
        writes.check_version(template, version, manifest_version(row.manifest))
        entry.record_change(_audit_fields(template), _audit_fields(edited))
        actor.repository.dry_run_edit(template, changes)
        writes.patch_resource(actor, entry, template, changes)


def delete(actor: Actor, namespace: str, name: str, uid: str, typed: str) -> None:
    access_project(actor, namespace, Action.KEEP_REGISTRIES)
    template = queries.get_template_or_404(namespace, name).resource
    with audit_action(actor.origin, "template.delete", namespace, name) as entry:
        entry.uid = template.uid
        writes.check_removal(template, uid, typed)
        entry.record_change(_audit_fields(template), {})
        entry.detail["message"] = f"Tenants: {queries.list_template_tenants(template).count()}."
        writes.delete_resource(actor, entry, template)


def _editable_fields(template: TenantTemplate) -> Json:
    portable = portable_manifest(template.manifest())
    # Both maps are always there, or dropping the last of a person's keys would drop ours too.
    metadata = {"labels": {}, "annotations": {}} | portable["metadata"]
    return {"metadata": metadata, "spec": template.spec.to_json()}


def _audit_fields(template: TenantTemplate) -> Json:
    entries = {
        entry.id: f"{entry.spec.get('kind')}, {entry.deletion_policy},"
        f" sha256:{digest(json.dumps(entry.to_json(), sort_keys=True), 8)}"
        for entry in template.spec.entries
    }
    return {"registryId": template.spec.registry_id, "entries": entries}
