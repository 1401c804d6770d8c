"""Creates and renames organizations, and sets their limits."""

from typing import NamedTuple, Self

from chandlery.contract.meta import Json
from chandlery.contract.names import is_dns_label
from chandlery.contract.quantities import bytes_quantity, cpu_quantity
from chandlery.contract.reasons import Reason
from chandlery.core.accounts.actor import Actor
from chandlery.core.accounts.commands.guard import (
    ActorOrOrigin,
    form_refusal,
    get_direct_writer,
    lock_and_authorize,
)
from chandlery.core.accounts.commands.invitations import check_invitable, invite
from chandlery.core.accounts.models import Invitation, Organization
from chandlery.core.accounts.policy import Action
from chandlery.core.audit.record import audit_action

MAX_LIMIT = 2**60
MAX_SLUG_LENGTH = 30
# Admission keeps the console out of namespaces that begin with these.
_RESERVED_SLUG_PREFIXES = ("kube", "chandlery")


class OrganizationLimits(NamedTuple):
    services: int
    millicores: int
    memory_bytes: int

    @classmethod
    def from_organization(cls, organization: Organization) -> Self:
        return cls(
            organization.service_limit,
            organization.cpu_budget_millicores,
            organization.memory_budget_bytes,
        )

    def save_to(self, organization: Organization) -> None:
        organization.service_limit = self.services
        organization.cpu_budget_millicores = self.millicores
        organization.memory_budget_bytes = self.memory_bytes
        organization.save()

    def to_json(self) -> Json:
        """Returns the limits for the audit record, in the units that people type."""
        return {
            "services": self.services or "no limit",
            "cpu": cpu_quantity(self.millicores) if self.millicores else "no limit",
            "memory": bytes_quantity(self.memory_bytes) if self.memory_bytes else "no limit",
        }


def create_organization(
    by: ActorOrOrigin, slug: str, name: str, limits: OrganizationLimits, admin_email: str = ""
) -> Organization:
    organization = Organization(slug=slug, name=name)
    with lock_and_authorize(by, Action.ADMINISTER) as origin:
        with audit_action(origin, "organization.create", name=slug, organization=slug) as entry:
            entry.record_change({}, {"name": name, **limits.to_json()})
            check_new_slug(slug)
            first_admin = Invitation(email=admin_email, organization=organization)
            check_invitable(first_admin)
            limits.save_to(organization)
        if admin_email and isinstance(by, Actor):
            invite(by, first_admin)
    return organization


def rename_organization(actor: Actor, organization: Organization, name: str) -> None:
    slug = organization.slug
    with (
        lock_and_authorize(actor, Action.ARRANGE, organization) as origin,
        audit_action(origin, "organization.rename", name=slug, organization=slug) as entry,
    ):
        organization.refresh_from_db()
        entry.record_change({"name": organization.name}, {"name": name})
        organization.name = name
        organization.save(update_fields=["name"])


def set_limits(by: ActorOrOrigin, organization: Organization, limits: OrganizationLimits) -> None:
    slug = organization.slug
    with (
        lock_and_authorize(by, Action.ADMINISTER, organization) as origin,
        audit_action(origin, "organization.set-limits", name=slug, organization=slug) as entry,
    ):
        organization.refresh_from_db()
        before = OrganizationLimits.from_organization(organization)
        entry.record_change(before.to_json(), limits.to_json())
        for project in organization.projects.all():
            result = get_direct_writer().set_service_limit(project.namespace, limits.services)
            entry.record_write(result)
        limits.save_to(organization)


def check_new_slug(slug: str) -> None:
    if not is_dns_label(slug, MAX_SLUG_LENGTH):
        raise form_refusal(
            Reason.INVALID_INPUT,
            f"“{slug}” cannot be an ID. Use at most {MAX_SLUG_LENGTH} lowercase letters, digits"
            " and hyphens, with no hyphen at either end.",
            "slug",
        )
    if (prefix := slug.split("-", maxsplit=1)[0]) in _RESERVED_SLUG_PREFIXES:
        message = f"IDs that begin with {prefix} are reserved."
        raise form_refusal(Reason.INVALID_INPUT, message, "slug")
    if Organization.objects.filter(slug=slug).exists():
        raise form_refusal(Reason.NAME_TAKEN, f"There is already an organization {slug}.", "slug")
