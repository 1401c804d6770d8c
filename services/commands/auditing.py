"""Authorises a command on a service or an operation, and opens its audit entry."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager

from chandlery.core.accounts.actor import Actor
from chandlery.core.accounts.policy import Action, authorize
from chandlery.core.audit.record import AuditEntry, audit_action
from chandlery.core.mirror.models import Operation, Service


def authorize_and_audit(
    actor: Actor, service: Service, action: str, right: Action = Action.MANAGE
) -> AbstractContextManager[AuditEntry]:
    namespace, name = service.namespace, service.name
    authorize(actor, right, namespace, name)
    return audit_action(actor.origin, action, namespace, name, service_uid=service.uid)


@contextmanager
def authorize_and_audit_operation(
    actor: Actor, row: Operation, action: str, right: Action
) -> Iterator[AuditEntry]:
    """Authorises a command on an operation, and yields its audit entry."""
    namespace, name = row.namespace, row.name
    authorize(actor, right, namespace, name)
    with audit_action(actor.origin, action, namespace, name, service_uid=row.service_uid) as entry:
        entry.uid = row.uid
        yield entry
