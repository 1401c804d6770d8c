"""Applies project, organization and staff roles, and enforces their invariants.

Callers must authorize, and hold the accounts lock.
"""

from django.db import transaction

from chandlery.contract.errors import RefusedError
from chandlery.core.accounts.commands import revocation
from chandlery.core.accounts.commands.guard import (
    AccountReason,
    form_refusal,
    get_direct_writer,
    record_removal,
)
from chandlery.core.accounts.commands.tokens import delete_tokens
from chandlery.core.accounts.models import (
    STAFF_ROLE_PATH,
    Invitation,
    Membership,
    Organization,
    Project,
    Role,
    StaffRole,
    User,
)
from chandlery.core.accounts.queries import active_admins, active_providers, is_tenant
from chandlery.core.audit.record import AuditEntry, AuditOrigin, audit_action

_REMOVE_ADMIN_ACTION = "organization.remove-admin"


def apply_project_role(
    origin: AuditOrigin, user: User, project: Project, role: Role | None
) -> None:
    action = "member.set-role" if role else "member.remove"
    with audit_action(origin, action, project.namespace, user.email) as entry:
        user.refresh_from_db()
        stored = Membership.objects.filter(user=user, project=project)
        entry.record_change({"role": stored.values_list("role", flat=True).first()}, {"role": role})
        if role:
            check_may_be_tenant(user)
            revocation.revoke_stale_access(origin, user)
        sync_role_bindings(entry, user, role if user.is_active else None, project.namespace)
        with transaction.atomic():
            if role:
                stored.update_or_create(user=user, project=project, defaults={"role": role})
            else:
                stored.delete()
                revocation.revoke_access_if_no_role(origin, user)
            _detach_from_groups(user, project.role_path)
    if role != Role.ADMIN:
        tokens = user.created_tokens.filter(project=project)
        delete_tokens(origin, tokens, f"The token's creator, {user.email}, is no longer an admin.")
    revocation.try_revoke_kubeconfigs(origin, [user])


def apply_admin_role(
    origin: AuditOrigin, user: User, organization: Organization, *, admin: bool
) -> None:
    action = "organization.add-admin" if admin else _REMOVE_ADMIN_ACTION
    with audit_action(origin, action, name=user.email, organization=organization.slug) as entry:
        user.refresh_from_db()
        entry.record_change({"admin": organization.admins.contains(user)}, {"admin": admin})
        if admin:
            check_may_be_tenant(user)
            revocation.revoke_stale_access(origin, user)
        else:
            check_not_last_admin(user, organization)
        with transaction.atomic():
            if admin:
                organization.admins.add(user)
                # A provider's invitation was for the first admin, and must not be kept for later.
                organization.invitations.exclude(invited_by__staff_role="").delete()
            else:
                organization.admins.remove(user)
                organization.invitations.filter(invited_by=user).delete()
                revocation.revoke_access_if_no_role(origin, user)
            _detach_from_groups(user, organization.slug)
    revocation.try_revoke_kubeconfigs(origin, [user])


def apply_staff_role(origin: AuditOrigin, user: User, role: StaffRole | None) -> None:
    action = "staff.set-role" if role else "staff.remove"
    with audit_action(origin, action, name=user.email) as entry:
        user.refresh_from_db()
        entry.record_change({"role": user.staff_role or None}, {"role": role})
        if role:
            check_may_be_staff(user)
            revocation.revoke_stale_access(origin, user)
        if role != StaffRole.PROVIDER:
            check_not_last_provider(user)
        sync_role_bindings(entry, user, role if user.is_active else None)
        if user.staff_role != (role or ""):
            delete_tokens(origin, user.tokens.all(), "The token holder's staff role changed.")
        with transaction.atomic():
            if user.staff_role == StaffRole.PROVIDER != role:
                user.invitations.all().delete()
            user.staff_role = role or ""
            user.save(update_fields=["staff_role"])
            _detach_from_groups(user, STAFF_ROLE_PATH)
            if not role:
                Invitation.objects.filter(email=user.email).exclude(staff_role="").delete()
                revocation.revoke_access_if_no_role(origin, user)
    revocation.try_revoke_kubeconfigs(origin, [user])


def sync_role_bindings(
    entry: AuditEntry, user: User, role: str | None, namespace: str = ""
) -> None:
    """Leaves only this role bound in the cluster, whatever an interrupted change left there."""
    for other in (Role if namespace else StaffRole).values:
        if other != role:
            record_removal(entry, get_direct_writer().revoke(user.identity, other, namespace))
    if role:
        entry.record_write(get_direct_writer().grant(user.identity, role, namespace))


def check_may_be_tenant(user: User) -> None:
    if user.staff_role:
        message = f"{user.email} is on the provider's staff, who hold no role in an organization."
        raise form_refusal(AccountReason.STAFF_ARE_NOT_TENANTS, message, "email")


def check_may_be_staff(user: User) -> None:
    if is_tenant(user):
        raise form_refusal(
            AccountReason.STAFF_ARE_NOT_TENANTS,
            f"{user.email} has a role in an organization, and staff hold none."
            " They can leave it, or use another address.",
            "email",
        )


def check_not_last_provider(user: User) -> None:
    if list(active_providers()[:2]) == [user]:
        message = f"{user} is the last provider. Make someone else one first."
        raise form_refusal(AccountReason.LAST_PROVIDER, message)


def check_admin_removable(origin: AuditOrigin, user: User, organization: Organization) -> None:
    """Raises and audits the refusal that `apply_admin_role` would, before anything is changed."""
    try:
        check_not_last_admin(user, organization)
    except RefusedError:
        with audit_action(
            origin, _REMOVE_ADMIN_ACTION, name=user.email, organization=organization.slug
        ):
            raise


def check_not_last_admin(user: User, organization: Organization) -> None:
    if list(active_admins(organization)[:2]) == [user]:
        message = f"{user} is the last admin of {organization}, which needs another one first."
        raise form_refusal(AccountReason.LAST_ADMIN, message)


def _detach_from_groups(user: User, path: str) -> None:
    """Marks a role as set by a person, so that the sync of SSO groups leaves it alone."""
    if user.group_roles.pop(path, None):
        user.save(update_fields=["group_roles"])
