"""The steps from a new installation to its first database, for a provider's empty inbox."""

from dataclasses import dataclass, replace

from django.db.models import Count
from django.urls import reverse

from catalog.queries import load_catalog
from chandlery.contract.kinds.service_status import ServicePhase
from chandlery.contract.rules.placement import plan_problem
from chandlery.core.accounts.actor import Actor
from chandlery.core.accounts.models import Invitation, Organization, Project
from chandlery.core.accounts.policy import Action, allowed_actions
from chandlery.core.audit.models import UsageInterval
from chandlery.core.mirror.models import Service
from chandlery.core.mirror.service_columns import PHASES_WORST_FIRST


@dataclass(frozen=True)
class ChecklistStep:
    title: str
    done: bool
    hint: str = ""
    action: str = ""
    url: str = ""
    current: bool = False


def build_checklist(actor: Actor) -> list[ChecklistStep]:
    """Returns the onboarding steps, or none once any service has run, even a deleted one."""
    ready = Service.objects.filter(rank=PHASES_WORST_FIRST.index(ServicePhase.READY))
    if ready.exists() or UsageInterval.objects.exists():
        return []
    # With several organizations, the list follows the one that has come furthest.
    organization = (
        Organization.objects.alias(people=Count("admins"), places=Count("projects"))
        .order_by("-people", "-places", "pk")
        .first()
    )
    steps = [
        _plan_step(),
        ChecklistStep(
            "Create an organization",
            organization is not None,
            "An organization is one customer or team, with its own people and limits.",
            "Create an organization",
            reverse("people:create-organization"),
        ),
        _admin_step(organization),
        _project_step(organization),
        _database_step(actor),
    ]
    current = next(step for step in steps if not step.done)
    return [replace(step, current=step is current) for step in steps]


def _plan_step() -> ChecklistStep:
    catalog = load_catalog()
    return ChecklistStep(
        "Offer a plan",
        any(plan_problem(plan.spec, catalog) is None for plan in catalog.plans.values()),
        "No plan can take a service yet. Publish the catalog with “chandlery catalog apply”.",
        "See the plans",
        reverse("catalog:overview"),
    )


def _admin_step(organization: Organization | None) -> ChecklistStep:
    title = "Bring in its first admin"
    hint = "Only its members create databases. To try it yourself, invite another address of yours."
    if organization is None:
        return ChecklistStep(title, False, hint)
    done, slug = organization.admins.exists(), organization.slug
    invited = Invitation.objects.filter(organization=organization).order_by("expires_at").last()
    if invited is None:
        url = reverse("people:invite", args=[slug])
        return ChecklistStep(title, done, hint, "Invite an admin", url)
    state = "has expired" if invited.expired else "has not been accepted yet"
    hint = f"The invitation to {invited.email} {state}."
    url = reverse("people:members", args=[slug])
    return ChecklistStep(title, done, hint, "See the invitation", url)


def _project_step(organization: Organization | None) -> ChecklistStep:
    title = "Create a project"
    hint = "A project holds databases. You or the organization's admin can create it."
    if organization is None:
        return ChecklistStep(title, False, hint)
    url = reverse("people:create-project", args=[organization.slug])
    done = Project.objects.filter(organization=organization).exists()
    return ChecklistStep(title, done, hint, "Create a project", url)


def _database_step(actor: Actor) -> ChecklistStep:
    title = "Create the first database"
    if service := Service.objects.order_by("pk").first():
        url = reverse("support:service", args=[service.namespace, service.name])
        hint = f"{service} is not ready yet. {service.resource.status_message}"
        return ChecklistStep(title, False, hint, "See the service", url)
    for namespace in actor.memberships:
        if Action.MANAGE in allowed_actions(actor, namespace):
            url = reverse("catalog:index", args=[namespace])
            hint = "Pick a plan in the catalog."
            return ChecklistStep(title, False, hint, "Open the catalog", url)
    hint = (
        "An admin or a developer of the project signs in, opens Catalog and picks a plan."
        " The organization's admin gives those roles on the project's page."
    )
    return ChecklistStep(title, False, hint, "See the fleet", reverse("services:fleet"))
