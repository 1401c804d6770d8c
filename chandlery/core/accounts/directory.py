"""Organizations, projects and people, as their pages list them."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from allauth.mfa.models import Authenticator
from django.db.models import Count, Exists, OuterRef, Prefetch, Q, QuerySet

from chandlery.core.accounts.models import Invitation, Membership, Organization, Project, Role, User
from chandlery.core.mirror.models import Backup, Binding, Operation, Plan, Service
from chandlery.core.ui.search import all_words_filter

USER_FILTERS = {
    "staff": ("Staff", ~Q(staff_role="")),
    "tenants": ("Tenants", Q(staff_role="")),
    "deactivated": ("Deactivated", Q(is_active=False)),
}


@dataclass(frozen=True)
class RoleAssignment:
    """One role in an organization. Without a project, it is that of its admin."""

    organization: Organization
    project: Project | None
    role: str
    from_group: bool


@dataclass(frozen=True)
class ProjectContents:
    """All that goes with a project."""

    services: list[Service]
    retained: int
    backups: int
    credentials: int
    operations: int
    members: int

    @property
    def protected_services(self) -> list[Service]:
        return [each for each in self.services if each.resource.spec.deletion_protection]


def prefetch_roles(people: QuerySet[User]) -> QuerySet[User]:
    memberships = Membership.objects.select_related("project__organization")
    totp = Authenticator.objects.filter(user=OuterRef("pk"), type=Authenticator.Type.TOTP)
    return (
        people.annotate(second_factor=Exists(totp))
        .prefetch_related(
            "administered_organizations", Prefetch("memberships", memberships.order_by("project"))
        )
        .order_by("email")
    )


def list_role_assignments(user: User, within: Organization | None = None) -> list[RoleAssignment]:
    found = [
        RoleAssignment(each, None, "Organization admin", each.slug in user.group_roles)
        for each in user.administered_organizations.all()
    ]
    for each in user.memberships.all():
        project, role = each.project, Role(each.role).label
        found.append(
            RoleAssignment(
                project.organization, project, role, project.role_path in user.group_roles
            )
        )
    found.sort(key=lambda each: each.organization.slug)
    return [each for each in found if within in (None, each.organization)]


def search_users(people: QuerySet[User], text: str, kind: str = "") -> QuerySet[User]:
    _, of_kind = USER_FILTERS.get(kind, ("", Q()))
    return people.filter(of_kind, all_words_filter(text.split(), "email", "name"))


def search_organizations(text: str) -> QuerySet[Organization]:
    found = Organization.objects.filter(all_words_filter(text.split(), "name", "slug"))
    admins = Prefetch("admins", User.objects.filter(is_active=True).order_by("email"))
    return found.prefetch_related("projects", admins).order_by("name", "slug")


def count_services_by_namespace(projects: Iterable[Project]) -> Counter[str]:
    """By namespace."""
    services = Service.objects.filter(namespace__in=[each.namespace for each in projects])
    return Counter(dict(services.values_list("namespace").annotate(Count("id"))))


def list_invitations(organization: Organization | None) -> list[Invitation]:
    """Without an organization, those to the staff."""
    found = Invitation.objects.filter(organization=organization).exclude(invited_by=None)
    related = found.select_related("organization", "project", "queued_email", "invited_by")
    return list(related.order_by("email", "pk"))


def get_project_contents(project: Project) -> ProjectContents:
    namespace = project.namespace
    plans = (each.resource for each in Plan.objects.all())
    return ProjectContents(
        services=list(Service.objects.filter(namespace=namespace).order_by("name")),
        retained=sum(plan.status.retained_engines.get(namespace, 0) for plan in plans),
        backups=sum(each.resource.usable for each in Backup.objects.filter(namespace=namespace)),
        credentials=Binding.objects.filter(namespace=namespace).count(),
        operations=Operation.objects.filter(namespace=namespace).count(),
        members=project.memberships.count(),
    )
