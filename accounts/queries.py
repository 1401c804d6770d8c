from collections.abc import Iterable

from django.db.models import QuerySet

from accounts.models import Organization, StaffRole, User
from contract.names import identity_of


def providers() -> QuerySet[User]:
    return User.objects.filter(staff_role=StaffRole.PROVIDER, is_active=True)


def people_named(subjects: Iterable[str]) -> dict[str, User]:
    """The people behind the user names that annotations carry."""
    found = User.objects.filter(identity__in={identity_of(subject) for subject in subjects})
    return {user.subject: user for user in found}


def name_of(subject: str, unknown: str) -> str:
    return str(people_named([subject]).get(subject) or subject or unknown)


def namespaces_ever_of(organization: Organization) -> list[str]:
    """Deleted projects' too: their history is still the organization's."""
    return list(organization.projects.values_list("namespace", flat=True))
