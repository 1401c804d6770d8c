"""Creates, patches and deletes an object as a person, and updates the mirror and audit entry."""

import json
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from typing import TypeVar

from chandlery.adapters.kube.errors import AlreadyExistsError, NotFoundError
from chandlery.adapters.kube.repository import StaleObjectError
from chandlery.contract.errors import Problem, RefusedError, refuse_if_any
from chandlery.contract.meta import Json, Metadata, Resource, set_path
from chandlery.contract.names import (
    MAX_BROKER_NAME_LENGTH,
    Annotation,
    digest,
    dns_label_message,
    is_dns_label,
)
from chandlery.contract.reasons import Reason
from chandlery.contract.rules.diffs import build_merge_patch
from chandlery.core.accounts.actor import Actor
from chandlery.core.accounts.commands.guard import check_typed_name, form_refusal
from chandlery.core.audit.record import AuditEntry, audit_action
from chandlery.core.mirror import store
from chandlery.core.mirror.models import MODELS_BY_KIND

R = TypeVar("R", bound=Resource)


def name_problems(name: str) -> tuple[Problem, ...]:
    message = dns_label_message(MAX_BROKER_NAME_LENGTH)
    valid = is_dns_label(name, MAX_BROKER_NAME_LENGTH)
    return () if valid else form_refusal(Reason.INVALID_INPUT, message, "name").problems


@contextmanager
def check_name_too(name: str) -> Iterator[None]:
    """Refuses an invalid name together with whatever the block refuses."""
    try:
        yield
    except RefusedError as error:
        raise RefusedError(*name_problems(name), *error.problems) from None
    refuse_if_any(name_problems(name))


def build_request_metadata(actor: Actor, namespace: str, name: str, request_key: str) -> Metadata:
    annotations = {Annotation.REQUESTED_BY: actor.user.subject, Annotation.REQUEST_KEY: request_key}
    return Metadata.model_validate(
        {"name": name, "namespace": namespace, "annotations": annotations}
    )


def changed_by_patch(actor: Actor) -> Json:
    """Returns the patch that names the person who is reported to the broker."""
    return {"metadata": {"annotations": {Annotation.CHANGED_BY: actor.user.subject}}}


def create_or_get(
    actor: Actor,
    entry: AuditEntry,
    desired: R,
    name_conflict: Callable[[R], Problem | None] = lambda existing: None,
) -> Json:
    """Creates an object, or gets the one that an earlier attempt created, and mirrors it.

    If the name is taken, `name_conflict` returns a problem unless an earlier attempt took it.
    """
    try:
        stored = entry.record_write(actor.repository.create(desired)).manifest
    except AlreadyExistsError:
        stored = actor.repository.fetch(desired)
        existing = type(desired).parse(stored)
        if problem := name_conflict(existing):
            raise RefusedError(problem) from None
        # An entry that has a UID is about another object, such as a new binding's service.
        if not entry.uid:
            entry.record_repeat(existing.uid)
    store.upsert(MODELS_BY_KIND[desired.API.kind], [stored])
    return stored


def create_from_form(
    actor: Actor, entry: AuditEntry, desired: Resource, noun: str, varying: Collection[str] = ()
) -> None:
    """Creates an object once for each form. Its metadata must be from `build_request_metadata`.

    `varying` lists the paths in the spec at which two attempts may differ.
    """

    def name_conflict(existing: Resource) -> Problem | None:
        keys = (Annotation.REQUESTED_BY, Annotation.REQUEST_KEY)
        if (
            not existing.deleting
            and all(existing.annotation(key) == desired.annotation(key) for key in keys)
            and _comparable_spec(existing, varying) == _comparable_spec(desired, varying)
        ):
            return None
        message = f"There is already a {noun} named {desired.name}. Choose another name."
        return form_refusal(Reason.NAME_TAKEN, message, "name").problems[0]

    create_or_get(actor, entry, desired, name_conflict)


def _comparable_spec(resource: Resource, varying: Collection[str]) -> Json:
    spec = _editable_spec(resource)
    for path in varying:
        set_path(spec, path, None)
    return spec


def _editable_spec(resource: Resource) -> Json:
    spec: Json = resource.to_json()["spec"]
    return spec | {"relistRequests": None}


def spec_version(resource: Resource) -> str:
    """Returns a digest of what an edit form shows. A relist request does not change it."""
    return digest(json.dumps([resource.uid, _editable_spec(resource)], sort_keys=True), 16)


def check_version(resource: Resource, expected: str, current: str = "") -> None:
    """Refuses a stale form. `current` is for a form that shows more than the spec."""
    if expected != (current or spec_version(resource)):
        message = (
            f"Someone changed {resource.name} after you opened this form. Look at its page, or"
            " save again to replace their change with yours."
        )
        raise form_refusal(StaleObjectError.reason, message)


@contextmanager
def audit_change(actor: Actor, action: str, resource: Resource) -> Iterator[AuditEntry]:
    """Records a change to an object, and refuses it if the object is being deleted."""
    with audit_action(actor.origin, action, resource.namespace, resource.name) as entry:
        entry.uid = resource.uid
        if resource.deleting:
            raise form_refusal(StaleObjectError.reason, f"{resource.name} is being deleted.")
        yield entry


def replace_spec(actor: Actor, entry: AuditEntry, resource: Resource, spec: Json) -> None:
    if changes := build_merge_patch(resource.to_json()["spec"], spec):
        patch_resource(actor, entry, resource, {"spec": changes})


def patch_resource(actor: Actor, entry: AuditEntry, resource: Resource, changes: Json) -> None:
    try:
        store.write_through(entry.record_write(actor.repository.edit(resource, changes)))
    except StaleObjectError as error:
        store.upsert(MODELS_BY_KIND[resource.API.kind], [error.current])
        raise


def annotate(actor: Actor, entry: AuditEntry, resource: Resource, key: str, value: str) -> None:
    patch_resource(actor, entry, resource, {"metadata": {"annotations": {key: value}}})


def check_removal(resource: Resource, uid: str, typed_name: str) -> None:
    if uid != resource.uid:
        message = f"{resource.name} was removed, and another has taken its name."
        raise form_refusal(StaleObjectError.reason, message)
    check_typed_name(resource.name, typed_name)


def delete_resource(actor: Actor, entry: AuditEntry, resource: Resource) -> None:
    """Deletes an object, and succeeds if it is already gone."""
    try:
        store.write_through(entry.record_write(actor.repository.delete(resource)))
    except NotFoundError:
        store.remove(MODELS_BY_KIND[resource.API.kind], [resource.uid], resource.namespace)
