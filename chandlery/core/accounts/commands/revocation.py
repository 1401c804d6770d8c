"""Ends a person's tokens, sessions and kubeconfigs with their last role.

All of these act with whatever roles their holder has at the time, so a later invitation would
bring them back to life. Callers authorise, and hold the lock.
"""

from collections.abc import Iterable
from contextlib import suppress

from django.db import transaction
from django.db.models import F

from chandlery.adapters.kube.errors import KubeError
from chandlery.core.accounts.commands.guard import note, writer
from chandlery.core.accounts.commands.tokens import end_tokens
from chandlery.core.accounts.models import User
from chandlery.core.accounts.queries import is_tenant
from chandlery.core.audit.record import Origin, audited

_NO_ROLE = "Its holder has no role left."


def end_sessions(user: User) -> None:
    User.objects.filter(pk=user.pk).update(session_epoch=F("session_epoch") + 1)
    user.refresh_from_db()


def end_access_without_role(origin: Origin, user: User) -> None:
    """Needs no cluster, so it belongs in the transaction that takes a role away.

    Kubeconfigs are only marked here. Call `try_revoking_kubeconfigs` after the commit.
    """
    if not (user.staff_role or is_tenant(user)):
        _end_access(origin, user)


def try_revoking_kubeconfigs(origin: Origin, users: Iterable[User]) -> None:
    """Leaves the mark if the cluster is down. Without a role, the kubeconfigs open nothing."""
    with suppress(KubeError):
        for user in users:
            revoke_due_kubeconfigs(origin, user)


def before_granting(origin: Origin, user: User) -> None:
    """Ends what is left from roles that are gone. Raises `KubeError` if a kubeconfig survives."""
    # An organization can be given an admin while the cluster is down.
    with suppress(KubeError):
        if _has_only_deleted_projects(user):
            _end_access(origin, user)
    revoke_due_kubeconfigs(origin, user)


def revoke_due_kubeconfigs(origin: Origin, user: User) -> None:
    marked = User.objects.filter(pk=user.pk, kubeconfigs_to_revoke=True)
    if marked.exists():
        with audited(origin, "user.revoke-kubeconfigs", name=user.email) as entry:
            entry.detail["message"] = "They lost their last role."
            note(entry, writer().delete_identity(user.identity))
            marked.update(kubeconfigs_to_revoke=False)
        user.kubeconfigs_to_revoke = False


def _has_only_deleted_projects(user: User) -> bool:
    """A project whose namespace was deleted with kubectl keeps its roles in SQL."""
    if user.staff_role or user.administered.exists():
        return False
    namespaces = list(user.memberships.values_list("project__namespace", flat=True))
    return bool(namespaces) and not any(writer().project_exists(each) for each in namespaces)


@transaction.atomic
def _end_access(origin: Origin, user: User) -> None:
    end_tokens(origin, user.tokens.all(), _NO_ROLE)
    User.objects.filter(pk=user.pk).update(kubeconfigs_to_revoke=True)
    end_sessions(user)
