"""Runs the changes that any user may make to their own account."""

from chandlery.adapters.kube.kubeconfig import get_token_expiry
from chandlery.core.accounts.actor import Actor
from chandlery.core.accounts.commands.guard import (
    AccountReason,
    form_refusal,
    get_direct_writer,
    record_removal,
)
from chandlery.core.accounts.commands.revocation import revoke_marked_kubeconfigs
from chandlery.core.accounts.models import User
from chandlery.core.accounts.policy import forbid_token
from chandlery.core.audit.record import AuditOrigin, audit_action
from chandlery.core.db.locks import named_lock


def rename_user(actor: Actor, name: str) -> None:
    forbid_token(actor)
    with audit_action(actor.origin, "user.rename", name=actor.user.email) as entry:
        entry.record_change({"name": actor.user.name}, {"name": name})
        actor.user.name = name
        actor.user.save(update_fields=["name"])


def set_password(origin: AuditOrigin, user: User, password: str) -> None:
    with audit_action(origin, "user.set-password", name=user.email):
        user.set_password(password)
        user.save(update_fields=["password"])


def issue_kubeconfig(origin: AuditOrigin, user: User) -> str:
    with named_lock(), audit_action(origin, "user.issue-kubeconfig", name=user.email) as entry:
        if not User.objects.get(pk=user.pk).is_active:
            raise form_refusal(AccountReason.DEACTIVATED, f"{user.email} is deactivated.")
        revoke_marked_kubeconfigs(origin, user)  # Done later, this would revoke the new one too.
        membership = user.memberships.order_by("project__namespace").first()
        entry.record_write(get_direct_writer().ensure_identity(user.identity))
        namespace = membership.project.namespace if membership else "default"
        kubeconfig = get_direct_writer().issue_kubeconfig(user.identity, namespace)
        entry.detail["expiresAt"] = get_token_expiry(kubeconfig).isoformat()
        return kubeconfig


def revoke_kubeconfigs(actor: Actor) -> None:
    """Deletes the user's ServiceAccount, which invalidates their kubeconfigs.

    Their role bindings stay, and apply to the ServiceAccount that the next download creates.
    """
    forbid_token(actor)
    user = actor.user
    with (
        named_lock(),
        audit_action(actor.origin, "user.revoke-kubeconfigs", name=user.email) as entry,
    ):
        record_removal(entry, get_direct_writer().delete_identity(user.identity))
