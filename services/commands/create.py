"""The command that validates and creates a service."""

from contextlib import suppress

from catalog.project_catalog import ProjectCatalog
from chandlery.adapters.kube.errors import NotFoundError
from chandlery.contract.errors import Problem, refusal, refuse_if_any
from chandlery.contract.kinds import ManagedService
from chandlery.contract.names import (
    MAX_SERVICE_NAME_LENGTH,
    Annotation,
    dns_label_message,
    is_dns_label,
)
from chandlery.contract.reasons import Reason
from chandlery.core.accounts.actor import Actor
from chandlery.core.accounts.policy import Action, access_project
from chandlery.core.audit.record import AuditEntry, audit_action
from chandlery.core.mirror import store
from chandlery.core.mirror.models import Service
from chandlery.core.resources.writes import create_or_get
from services.commands.credentials import ensure_binding
from services.commands.quotas import lock_quotas
from services.manifests import NewServiceRequest

NAME_FIELD = "name"


def check_new_service(
    project_catalog: ProjectCatalog, new: NewServiceRequest, request_key: str
) -> None:
    """Raises `RefusedError` with all that the controller or the API server would refuse."""
    taken = Service.objects.filter(namespace=new.namespace, name=new.name).first()
    if taken and _is_same_request(taken.resource, new, request_key):
        return
    if not new.spec.class_ref.kind and project_catalog.get_offer(new.spec.plan_ref.name) is None:
        message = "This plan is no longer offered. Choose another."
        raise refusal(Reason.PLAN_NOT_ENTITLED, message, "planRef.name")
    problems = list(project_catalog.validate_spec(new.spec))
    if taken and not _is_replaceable(taken.resource, new):
        problems.append(_name_taken_problem(new))
    elif not is_dns_label(new.name, MAX_SERVICE_NAME_LENGTH):
        message = dns_label_message(MAX_SERVICE_NAME_LENGTH)
        problems.append(Problem(Reason.INVALID_INPUT, message, NAME_FIELD))
    refuse_if_any(problems)


def create_service(actor: Actor, new: NewServiceRequest, request_key: str) -> Service:
    """Creates a service. Sent again with the same `request_key`, it completes the first attempt."""
    project = access_project(actor, new.namespace, Action.MANAGE)
    with (
        audit_action(actor.origin, "service.create", new.namespace, new.name[:253]) as entry,
        lock_quotas(project) as catalog_for,
    ):
        check_new_service(catalog_for(new.spec), new, request_key)
        desired = new.build_service(
            {Annotation.REQUESTED_BY: actor.user.subject, Annotation.REQUEST_KEY: request_key}
        )
        entry.detail["after"] = desired.manifest()["spec"]
        if new.replaces_uid:
            _delete_replaced_service(actor, entry, desired, new)

        def name_conflict(existing: ManagedService) -> Problem | None:
            repeated = _is_same_request(existing, new, request_key)
            return None if repeated else _name_taken_problem(new)

        service = Service.from_manifest(create_or_get(actor, entry, desired, name_conflict))
        entry.uid = entry.service_uid = service.uid
        if new.credential_role:
            ensure_binding(actor, entry, service.resource, new.credential_role)
    return service


def _is_replaceable(existing: ManagedService, new: NewServiceRequest) -> bool:
    in_use = existing.placed or existing.metadata.finalizers
    return existing.uid == new.replaces_uid and not in_use


def _delete_replaced_service(
    actor: Actor, entry: AuditEntry, desired: ManagedService, new: NewServiceRequest
) -> None:
    """Deletes the refused service, unless it has been placed since the mirror saw it."""
    with suppress(NotFoundError):
        refused = ManagedService.parse(actor.repository.fetch(desired))
        if _is_replaceable(refused, new):
            result = actor.repository.delete(refused, if_unchanged=True)
            store.write_through(entry.record_write(result))


def _is_same_request(existing: ManagedService, new: NewServiceRequest, request_key: str) -> bool:
    same_spec = existing.spec.to_json() == new.spec.to_json()
    same_key = existing.annotation(Annotation.REQUEST_KEY) == request_key
    return same_spec and same_key and not existing.deleting


def _name_taken_problem(new: NewServiceRequest) -> Problem:
    message = f"This project already has a service named {new.name}. Choose another name."
    return Problem(Reason.NAME_TAKEN, message, NAME_FIELD)
