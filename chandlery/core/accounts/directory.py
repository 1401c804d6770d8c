"""Queries organizations, projects and users for the pages that list them."""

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
    """A user's role in a project or, if `project` is None, as the organization's admin."""

    organization: Organization
    project: Project | None
    role: str
    from_group: bool


@dataclass(frozen=True)
class ProjectContents:
    """Everything that is deleted with a project."""

    services: list[Service]
    retained: int
    backups: int
    credentials: int
    operations: int
    members: int

    @property
    def protected_services(self) -> list[Service]:
        return [service for service in self.services if service.resource.spec.deletion_protection]


def prefetch_roles(users: QuerySet[User]) -> QuerySet[User]:
    memberships = Membership.objects.select_related("project__organization").order_by("project")
    totp = Authenticator.objects.filter(user=OuterRef("pk"), type=Authenticator.Type.TOTP)
    related = ("administered_organizations", Prefetch("memberships", memberships))
    return users.annotate(second_factor=Exists(totp)).prefetch_related(*related).order_by("email")


def list_role_assignments(user: User, within: Organization | None = None) -> list[RoleAssignment]:
    roles = [
        RoleAssignment(org, None, "Organization admin", org.slug in user.group_roles)
        for org in user.administered_organizations.all()
    ]
    for membership in user.memberships.all():
        project, role = membership.project, Role(membership.role).label
        from_group = project.role_path in user.group_roles
        roles.append(RoleAssignment(project.organization, project, role, from_group))
    roles.sort(key=lambda role: role.organization.slug)
    return [role for role in roles if within in (None, role.organization)]


def search_users(users: QuerySet[User], text: str, kind: str = "") -> QuerySet[User]:
    _, kind_filter = USER_FILTERS.get(kind, ("", Q()))
    return users.filter(kind_filter, all_words_filter(text.split(), "email", "name"))


def search_organizations(text: str) -> QuerySet[Organization]:
    matches = Organization.objects.filter(all_words_filter(text.split(), "name", "slug"))
    admins = Prefetch("admins", User.objects.filter(is_active=True).order_by("email"))
    return matches.prefetch_related("projects", admins).order_by("name", "slug")


def count_services_by_namespace(projects: Iterable[Project]) -> Counter[str]:
    services = Service.objects.filter(namespace__in=[project.namespace for project in projects])
    return Counter(dict(services.values_list("namespace").annotate(Count("id"))))


def list_invitations(organization: Organization | None) -> list[Invitation]:
    """Lists the open invitations to an organization or, given None, to the staff."""
    invitations = Invitation.objects.filter(organization=organization).exclude(invited_by=None)
    related = invitations.select_related("organization", "project", "queued_email", "invited_by")
    return list(related.order_by("email", "pk"))


def get_project_contents(project: Project) -> ProjectContents:
    namespace = project.namespace
    plans = (row.resource for row in Plan.objects.all())
    return ProjectContents(
        services=list(Service.objects.filter(namespace=namespace).order_by("name")),
        retained=sum(plan.status.retained_engines.get(namespace, 0) for plan in plans),
        backups=sum(row.resource.usable for row in Backup.objects.filter(namespace=namespace)),
        credentials=Binding.objects.filter(namespace=namespace).count(),
        operations=Operation.objects.filter(namespace=namespace).count(),
        members=project.memberships.count(),
    )
