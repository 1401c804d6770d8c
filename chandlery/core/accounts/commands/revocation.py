"""Revokes a user's tokens, sessions and kubeconfigs when they lose their last role.

These act with whatever roles their holder has at the time, so a later invitation would make them
work again. Callers must authorize, and hold the accounts lock.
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

_NO_ROLE_MESSAGE = "The token's holder has no role left."


def end_sessions(user: User) -> None:
    User.objects.filter(pk=user.pk).update(session_epoch=F("session_epoch") + 1)
    user.refresh_from_db()


def revoke_access_if_no_role(origin: AuditOrigin, user: User) -> None:
    """Revokes the user's tokens and sessions if they have no role left.

    It does not need the cluster, so call it in the transaction that removes a role. Kubeconfigs are
    only marked here: call `try_revoke_kubeconfigs` after the commit.
    """
    if not (user.staff_role or is_tenant(user)):
        _revoke_access(origin, user)


def try_revoke_kubeconfigs(origin: AuditOrigin, users: Iterable[User]) -> None:
    """Revokes marked kubeconfigs, or leaves them marked if the cluster is down.

    That is safe, because a kubeconfig grants nothing while its user has no role.
    """
    with suppress(KubeError):
        for user in users:
            revoke_marked_kubeconfigs(origin, user)


def revoke_stale_access(origin: AuditOrigin, user: User) -> None:
    """Revokes access left from earlier roles. Raises `KubeError` if a kubeconfig survives."""
    # An organization can be given an admin while the cluster is down.
    with suppress(KubeError):
        if _has_only_deleted_projects(user):
            _revoke_access(origin, user)
    revoke_marked_kubeconfigs(origin, user)


def revoke_marked_kubeconfigs(origin: AuditOrigin, user: User) -> None:
    marked = User.objects.filter(pk=user.pk, kubeconfigs_to_revoke=True)
    if marked.exists():
        with audit_action(origin, "user.revoke-kubeconfigs", name=user.email) as entry:
            entry.detail["message"] = "The user lost their last role."
            record_removal(entry, get_direct_writer().delete_identity(user.identity))
            marked.update(kubeconfigs_to_revoke=False)
        user.kubeconfigs_to_revoke = False


def _has_only_deleted_projects(user: User) -> bool:
    """Returns whether the namespaces of all the user's projects are gone.

    A project whose namespace was deleted with kubectl keeps its roles in SQL.
    """
    if user.staff_role or user.administered_organizations.exists():
        return False
    namespaces = list(user.memberships.values_list("project__namespace", flat=True))
    return bool(namespaces) and not any(
        get_direct_writer().project_exists(namespace) for namespace in namespaces
    )


@transaction.atomic
def _revoke_access(origin: AuditOrigin, user: User) -> None:
    delete_tokens(origin, user.tokens.all(), _NO_ROLE_MESSAGE)
    User.objects.filter(pk=user.pk).update(kubeconfigs_to_revoke=True)
    end_sessions(user)
