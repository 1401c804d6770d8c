"""Looks up users, projects and roles."""

from collections.abc import Iterable

from allauth.mfa.models import Authenticator
from django.conf import settings
from django.db.models import Q, QuerySet

from chandlery.contract.names import identity_from_subject
from chandlery.core.accounts.models import (
    Membership,
    Organization,
    Project,
    RetiredNamespace,
    StaffRole,
    User,
)


def human_users() -> QuerySet[User]:
    return User.objects.filter(is_token=False)


def active_providers() -> QuerySet[User]:
    return User.objects.filter(staff_role=StaffRole.PROVIDER, is_active=True)


def users_by_subject(subjects: Iterable[str]) -> dict[str, User]:
    """Maps the Kubernetes user names that annotations carry to their users."""
    users = User.objects.filter(identity__in=set(map(identity_from_subject, subjects)))
    return {user.subject: user for user in users}


def subject_display_name(subject: str, unknown: str) -> str:
    return str(users_by_subject([subject]).get(subject) or subject or unknown)


def current_and_retired_namespaces(organization: Organization) -> list[str]:
    """Lists the organization's namespaces, with deleted projects', whose history it keeps."""
    live = organization.projects.values_list("namespace", flat=True)
    return [*live, *organization.retired_namespaces.values_list("namespace", flat=True)]


def organization_slugs_by_namespace(namespaces: Iterable[str]) -> dict[str, str]:
    """Maps each namespace that is or was a project's to its organization's slug."""
    match, columns = Q(namespace__in=set(namespaces)), ("namespace", "organization__slug")
    live = Project.objects.filter(match).order_by().values_list(*columns)
    return dict(live.union(RetiredNamespace.objects.filter(match).values_list(*columns)))


def active_admins(organization: Organization) -> QuerySet[User]:
    return organization.admins.filter(is_active=True)


def organization_users(organization: Organization) -> QuerySet[User]:
    members = Membership.objects.filter(project__organization=organization).values("user")
    return User.objects.filter(Q(pk__in=members) | Q(pk__in=organization.admins.values("pk")))


def find_project_by_path(path: str) -> Project | None:
    """Returns the project written as `organization/project`, if it exists."""
    slug, _, name = path.partition("/")
    return Project.objects.filter(organization__slug=slug, namespace=f"{slug}-{name}").first()


def find_user_by_email(email: str) -> User | None:
    return human_users().filter(email=email.strip().lower()).first()


def is_tenant(user: User) -> bool:
    return user.memberships.exists() or user.administered_organizations.exists()


def has_second_factor(user: User) -> bool:
    return bool(Authenticator.objects.filter(user=user, type=Authenticator.Type.TOTP).exists())


def needs_second_factor(user: User) -> bool:
    return bool(user.staff_role and settings.STAFF_SECOND_FACTOR)


def recovery_codes_left(user: User) -> int:
    codes = Authenticator.objects.filter(user=user, type=Authenticator.Type.RECOVERY_CODES).first()
    return len(codes.wrap().get_unused_codes()) if codes else 0


def get_user_roles(user: User) -> set[str]:
    """Returns the user's roles in all projects, and their staff role."""
    return {*user.memberships.values_list("role", flat=True), user.staff_role} - {""}
