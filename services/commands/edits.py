"""Edits a service, from its settings or as YAML, after a dry run on the API server."""

from dataclasses import dataclass

from chandlery.adapters.kube.errors import InvalidRequestError
from chandlery.adapters.kube.repository import StaleObjectError
from chandlery.contract.errors import refusal, refuse_if_any
from chandlery.contract.kinds import ManagedService
from chandlery.contract.meta import Json
from chandlery.contract.names import Annotation
from chandlery.contract.reasons import Reason
from chandlery.contract.rules.brokers import brokered_services
from chandlery.contract.rules.diffs import FieldChange, build_merge_patch, diff_fields
from chandlery.core.accounts.actor import Actor
from chandlery.core.accounts.policy import Action, authorize
from chandlery.core.mirror import store
from chandlery.core.mirror.models import Service
from chandlery.core.resources import writes
from services.backends import get_backend
from services.commands.auditing import authorize_and_audit
from services.immutable_fields import immutable_field_problems
from services.manifests import manifest_version, portable_manifest
from services.queries import get_service_blueprint


@dataclass(frozen=True)
class EditRequest:
    expected_version: str
    manifest: Json
    """The whole manifest, as `portable_manifest` gives it."""


@dataclass(frozen=True)
class DryRunResult:
    stored_manifest: Json
    patch: Json
    changes: list[FieldChange]
    consequences: list[str]


def dry_run_edit(actor: Actor, service: Service, edit: EditRequest) -> DryRunResult:
    """Dry-runs an edit, and raises what the API server or the controller would refuse."""
    authorize(actor, Action.MANAGE, service.namespace, service.name)
    stored = actor.repository.fetch(service.resource)
    if manifest_version(stored) != edit.expected_version:
        store.upsert(Service, [stored])
        message = (
            f"Someone changed {service.name} after you opened it. Review again to see how your"
            " version differs from theirs."
        )
        raise StaleObjectError(message, stored)
    # Otherwise removing the author's last annotation would remove ours with it.
    desired = edit.manifest | {"metadata": {"annotations": {}} | edit.manifest["metadata"]}
    current = portable_manifest(stored)
    current["metadata"].setdefault("annotations", {})
    before, patch = ManagedService.parse(stored), build_merge_patch(current, desired)
    blueprint = get_service_blueprint(service)
    try:
        edited = actor.repository.dry_run_edit(before, patch) if patch else stored
    except InvalidRequestError:
        if blueprint:
            problems = immutable_field_problems(before, blueprint, stored["spec"], desired["spec"])
            refuse_if_any(problems)
        raise
    after = ManagedService.parse(edited)
    if not (changes := list(diff_fields(portable_manifest(stored), portable_manifest(edited)))):
        raise refusal(Reason.NO_CHANGE, "Nothing has been changed.")
    consequences = get_backend(service).validate_edit(before, after, blueprint)
    return DryRunResult(stored, patch, changes, consequences)


def edit_service(actor: Actor, service: Service, edit: EditRequest) -> DryRunResult:
    with authorize_and_audit(actor, service, "service.change-settings") as entry:
        dry_run = dry_run_edit(actor, service, edit)
        current = ManagedService.parse(dry_run.stored_manifest)
        patch = dry_run.patch
        if "spec" in patch:
            patch = brokered_services.deep_merge(patch, get_backend(service).author_patch(actor))
        result = actor.repository.edit(current, patch, [Annotation.DISPLAY_NAME])
        before, after = _audit_snapshot(dry_run.stored_manifest), _audit_snapshot(result.manifest)
        entry.record_change(before, after)
        store.write_through(entry.record_write(result))
    return dry_run


def retry_brokered_service(actor: Actor, service: Service, expected_version: str) -> None:
    """Calls the broker again by editing `retry`, a field that has no other effect."""
    with authorize_and_audit(actor, service, "service.retry") as entry:
        changed = expected_version != manifest_version(service.manifest)
        if changed or not get_backend(service).can_retry:
            raise refusal(Reason.NO_CHANGE, f"{service.name} has changed since you opened it.")
        changes = {"spec": {"retry": f"after-{service.generation}"}}
        changes |= writes.changed_by_patch(actor)
        writes.patch_resource(actor, entry, service.resource, changes)


def _audit_snapshot(stored: Json) -> Json:
    name = stored["metadata"].get("annotations", {}).get(Annotation.DISPLAY_NAME, "")
    return {"displayName": name, **stored["spec"]}
