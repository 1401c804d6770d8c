"""Finds whom support can contact about a project."""

from collections import defaultdict

from chandlery.core.accounts.models import Project, Role, User


def get_project_contacts(project: Project) -> dict[User, list[str]]:
    """Returns a project's people with their roles, the most privileged first."""
    contacts: dict[User, list[str]] = defaultdict(list)
    members = project.memberships.filter(user__is_active=True).select_related("user")
    for member in sorted(members, key=lambda m: (Role.values.index(m.role), m.user.email)):
        contacts[member.user].append(member.get_role_display())
    for user in project.organization.admins.filter(is_active=True).order_by("email"):
        contacts[user].append("Organization admin")
    return dict(contacts)
