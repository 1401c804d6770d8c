"""What everyone may do to their own account."""

from chandlery.adapters.kube.kubeconfig import expiry_of
from chandlery.core.accounts.actor import Actor
from chandlery.core.accounts.commands.guard import Rule, note, refused, writer
from chandlery.core.accounts.commands.lock import one_at_a_time
from chandlery.core.accounts.commands.revocation import revoke_due_kubeconfigs
from chandlery.core.accounts.models import User
from chandlery.core.accounts.policy import in_person
from chandlery.core.audit.record import Origin, audited


def rename(actor: Actor, name: str) -> None:
    in_person(actor)
    with audited(actor.origin, "user.rename", name=actor.user.email) as entry:
        entry.record_change({"name": actor.user.name}, {"name": name})
        actor.user.name = name
        actor.user.save(update_fields=["name"])


def set_password(origin: Origin, user: User, password: str) -> None:
    with audited(origin, "user.set-password", name=user.email):
        user.set_password(password)
        user.save(update_fields=["password"])


def issue_kubeconfig(origin: Origin, user: User) -> str:
    with one_at_a_time(), audited(origin, "user.issue-kubeconfig", name=user.email) as entry:
        if not User.objects.get(pk=user.pk).is_active:
            raise refused(Rule.DEACTIVATED, f"{user.email} is deactivated.")
        revoke_due_kubeconfigs(origin, user)  # Or that would end the new one later.
        first = user.memberships.order_by("project__namespace").first()
        entry.record_write(writer().ensure_identity(user.identity))
        kubeconfig = writer().issue_kubeconfig(
            user.identity, first.project.namespace if first else "default"
        )
        entry.detail["expiresAt"] = expiry_of(kubeconfig).isoformat()
        return kubeconfig


def revoke_kubeconfigs(actor: Actor) -> None:
    """Their role bindings stay, and hold for the account that the next download makes."""
    in_person(actor)
    user = actor.user
    with (
        one_at_a_time(),
        audited(actor.origin, "user.revoke-kubeconfigs", name=user.email) as entry,
    ):
        note(entry, writer().delete_identity(user.identity))
