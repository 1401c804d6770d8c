from chandlery.core.accounts.actor import Actor
from chandlery.core.accounts.commands.guard import authorized, writer
from chandlery.core.accounts.models import Project
from chandlery.core.accounts.policy import Action
from chandlery.core.audit.record import audited


def set_own_brokers(actor: Actor, project: Project, *, allowed: bool) -> None:
    """Withdrawn, the project's brokers keep their services and take no new ones."""
    namespace = project.namespace
    action = "project.allow-brokers" if allowed else "project.withdraw-brokers"
    with (
        authorized(actor, Action.ADMINISTER, project.organization) as origin,
        audited(origin, action, namespace, namespace) as entry,
    ):
        stored = Project.objects.filter(pk=project.pk)
        before = stored.filter(own_brokers=True).exists()
        entry.record_change({"ownBrokers": before}, {"ownBrokers": allowed})
        entry.record_write(writer().set_project_brokers_allowed(namespace, allowed=allowed))
        stored.update(own_brokers=allowed)
