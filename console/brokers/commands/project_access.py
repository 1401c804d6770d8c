"""The command that allows or forbids a project's own brokers."""

from chandlery.core.accounts.actor import Actor
from chandlery.core.accounts.commands.guard import get_direct_writer, lock_and_authorize
from chandlery.core.accounts.models import Project
from chandlery.core.accounts.policy import Action
from chandlery.core.audit.record import audit_action


def set_own_brokers_allowed(actor: Actor, project: Project, *, allowed: bool) -> None:
    """Sets the permission. Without it, existing brokers keep their services but take no more."""
    namespace = project.namespace
    action = "project.allow-brokers" if allowed else "project.withdraw-brokers"
    with (
        lock_and_authorize(actor, Action.ADMINISTER, project.organization) as origin,
        audit_action(origin, action, namespace, namespace) as entry,
    ):
        stored = Project.objects.filter(pk=project.pk)
        before = stored.filter(own_brokers=True).exists()
        entry.record_change({"ownBrokers": before}, {"ownBrokers": allowed})
        result = get_direct_writer().set_project_brokers_allowed(namespace, allowed=allowed)
        entry.record_write(result)
        stored.update(own_brokers=allowed)
