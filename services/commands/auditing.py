"""Authorises a command on a service, and opens its audit entry."""

from contextlib import AbstractContextManager

from chandlery.core.accounts.actor import Actor
from chandlery.core.accounts.policy import Action, authorize
from chandlery.core.audit.record import AuditEntry, audit_action
from chandlery.core.mirror.models import Service


def authorize_and_audit(
    actor: Actor, service: Service, action: str, right: Action = Action.MANAGE
) -> AbstractContextManager[AuditEntry]:
    namespace, name = service.namespace, service.name
    authorize(actor, right, namespace, name)
    return audit_action(actor.origin, action, namespace, name, service_uid=service.uid)
