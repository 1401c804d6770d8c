"""Changes to templates. The audit record names their entries, whose bodies may hold secrets."""

import json
from contextlib import suppress

from chandlery.adapters.kube.errors import AlreadyExists
from chandlery.contract.kinds import TenantTemplate
from chandlery.contract.meta import Json
from chandlery.contract.names import digest
from chandlery.core.accounts.actor import Actor
from chandlery.core.accounts.policy import Action, access_project
from chandlery.core.audit.record import audited
from console.registries import queries
from console.registries.manifests import template_from
from services.commands import writes
from services.manifests import portable, version_of


def create(actor: Actor, namespace: str, registry: str, text: str, request_key: str) -> str:
    """Returns its name."""
    access_project(actor, namespace, Action.KEEP_REGISTRIES)
    wanted = template_from(text, namespace, queries.registry_named(namespace, registry).name)
    with audited(actor.origin, "template.create", namespace, wanted.name) as entry:
        marks = writes.metadata_for(actor, namespace, wanted.name, request_key).annotations
        wanted.metadata.annotations |= marks
        entry.record_change({}, _shown(wanted))
        with suppress(AlreadyExists):  # It may be this form's own first attempt.
            actor.dry_run_repository.create(wanted)
        writes.create_once(actor, entry, wanted, "template")
    return wanted.name


def edit(actor: Actor, namespace: str, name: str, text: str, seen: str) -> None:
    """`seen` is the `version_of` the manifest that the person was shown."""
    access_project(actor, namespace, Action.KEEP_REGISTRIES)
    row = queries.template_named(namespace, name)
    with audited(actor.origin, "template.edit", namespace, name) as entry:
        entry.uid, template = row.uid, row.resource
        wanted = template_from(text, namespace, template.spec.registry_id, name)
        if not (changes := writes.merge_patch(_editable(template), _editable(wanted))):
            entry.detail["repeated"] = True
            return
        writes.check_version(template, seen, version_of(row.manifest))
        entry.record_change(_shown(template), _shown(wanted))
        actor.repository.dry_run_edit(template, changes)
        writes.patch(actor, entry, template, changes)


def delete(actor: Actor, namespace: str, name: str, uid: str, typed: str) -> None:
    access_project(actor, namespace, Action.KEEP_REGISTRIES)
    template = queries.template_named(namespace, name).resource
    with audited(actor.origin, "template.delete", namespace, name) as entry:
        entry.uid = template.uid
        writes.check_removal(template, uid, typed)
        entry.record_change(_shown(template), {})
        entry.detail["message"] = f"Tenants: {queries.tenants_from(template).count()}."
        writes.delete(actor, entry, template)


def _editable(template: TenantTemplate) -> Json:
    # Both maps are always there, or dropping the last of a person's keys would drop ours too.
    metadata = {"labels": {}, "annotations": {}} | portable(template.manifest())["metadata"]
    return {"metadata": metadata, "spec": template.spec.to_json()}


def _shown(template: TenantTemplate) -> Json:
    entries = {
        each.id: f"{each.spec.get('kind')}, {each.deletion_policy},"
        f" sha256:{digest(json.dumps(each.to_json(), sort_keys=True), 8)}"
        for each in template.spec.entries
    }
    return {"registryId": template.spec.registry_id, "entries": entries}
