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
    fits = is_dns_label(name, MAX_BROKER_NAME_LENGTH)
    return () if fits else form_refusal(Reason.INVALID_INPUT, message, "name").problems


@contextmanager
def check_name_too(name: str) -> Iterator[None]:
    """Refuses an invalid name together with whatever the block refuses."""
    try:
        yield
    except RefusedError as refused:
        raise RefusedError(*name_problems(name), *refused.problems) from None
    refuse_if_any(name_problems(name))


def build_request_metadata(actor: Actor, namespace: str, name: str, request_key: str) -> Metadata:
    marks = {Annotation.REQUESTED_BY: actor.user.subject, Annotation.REQUEST_KEY: request_key}
    return Metadata.model_validate({"name": name, "namespace": namespace, "annotations": marks})


def changed_by_patch(actor: Actor) -> Json:
    """Returns the patch that names the person who is reported to the broker."""
    return {"metadata": {"annotations": {Annotation.CHANGED_BY: actor.user.subject}}}


def create_or_get(
    actor: Actor,
    entry: AuditEntry,
    wanted: R,
    name_conflict: Callable[[R], Problem | None] = lambda existing: None,
) -> Json:
    """Creates an object, or gets the one that an earlier attempt created, and mirrors it.

    If the name is taken, `name_conflict` says why its holder is not such an attempt.
    """
    try:
        stored = entry.record_write(actor.repository.create(wanted)).manifest
    except AlreadyExistsError:
        stored = actor.repository.fetch(wanted)
        existing = type(wanted).parse(stored)
        if problem := name_conflict(existing):
            raise RefusedError(problem) from None
        # An entry that has a UID is about another object, such as a new binding's service.
        if not entry.uid:
            entry.record_repeat(existing.uid)
    store.upsert(MODELS_BY_KIND[wanted.API.kind], [stored])
    return stored


def create_from_form(
    actor: Actor, entry: AuditEntry, wanted: Resource, noun: str, varying: Collection[str] = ()
) -> None:
    """Creates an object that has `build_request_metadata`, unless the same form already has.

    `varying` are the paths in the spec at which two attempts may differ.
    """

    def name_conflict(existing: Resource) -> Problem | None:
        marks = (Annotation.REQUESTED_BY, Annotation.REQUEST_KEY)
        if (
            not existing.deleting
            and all(existing.annotation(mark) == wanted.annotation(mark) for mark in marks)
            and _comparable_spec(existing, varying) == _comparable_spec(wanted, varying)
        ):
            return None
        message = f"There is already a {noun} named {wanted.name}. Choose another name."
        return form_refusal(Reason.NAME_TAKEN, message, "name").problems[0]

    create_or_get(actor, entry, wanted, name_conflict)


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


def check_version(resource: Resource, seen: str, current: str = "") -> None:
    """Refuses a stale form. `current` is for a form that shows more than the spec."""
    if seen != (current or spec_version(resource)):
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


def replace_spec(actor: Actor, entry: AuditEntry, seen: Resource, spec: Json) -> None:
    if changes := build_merge_patch(seen.to_json()["spec"], spec):
        patch_resource(actor, entry, seen, {"spec": changes})


def patch_resource(actor: Actor, entry: AuditEntry, seen: Resource, changes: Json) -> None:
    try:
        store.write_through(entry.record_write(actor.repository.edit(seen, changes)))
    except StaleObjectError as changed:
        store.upsert(MODELS_BY_KIND[seen.API.kind], [changed.current])
        raise


def annotate(actor: Actor, entry: AuditEntry, seen: Resource, key: str, value: str) -> None:
    patch_resource(actor, entry, seen, {"metadata": {"annotations": {key: value}}})


def check_removal(resource: Resource, uid: str, typed: str) -> None:
    if uid != resource.uid:
        message = f"{resource.name} was removed, and another has taken its name."
        raise form_refusal(StaleObjectError.reason, message)
    check_typed_name(resource.name, typed)


def delete_resource(actor: Actor, entry: AuditEntry, seen: Resource) -> None:
    """Deletes an object. That it is gone already is no error."""
    try:
        store.write_through(entry.record_write(actor.repository.delete(seen)))
    except NotFoundError:
        store.remove(MODELS_BY_KIND[seen.API.kind], [seen.uid], seen.namespace)
