"""Ends a person's tokens, sessions and kubeconfigs with their last role.

All of these act with whatever roles their holder has at the time, so a later invitation would
bring them back to life. Callers authorise, and hold the lock.
"""

from collections.abc import Iterable
from contextlib import suppress

from django.db import transaction
from django.db.models import F

from chandlery.adapters.kube.errors import KubeError
from chandlery.core.accounts.commands.guard import get_direct_writer, record_removal
from chandlery.core.accounts.commands.tokens import delete_tokens
from chandlery.core.accounts.models import User
from chandlery.core.accounts.queries import is_tenant
from chandlery.core.audit.record import AuditOrigin, audit_action

_NO_ROLE_MESSAGE = "Its holder has no role left."


def end_sessions(user: User) -> None:
    User.objects.filter(pk=user.pk).update(session_epoch=F("session_epoch") + 1)
    user.refresh_from_db()


def revoke_access_if_no_role(origin: AuditOrigin, user: User) -> None:
    """Needs no cluster, so it belongs in the transaction that takes a role away.

    Kubeconfigs are only marked here. Call `try_revoking_kubeconfigs` after the commit.
    """
    if not (user.staff_role or is_tenant(user)):
        _revoke_access(origin, user)


def try_revoke_kubeconfigs(origin: AuditOrigin, users: Iterable[User]) -> None:
    """Leaves the mark if the cluster is down. Without a role, the kubeconfigs open nothing."""
    with suppress(KubeError):
        for user in users:
            revoke_marked_kubeconfigs(origin, user)


def revoke_stale_access(origin: AuditOrigin, user: User) -> None:
    """Ends what is left from roles that are gone. Raises `KubeError` if a kubeconfig survives."""
    # An organization can be given an admin while the cluster is down.
    with suppress(KubeError):
        if _has_only_deleted_projects(user):
            _revoke_access(origin, user)
    revoke_marked_kubeconfigs(origin, user)


def revoke_marked_kubeconfigs(origin: AuditOrigin, user: User) -> None:
    marked = User.objects.filter(pk=user.pk, kubeconfigs_to_revoke=True)
    if marked.exists():
        with audit_action(origin, "user.revoke-kubeconfigs", name=user.email) as entry:
            entry.detail["message"] = "They lost their last role."
            record_removal(entry, get_direct_writer().delete_identity(user.identity))
            marked.update(kubeconfigs_to_revoke=False)
        user.kubeconfigs_to_revoke = False


def _has_only_deleted_projects(user: User) -> bool:
    """A project whose namespace was deleted with kubectl keeps its roles in SQL."""
    if user.staff_role or user.administered_organizations.exists():
        return False
    namespaces = list(user.memberships.values_list("project__namespace", flat=True))
    return bool(namespaces) and not any(
        get_direct_writer().project_exists(each) for each in namespaces
    )


@transaction.atomic
def _revoke_access(origin: AuditOrigin, user: User) -> None:
    delete_tokens(origin, user.tokens.all(), _NO_ROLE_MESSAGE)
    User.objects.filter(pk=user.pk).update(kubeconfigs_to_revoke=True)
    end_sessions(user)
